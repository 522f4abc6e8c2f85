"""`prove` and its command, on real pipelines."""

import shlex

import numpy as np
import pytest

import mlir_passes as mp
from command import cli, on_one_host, refusal
from mlir_passes.dialects import Dialect, Operand, Result
from support import HOST, ir, needs_default_host, needs_host, needs_passes

pytestmark = pytest.mark.usefixtures("context")

REMAINDER = """
func.func @f(%x: i32) -> i32 {
  %c = arith.constant 8 : i32
  %r = arith.remsi %x, %c : i32
  return %r : i32
}
"""
PLUGIN = """
import mlir_passes as mp

@mp.python_pass(name="to-mask")
def to_mask(module):
    from mlir import ir
    from mlir.dialects import arith
    for op in mp.find(module, "arith.{}"):
        with ir.InsertionPoint(op), op.location:
            mp.replace(op, arith.andi(op.operands[0], arith.constant(op.result.type, 7)))
"""
needs_func = pytest.mark.skipif(HOST == "circt", reason="CIRCT has no func dialect")


def becoming(text):
    """A pass that gives the first function the body of the one in this text."""

    def rewrite(module):
        [old, *_], new = mp.find(module, "func.func"), mp.parse(text, module.context)
        [function, *_] = mp.find(new, "func.func")
        function.operation.clone(ip=ir.InsertionPoint(old))
        old.operation.erase()

    return rewrite


def floats(*lines):
    body = "\n".join(f"{line} : f32" for line in lines)
    return f"func.func @f(%x: f32, %y: f32) -> f32 {{\n{body}\n}}"


def verdict(before, after, **options):
    return mp.prove(mp.parse(before), [becoming(after)], timeout=120, **options)


@needs_func
def test_a_right_rewrite_is_proved():
    unsigned = REMAINDER.replace("remsi", "remui")
    module = mp.parse(unsigned)
    mask = REMAINDER.replace("remsi", "andi").replace("8", "7")
    proof = mp.prove(module, ["cse", becoming(mask)])
    assert proof
    assert (proof.verdict, proof.miscompile, proof.reason) == ("proved", None, None)
    assert repr(proof) == "proved: @f, for all arguments"
    assert "remui" in str(module)


@needs_func
def test_a_wrong_one_is_refuted_and_blamed():
    mask = REMAINDER.replace("remsi", "andi").replace("8", "7")
    proof = mp.prove(mp.parse(REMAINDER), ["cse", becoming(mask), "canonicalize"])
    assert not proof
    wrong = proof.miscompile
    [x] = wrong.arguments
    assert (proof.verdict, proof.reason, wrong.step.index) == ("refuted", None, 1)
    assert (wrong.expected, wrong.got) == (np.fmod(x, 8), x & 7)
    assert -16 <= x < 0, "small arguments are easier to read"
    assert repr(proof).startswith("refuted: ")


@needs_host("circt")
def test_hardware():
    module = mp.parse("""
        hw.module @f(in %a: i8, in %b: i8, out r: i8) {
          %k = hw.constant 4 : i8
          %p = comb.mul %a, %k : i8
          %q = comb.divu %p, %b : i8
          %r = comb.sub %q, %k : i8
          hw.output %r : i8
        }""")
    proof = mp.prove(module, "canonicalize")
    assert (proof.verdict, proof.reason) == ("proved", None)

    def swap(module):
        [op] = mp.find(module, "comb.sub")
        op.operands[0], op.operands[1] = op.operands[1], op.operands[0]

    assert mp.prove(module, [swap]).verdict == "refuted"


@needs_default_host
def test_floats_are_compared_to_the_last_bit():
    third = "%c = arith.constant 0.333333343", "%r = arith.mulf %x, %c", "return %r"
    exact = floats("%c = arith.constant 3.0", "%r = arith.divf %x, %c", "return %r")
    assert verdict(exact, floats(*third)).verdict == "refuted"
    assert (
        verdict(exact.replace("%x, %c", "%x, %c fastmath<arcp>"), floats(*third)).verdict
        == "unknown"
    )


@needs_default_host
@pytest.mark.parametrize("addend", ["%y", "%c"])
def test_what_flags_allow_is_never_refuted(addend):
    before = floats(
        "%c = arith.constant 1.0e20",
        f"%s = arith.addf %x, {addend} fastmath<reassoc,nsz>",
        f"%r = arith.subf %s, {addend} fastmath<reassoc,nsz>",
        "return %r",
    )
    proof = verdict(before, floats("return %x"))
    assert proof.verdict == "unknown"
    assert "fastmath flags" in proof.reason


@needs_default_host
def test_unknown_functions():
    sine = floats("%r = math.sin %x", "return %r")
    assert verdict(sine, sine.replace("sin", "cos")).verdict == "refuted"
    even = floats("%n = arith.negf %x", "%r = math.cos %n", "return %r")
    proof = verdict(even, sine.replace("sin", "cos"))
    assert proof.verdict == "unknown"
    assert "knows nothing of cos" in proof.reason


@needs_default_host
def test_fast_math():
    before = floats("%r = arith.subf %x, %x", "return %r")
    after = floats("%r = arith.constant 0.0", "return %r")
    assert not np.isfinite(verdict(before, after).miscompile.arguments[0])
    assert verdict(before, after, fast_math=True)


@needs_default_host
def test_one_array_for_two_arguments():
    def program(last):
        return f"""func.func @f(%a: memref<i8>, %b: memref<i8>, %x: i8, %y: i8) -> i8 {{
          memref.store %x, %a[] : memref<i8>
          memref.store %y, %b[] : memref<i8>
          %r = memref.load %a[] : memref<i8>
          return {last} : i8
        }}"""

    first, second, *_ = verdict(program("%r"), program("%x")).miscompile.arguments
    assert first is second


MATMUL = """
func.func @f(%a: tensor<2x3xf32>, %b: tensor<3x2xf32>) -> tensor<2x2xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x2xf32>
  %start = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
  %r = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<3x2xf32>) outs(%start : tensor<2x2xf32>)
    -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
"""
TO_BRANCHES = (
    "one-shot-bufferize",
    "convert-linalg-to-affine-loops",
    "lower-affine",
    "convert-scf-to-cf",
)


@needs_passes(*TO_BRANCHES)
def test_from_linalg_to_branches():
    proof = mp.prove(mp.parse(MATMUL), TO_BRANCHES, timeout=120)
    assert (proof.verdict, proof.reason) == ("proved", None)


@needs_default_host
def test_a_product_that_starts_from_one_is_refuted():
    assert verdict(MATMUL, MATMUL.replace("0.0", "1.0")).verdict == "refuted"


@needs_default_host
def test_another_order_of_a_reduction_is_not_refuted():
    head = "func.func @f(%v: vector<3xf16>) -> f16 {"
    tail = "%r = vector.reduction <add>, %w : vector<3xf16> into f16  return %r : f16 }"
    before, after = (
        f"{head} %w = vector.shuffle %v, %v {order} : vector<3xf16>, vector<3xf16> {tail}"
        for order in ([0, 1, 2], [2, 1, 0])
    )
    assert "leave the order of the arithmetic open" in verdict(before, after).reason


@needs_default_host
def test_each_public_function_counts(context):
    context.allow_unregistered_dialects = True
    module = mp.parse("""
        func.func @easy(%x: i8) -> i8 { %r = arith.andi %x, %x : i8  return %r : i8 }
        func.func @untouched(%x: i8) -> i8 { %r = "user.op"(%x) : (i8) -> i8  return %r : i8 }
        func.func @hard(%x: i8) -> i8 {
          %y = arith.ori %x, %x : i8
          %r = "user.op"(%y) : (i8) -> i8
          return %r : i8
        }""")
    proof = mp.prove(module, "canonicalize")
    assert proof.verdict == "unknown"
    assert proof.reason == (
        "in @hard, 'user.op' at -:6:16 has no meaning that the solver knows\n"
        "proved: @easy, @untouched"
    )
    assert mp.prove(module, "canonicalize", function="easy")
    mp.semantics("user.op")(lambda op, x: x * 3)
    assert mp.prove(module, "canonicalize")


@needs_default_host
def test_a_change_in_a_callee_counts():
    text = REMAINDER.replace("@f", "private @g")
    caller = "func.func @f(%x: i32) -> i32 { %r = call @g(%x) : (i32) -> i32  return %r : i32 }"
    assert verdict(text + caller, text.replace("8", "4")).verdict == "refuted"


@needs_default_host
def test_the_lowering_of_a_python_dialect():
    from mlir.dialects import arith

    class Sat(Dialect, name="sat"): ...

    class Average(Sat.Operation, name="average"):
        lhs: Operand[ir.IntegerType]
        rhs: Operand[ir.IntegerType]
        result: Result[ir.IntegerType]

        def evaluate(self, lhs, rhs):
            return (lhs & rhs) + ((lhs ^ rhs) >> 1)

    def lowering(width):
        @mp.pattern(Average)
        def lower(op):
            wide = ir.IntegerType.get_signless(width)
            lhs, rhs = (arith.extsi(wide, x) if width > 64 else x for x in op.operands)
            half = arith.shrsi(arith.addi(lhs, rhs), arith.constant(wide, 1))
            return arith.trunci(op.result.type, half) if width > 64 else half

        return lower

    module = mp.parse("""
        func.func @f(%a: i64, %b: i64) -> i64 {
          %r = "sat.average"(%a, %b) : (i64, i64) -> i64
          return %r : i64
        }""")
    assert mp.prove(module, lowering(65), timeout=120)
    assert mp.prove(module, lowering(64), timeout=120).verdict == "refuted"


@needs_default_host
def test_what_is_lowered_too_far_is_named():
    assert "'llvm.func'" in mp.prove(mp.parse(REMAINDER), "lower-to-llvm").reason


@needs_default_host
def test_a_pipeline_that_changes_nothing_says_so():
    assert repr(mp.prove(mp.parse(REMAINDER), "cse")) == "proved: no step changes the program"


@needs_default_host
def test_mistakes():
    module = mp.parse(REMAINDER)
    with pytest.raises(ValueError, match="timeout must be a positive number of seconds, got 0"):
        mp.prove(module, "cse", timeout=0)
    with pytest.raises(ValueError, match="no public function 'g'"):
        mp.prove(module, "cse", function="g")
    with pytest.raises(mp.PipelineError, match="unknown pass 'csee'"):
        mp.prove(module, "csee")


@on_one_host
def test_the_command_writes_a_test_that_fails_until_the_pass_is_mended(tmp_path):
    plugin, case = tmp_path / "masks.py", tmp_path / "case.mlir"
    plugin.write_text(PLUGIN.format("remsi"))
    result = cli("prove", "--load", plugin, "--to-mask", "-o", case, text=REMAINDER)
    assert result.status == 1, result.err
    assert result.out.startswith("refuted: to-mask (step 1 of 1) miscompiles @f")
    _, _, _, *words = shlex.split(case.read_text().splitlines()[0].replace("%s", str(case)))
    assert cli(*words).out.startswith("refuted")
    plugin.write_text(PLUGIN.format("remui") + "\n")
    assert cli(*words).status == 0


@on_one_host
def test_the_command_tells_unknown_from_refuted():
    result = cli("prove", "--convert-arith-to-llvm", text=REMAINDER.replace("remsi", "remui"))
    assert result.status == 3
    assert result.out.startswith("unknown: in @f, 'llvm.")
    assert "no passes were given" in refusal(cli("prove", text=REMAINDER))


def changed(text, *pairs, **options):
    """The proof of a pass that makes these replacements in the text of the whole module."""
    after = text
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in after
        after = after.replace(old, new)

    def rewrite(module):
        for op in list(module.regions[0].blocks[0].operations):
            op.operation.erase()
        new = mp.parse(after, module.context)
        for op in list(new.body.operations):
            module.regions[0].blocks[0].append(op)

    return mp.prove(mp.parse(text), [rewrite], timeout=120, **options)


CALL, STORE = "func.call @outside() : () -> ()", "memref.store %x, %m[] : memref<i32>"
ALIGNED_STORE = '"memref.store"(%x, %m) {alignment = 64} : (i32, memref<i32>) -> ()'
AROUND_A_CALL = f"""
func.func private @outside()
func.func @f(%m: memref<i32>, %other: memref<i32>, %x: i32) -> i32 {{
  {STORE} {CALL}
  %v = memref.load %m[] : memref<i32>
  %r = arith.addi %v, %x : i32
  return %r : i32
}}"""


@needs_func
def test_an_external_function_may_use_the_memory_of_the_arguments():
    assert changed(AROUND_A_CALL, "%v, %x", "%x, %v")
    for wrong in (("%v, %x", "%x, %x"), (f"{STORE} {CALL}", f"{CALL} {STORE}"), ("addi", "muli")):
        proof = changed(AROUND_A_CALL, *wrong)
        assert proof.verdict == "unknown" and "knows nothing of @outside" in proof.reason


@needs_func
@pytest.mark.parametrize(
    ("beside", "old", "new", "cause"),
    [
        ("memref.global @g : memref<i32> = dense<1>", "<1>", "<2>", "may change @g"),
        ("module @inner { func.func private @g() }", "@g", "@h", "may change @inner"),
        ("module { func.func private @g() }", "@g", "@h", "may change a 'builtin.module'"),
        ("", "func @f", "func private @f", "@f becomes private"),
        ("", "%m: memref<i32>", "%m: memref<i32> {llvm.noalias}", "llvm.noalias on argument 1"),
        ("", STORE, ALIGNED_STORE, "has undefined behaviour"),
    ],
)
def test_a_change_beside_the_arithmetic_is_not_proved(beside, old, new, cause):
    proof = changed(
        f"{beside} func.func @f(%m: memref<i32>, %x: i32) {{ {STORE} return }}", old, new
    )
    assert proof.verdict == "unknown" and cause in proof.reason


@needs_default_host
def test_a_narrow_index_and_effects_without_an_order_are_unknown():
    layout = "module attributes {dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 32>>}"
    narrow = mp.parse(f"{layout} {{ {REMAINDER.replace('remsi', 'remui')} }}")
    masked = REMAINDER.replace("8", "7").replace("remsi", "andi")
    assert "does not have 64 bits" in mp.prove(narrow, [becoming(masked)]).reason
    loop = """func.func @f() {
      %0 = index.constant 0  %1 = index.constant 1  %3 = index.constant 3
      scf.for %i = %0 to %3 step %1 { vector.print %i : index }
      return
    }"""
    proof = changed(loop, "for %i = %0 to %3 step %1", "parallel (%i) = (%0) to (%3) step (%1)")
    assert "have no order" in proof.reason


@needs_func
def test_a_lost_assertion_is_refuted():
    check = 'cf.assert %fine, "not 77"'
    text = f"""func.func @f(%x: i32) -> i32 {{
      %c = arith.constant 77 : i32
      %fine = arith.cmpi ne, %x, %c : i32
      {check}
      return %x : i32
    }}"""
    wrong = changed(text, check, "").miscompile
    assert wrong.arguments == (77,) and "the input fails an assertion" in str(wrong)
    assert changed(text, "%x, %c", "%c, %x")


@needs_func
@pytest.mark.parametrize(
    ("body", "end", "old", "new"),
    [
        (
            "%m = arith.divf %x, %k",
            "%r = arith.fptosi %m : f16 to i1",
            "divf %x, %k",
            "mulf %x, %q",
        ),
        (
            "%s = arith.addf %x, %y; %m = arith.subf %s, %y",
            "%r = arith.cmpf oeq, %m, %x : f16",
            "oeq, %m",
            "oeq, %x",
        ),
    ],
)
def test_what_flags_allow_is_not_refuted_by_a_jump(body, end, old, new):
    lines = "\n".join(f"{line} fastmath<reassoc,arcp> : f16" for line in body.split(";"))
    text = f"""func.func @f(%x: f16, %y: f16) -> i1 {{
      %k = arith.constant 41.0 : f16
      %q = arith.constant {1 / 41} : f16
      {lines}
      {end}
      return %r : i1
    }}"""
    result = "i8" if "fptosi" in end else "i1"
    assert changed(text.replace("i1", result), old, new).verdict == "unknown"


@needs_func
def test_patterns_may_come_in_a_list():
    same = mp.pattern("arith.remsi")(lambda op: op.operands[0])
    assert mp.prove(mp.parse(REMAINDER), [same]).verdict == "refuted"
