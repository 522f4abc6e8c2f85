"""`fuzz` finds each kind of bug once, shrinks it, and leaves what is right alone."""

import ctypes
import math
import os
import re
import signal
import subprocess
import sys
import threading
from random import Random
from typing import TypeVar

import pytest

import mlir_passes as mp
from command import ENVIRONMENT, cli, on_one_host, refusal
from mlir_passes.checking.fuzzing.aiming import sources_for
from mlir_passes.checking.fuzzing.generating.programs import DIALECTS, RECIPES
from mlir_passes.checking.fuzzing.sources import Programs
from mlir_passes.dialects import Dialect, Operand, Pure, Result, infer_result
from support import HOST, ROOT, ir, needs_default_host, needs_execution_engine, new_context


@pytest.fixture(autouse=True)
def context():
    with new_context(threads=False) as context, ir.Location.unknown(), mp.temporary_registrations():
        context.load_all_available_dialects()
        if not all(map(context.is_registered_operation, ("func.func", "arith.addi"))):
            pytest.skip(f"{HOST} lacks func or arith")
        yield context


def build(name, type, *operands, **attributes):
    return ir.Operation.create(name, [type], list(operands), attributes).result


def masking(root):
    @mp.pattern(root, operands=[None, "arith.constant"])
    def to_mask(op):
        if isinstance(type := op.result.type, ir.IntegerType) and mp.constant(op.operands[1]) == 8:
            seven = build("arith.constant", type, value=ir.IntegerAttr.get(type, 7))
            return build("arith.andi", type, op.operands[0], seven)

    return to_mask


def cancelling(root, inner, flag=""):
    @mp.pattern(root)
    def cancel(op):
        source = mp.producer(op.operands[0], inner)
        if source and source.operands[1] == op.operands[1] and flag in str(source):
            return source.operands[0]

    return cancel


def computing(finding):
    return sorted(n for n in mp.op_counts(finding.module) if not n.startswith("func."))


def test_a_wrong_pattern_gives_one_small_finding():
    findings = mp.fuzz(masking("arith.remsi"), programs=100)
    (finding,) = findings
    assert (finding.kind, finding.step.name) == ("miscompile", "to_mask")
    assert computing(finding) == ["arith.constant", "arith.remsi"]
    assert findings.programs == 100 > findings.changed > 1
    assert "to_mask miscompiles this program" in repr(findings)


@on_one_host
def test_each_wrong_pattern_of_a_list_is_found_and_the_right_ones_are_not():
    wrong = [cancelling("arith.divsi", "arith.muli"), cancelling("arith.subf", "arith.addf")]
    findings = mp.fuzz([*wrong, masking("arith.remui")], programs=200)
    assert sorted(map(computing, findings)) == [
        ["arith.addf", "arith.subf"],
        ["arith.divsi", "arith.muli"],
    ]


@on_one_host
def test_a_flag_makes_a_pattern_right():
    findings = mp.fuzz(cancelling("arith.divsi", "arith.muli", "nsw"), programs=100)
    assert findings.changed and not findings


@on_one_host
def test_a_seed_repeats_its_programs_and_another_does_not(context):
    def texts(seed):
        programs = Programs(sources_for(context, (), (), (), seed), context)
        return [str(programs.make(number)) for number in range(30)]

    assert texts(1) == texts(1) != texts(2)


@needs_default_host
def test_every_recipe_writes_valid_programs(context):
    seen, valid = set(), 0
    for dialect in DIALECTS:
        generator = Programs(sources_for(context, (), (), [dialect], 0), context).generator
        for number in range(250):
            try:
                seen |= set(mp.op_counts(mp.parse(generator.function(Random(number)))))
            except ir.MLIRError:
                continue
            valid += 1
    assert {each.name for each in RECIPES} - seen == set()
    assert valid > 0.98 * 250 * len(DIALECTS)


def test_each_kind_of_failure_is_told_apart():
    def breaks(op, pass_):
        if mp.find(op, "arith.xori"):
            os.abort()
        if mp.find(op, "arith.ori"):
            raise KeyError("no ori")
        if mp.find(op, "arith.subi"):
            pass_.signal_pass_failure("a refusal is no finding")
        for each in mp.find(op, "arith.andi"):
            each.result.set_type(ir.F32Type.get())

    body = "func.func @f(%a: i8) -> i8 {{ %0 = arith.{} %a, %a : i8  return %0 : i8 }}"
    examples = [mp.parse(body.format(name)) for name in ("xori", "ori", "subi", "andi")]
    findings = mp.fuzz(["cse", breaks], *examples, programs=16)
    assert {each.kind: (each.step.name, computing(each)) for each in findings} == {
        "crash": ("breaks", ["arith.xori"]),
        "exception": ("breaks", ["arith.ori"]),
        "invalid IR": ("breaks", ["arith.andi"]),
    }
    assert len(findings) == 3


@on_one_host
def test_a_step_that_runs_out_of_time_is_a_hang():
    def stalls(op):
        if mp.find(op, "arith.muli"):
            signal.setitimer(signal.ITIMER_PROF, 0.01)  # Brings the limit forward.
            while True:
                pass

    example = mp.parse("func.func @f(%a: i8) -> i8 { %0 = arith.muli %a, %a : i8  return %0 : i8 }")
    (finding,) = mp.fuzz(stalls, example, programs=3)
    assert (finding.kind, computing(finding)) == ("hang", ["arith.muli"])


@on_one_host
def test_a_search_that_checked_nothing_is_an_error():
    never = mp.pattern("arith.addi")(lambda op: None)
    with pytest.raises(mp.PipelineError, match="pattern '<lambda>' changed none of 20 programs"):
        mp.fuzz(mp.pattern_pass(never), programs=20)  # Its folding changes many.
    with pytest.raises(mp.PipelineError, match="the pipeline changed none of 5 programs"):
        mp.fuzz("symbol-dce", dialects="arith", programs=5)
    with pytest.raises(ValueError, match="no dialect 'arth'; did you mean 'arith'"):
        mp.fuzz("cse", dialects=["arth"])
    with pytest.raises(TypeError, match="each example is a module"):
        mp.fuzz("cse", "test/")


@on_one_host
def test_a_dialect_needs_no_generator():
    class Sat(Dialect, name="fuzzed", host=HOST): ...

    T = TypeVar("T", bound=ir.IntegerType[8] | ir.IntegerType[32])

    class Average(Sat.Operation, name="average", traits=[Pure]):
        lhs: Operand[T]
        rhs: Operand[T]
        result: Result[T] = infer_result()

        def canonicalize(self):
            if inner := mp.producer(self.lhs, "fuzzed.average"):
                return inner.result

        def evaluate(self, lhs, rhs):
            return (lhs & rhs) + ((lhs ^ rhs) >> 1)

    (finding,) = mp.fuzz("canonicalize", dialects=[Sat], programs=15)
    assert (finding.kind, computing(finding)) == ("miscompile", ["fuzzed.average"])


def test_a_mutant_of_an_unknown_dialect_is_checked_without_numbers(context):
    context.allow_unregistered_dialects = True
    example = mp.parse("""func.func @f(%a: i32, %b: i32) -> i32 {
      %0 = "vendor.mul"(%a, %b) : (i32, i32) -> i32
      return %0 : i32
    }""")

    def marks(op, strict=False):
        for each in mp.find(op, "vendor.mul"):
            assert not strict or each.operands[0] != each.operands[1]
            each.attributes["seen"] = ir.UnitAttr.get()

    with pytest.warns(mp.PipelineWarning, match="compared no numbers.*'vendor.mul'"):
        findings = mp.fuzz(marks, example, programs=10)
    assert not findings and "no numbers were compared" in repr(findings)
    (finding,) = mp.fuzz(lambda op: marks(op, strict=True), example, programs=20)
    assert finding.kind == "exception" and "(%arg0, %arg0)" in str(finding.module)


@on_one_host
def test_ctrl_c_gives_what_there_is(tmp_path, capsys):
    has_begun = tmp_path / "begun"

    def interrupt():
        while not has_begun.exists():
            threading.Event().wait(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    def counts(op, seen=[]):  # noqa: B006
        seen.append(None)
        if len(seen) == 5:
            has_begun.touch()

    threading.Thread(target=interrupt, daemon=True).start()
    assert 0 < mp.fuzz(counts, programs=10**6).programs < 10**6
    assert "interrupted" in capsys.readouterr().err


SCRIPT = """
import sys
import mlir_passes as mp
import mlir.ir

@mp.pattern("arith.remsi")
def drop(op):
    if {applies}:
        return op.operands[0]

if {guard}:
    mp.fuzz(drop, programs=3)[0].save("bug.mlir")
"""


@on_one_host
def test_a_saved_finding_fails_until_the_pattern_is_mended(tmp_path):
    script, bug = tmp_path / "mine.py", tmp_path / "bug.mlir"
    script.write_text(SCRIPT.format(applies=True, guard='__name__ == "__main__"'))
    command = [sys.executable, "-W", "error::UserWarning", str(script)]
    subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, check=True)
    line = bug.read_text().splitlines()[0]
    assert line == f"// RUN: mlir-passes fuzz %s --host mlir --load {script} --pattern=drop --check"
    words = line.replace("%s", str(bug)).split()[3:]
    assert (result := cli(*words)).status == 1 and b"drop miscompiles" in result.data
    script.write_text(SCRIPT.format(applies=False, guard=False))
    assert cli(*words).status == 0


@on_one_host
def test_a_test_that_cannot_find_its_pattern_says_what_to_do(tmp_path):
    (finding,) = mp.fuzz(mp.pattern("arith.remsi")(lambda op: op.operands[0]), programs=3)
    with pytest.warns(mp.PipelineWarning, match="define <lambda> at the top level of a file"):
        finding.save(tmp_path / "bug.mlir")


@needs_default_host
def test_the_command_mutates_a_folder_of_lit_tests(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "casts.mlir").write_bytes(
        b"\xef\xbb\xbf// expected-error @+1 {{no}}\r\nnonsense\r\n// -----\r\n"
        b"func.func @f(%a: index) -> index {\r\n  %0 = arith.index_cast %a : index to i64\r\n"
        b"  %1 = arith.index_cast %0 : i64 to index\r\n  return %1 : index\r\n}\r\n"
    )
    words = "fuzz", "--host", HOST, "--canonicalize"
    result = cli(*words, str(tmp_path / "tests"), "--programs=40", "-o", str(tmp_path / "bugs"))
    assert result.status == 1 and "left out 1 of 2 parts" in result.err
    saved = sorted((tmp_path / "bugs").glob("canonicalize-miscompile-*.mlir"))
    assert "-p 'builtin.module(canonicalize)' --check" in saved[0].read_text()
    assert "cannot open input file 'no.mlir'" in refusal(cli(*words, "no.mlir"))


@needs_default_host
def test_the_crash_of_int_range_optimizations_is_found():
    findings = mp.fuzz("int-range-optimizations", dialects=["arith", "index"], programs=40)
    crash = next(each for each in findings if each.kind == "crash")
    assert mp.op_counts(crash.module).total() <= 8
    assert re.search(r"APInt.cpp:\d+: .*Assertion .*Divide by zero", repr(crash))


@on_one_host
@pytest.mark.skipif(sys.platform != "linux", reason="it calls glibc's handler of assertions")
@pytest.mark.parametrize(("lines", "count"), [((10, 10), 1), ((10, 20), 2)])
def test_one_native_assertion_is_one_finding(lines, count):
    def asserts(op):
        for name, line in zip(("arith.xori", "arith.ori"), lines, strict=True):
            if mp.find(op, name):
                ctypes.CDLL(None)["__assert_fail"](b"size > 0", b"Pass.cpp", line, b"void run()")

    body = "func.func @f(%a: i8) -> i8 {{ %0 = arith.{} %a, %a : i8  return %0 : i8 }}"
    examples = [mp.parse(body.format(name)) for name in ("xori", "ori")]
    findings = mp.fuzz(asserts, *examples, programs=8)
    assert len(findings) == count
    for finding, line in zip(findings, lines, strict=False):
        assert f"\n  Pass.cpp:{line}: void run(): Assertion `size > 0' failed.\n" in repr(finding)


@needs_execution_engine
def test_the_lowering_and_jit_agree_with_the_interpreter():
    script = ROOT / "test" / "stress" / "fuzz_lowering.py"
    command = [sys.executable, str(script), "50", "0", HOST]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "50 programs, 0 findings\n"), done.stderr


def test_a_complex_quotient_treats_zeros_and_infinities_as_c_does(context):
    if not context.is_registered_operation("complex.div"):
        pytest.skip(f"{HOST} lacks the complex dialect")
    module = mp.parse("""func.func @f(%a: complex<f32>, %b: complex<f32>) -> complex<f32> {
      %0 = complex.div %a, %b : complex<f32>
      return %0 : complex<f32>
    }""")
    divide = mp.interpret(module).f
    assert divide(1 - 2j, complex(-0.0, 0)) == complex(-math.inf, math.inf)
    assert divide(1 - 2j, complex(math.inf, -math.inf)) == 0


@on_one_host
def test_a_pattern_meets_flags_assertions_and_one_index_twice():
    @mp.pattern("arith.maxnumf")
    def to_minimum(op):
        if "nnan" in str(op):
            return build("arith.minimumf", op.result.type, *op.operands)

    @mp.pattern("cf.assert")
    def trust(op):
        return []

    @mp.pattern("tensor.extract", operands=["tensor.insert"])
    def forward(op):
        insert = mp.producer(op.operands[0])
        if list(insert.operands)[2:] == list(op.operands)[1:]:
            return insert.operands[0]

    for wrong in (to_minimum, trust):
        (finding,) = mp.fuzz(wrong, programs=100)
        assert finding.kind == "miscompile" and wrong.roots[0] in computing(finding)
    findings = mp.fuzz(forward, programs=100)
    assert not findings and findings.changed > 10
