"""A Python dialect reaches the command, the tools and the other processes."""

import io
import os
import re

import numpy as np
import pytest

import mlir_passes as mp
from command import ENVIRONMENT, on_one_host, opt, refusal
from defined import SAMPLE, executed, needs_func
from mlir_passes import passes
from support import HOST, ROOT, ir, needs_host, run_script

TEXT = """%a, %b = t.input : i8, i8
%0 = t.max %a, %a : i8
%1 = t.div %0, %b : i8
t.scope { t.yield %1 : i8 }
"""
FUNCTION = """
func.func @f(%a: i8, %b: i8) -> i8 {
  %0 = t.scope -> i8 { %1 = t.max %a, %b : i8  t.yield %1 : i8 }
  %2 = t.add %0, %b : i8
  return %2 : i8
}"""


def test_the_command():
    text = f"{TEXT}// -----\n\n%c = t.const 1 : i8  t.keep %d : i8"
    flags = "-split-input-file", "-verify-roundtrip", "-mlir-print-ir-after-all"
    result = opt("--load", SAMPLE, "-canonicalize", *flags, text=text)
    for printed in (result.out, result.err):
        assert "%1 = t.div %0#0, %0#1 : i8\n  t.scope {\n    t.yield %1 : i8\n  }\n" in printed
    assert "<stdin>:7:29: error: use of undeclared SSA value name\n%c = t.const" in result.err


@on_one_host
def test_the_generic_form_needs_no_python():
    generic = opt("--load", SAMPLE, "--mlir-print-op-generic", text=TEXT).out
    assert '"t.max"(%0#0, %0#0)' in opt("--allow-unregistered-dialect", text=generic).out


def test_traces_diffs_and_instruments(t, tmp_path):
    trace = mp.trace(mp.parse(TEXT), "canonicalize")
    assert "-  %1 = t.max %0#0, %0#0 : i8" in str(trace["canonicalize"].diff())
    assert "t.scope {" in trace["canonicalize"].ir
    stream = io.StringIO()
    watching = [mp.instruments.PrintIR(after=True, file=stream), mp.instruments.DumpIR(tmp_path)]
    passes.pipeline(mp.parse(TEXT), "cse", instruments=watching)
    assert "t.max %0#0" in stream.getvalue()
    for path in tmp_path.rglob("*.mlir"):
        assert "t.max %0#0" in path.read_text() and mp.parse(path)


def test_shrinking_in_another_process_keeps_it_valid(t):
    def has_division(op):
        return any(isinstance(each.opview, t.Div) for each in mp.find(op, "t.*"))

    small = mp.shrink(mp.parse(TEXT), is_bad=has_division, isolate=True)
    text = mp.to_text(small)
    assert "t.div %" in text and "t.scope" not in text and mp.parse(text)


@needs_func
def test_evaluate_judges_a_lowering(t):
    def lowering(name):
        @mp.pattern(t.Max)
        def lower(op):
            return ir.Operation.create(name, [op.result.type], [op.lhs, op.rhs])

        return mp.pattern_pass([lower])

    module = mp.parse(FUNCTION)
    assert mp.interpret(module).f(-5, 100) == -56
    assert mp.find_miscompile(module, lowering("arith.maxsi")) is None
    assert "lower" in str(mp.find_miscompile(module, lowering("arith.maxui")))


@on_one_host
def test_a_plugin(tmp_path):
    (info := tmp_path / "plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[mlir_passes.plugins]\nplugin = plugin\n")
    (tmp_path / "plugin.py").write_text(
        f"{SAMPLE.read_text()}\nfrom mlir.dialects import irdl\ndef setup_context(context):\n"
        "    irdl.load_dialects(ir.Module.parse('irdl.dialect @u { irdl.operation @x {} }'))"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    environment = {**ENVIRONMENT, "PYTHONPATH": path}
    result = opt(
        "--load=plugin", "-canonicalize", text=f'{TEXT}"u.x"() : () -> ()', env=environment
    )
    assert "t.div %0#0" in result.out and "u.x" in result.out, result.err
    assert opt("-canonicalize", text=f'{TEXT}"u.x"() : () -> ()', env=environment) == result


@needs_host("torch_mlir")
def test_the_hosts_own_classes(tmp_path):
    (path := tmp_path / "own.py").write_text("""
from typing import TypeVar
from torch_mlir import ir
from torch_mlir.dialects import ext
T = TypeVar("T", bound=ir.IntegerType)
class Own(ext.Dialect, name="own"):
    @staticmethod
    def materialize_constant(value, type):
        return Const(ir.IntegerAttr.get(type, int(value)), type)
class Const(Own.Operation, name="const", traits=[ext.Pure]):
    value: ir.IntegerAttr
    out: ext.Result[T]
class Max(Own.Operation, name="max", traits=[ext.Pure]):
    lhs: ext.Operand[T]
    rhs: ext.Operand[T]
    out: ext.Result[T]
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($out)"
    def verify_invariants(self):
        return True
    def canonicalize(self):
        return self.lhs if self.lhs == self.rhs else None
    def evaluate(self, lhs, rhs):
        return max(lhs, rhs)
def setup_context(context):
    Own.load()
""")
    function = """func.func @NAME(%a: i8) -> (i8, i8, i8) {
      %0 = own.max %a, %a : i8
      %c = arith.constant 3 : i8
      %d = "own.const"() {value = 4 : i8} : () -> i8
      %1 = own.max %c, %d : i8
      %2 = own.max %0, %1 : i8
      %3 = own.max %0, %1 : i8
      return %0, %2, %3 : i8, i8, i8 }"""
    text = function.replace("NAME", "f") + function.replace("NAME", "g")
    pipeline = "--pass-pipeline=builtin.module(func.func(cse,canonicalize))"
    result = opt("--load", path, pipeline, text=text)
    assert result.out.count("own.max %arg0, %0 : i8\n    return %arg0, %1, %1") == 2, result.err
    run_script(f"""
        exec(open({str(path)!r}).read())
        with new_context(), ir.Location.unknown():
            Own.load()
            module = mp.parse({text!r})
        swap = mp.pattern_pass([mp.pattern(Max)(lambda op: op.lhs)], "first")
        assert "first" in str(mp.find_miscompile(module, swap))
    """)
    (twice := tmp_path / "twice.py").write_text(
        "from torch_mlir import ir\nfrom torch_mlir.dialects import irdl\n"
        "def setup_context(context):\n    for _ in range(2):\n"
        "        irdl.load_dialects(ir.Module.parse('irdl.dialect @u { irdl.operation @x {} }'))"
    )
    assert "it must do so only once" in refusal(opt("--load", twice))


@pytest.fixture
def toy(context, monkeypatch):
    monkeypatch.setenv("TOY_HOST", HOST)
    return executed(ROOT / "examples" / "toy" / "toy.py")


@needs_func
def test_toy_is_lowered_to_what_it_means(toy):
    module, x = mp.parse(ROOT / "examples" / "toy" / "lower.mlir"), np.arange(6.0).reshape(2, 3)
    expected = (2 * x * (x + 1)).T.ravel()
    assert mp.interpret(module).main(x).tolist() == expected.tolist()
    assert mp.find_miscompile(module, "toy-lower") is None
    lowered = passes.pipeline(module, "toy-lower")
    assert not re.search(r"toy\.", str(lowered))
    assert mp.interpret(lowered).main(x).tolist() == expected.tolist()
