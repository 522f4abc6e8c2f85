"""`find_miscompile`, and shrinking what it finds."""

import os

import numpy as np
import pytest

import mlir_passes as mp
from support import (
    FAILING,
    HOST,
    host,
    ir,
    needs_default_host,
    needs_execution_engine,
    needs_host,
    program,
)

jitted = needs_default_host
"""For what does not depend on the host, once it has an `ExecutionEngine`."""
needs_math = pytest.mark.skipif(HOST == "circt", reason="CIRCT has no math dialect")

LAYER = """
#id = affine_map<(i, j) -> (i, j)>
func.func @layer(%x: tensor<4x8xf32>, %w: tensor<8x8xf32>) -> tensor<4x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x8xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x8xf32>) -> tensor<4x8xf32>
  %y = linalg.matmul ins(%x, %w : tensor<4x8xf32>, tensor<8x8xf32>)
                     outs(%zeros : tensor<4x8xf32>) -> tensor<4x8xf32>
  %z = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%y, %x : tensor<4x8xf32>, tensor<4x8xf32>) outs(%empty : tensor<4x8xf32>) {
  ^bb0(%a: f32, %b: f32, %unused: f32):
    %d = arith.subf %a, %b : f32
    %m = arith.maximumf %d, %zero : f32
    linalg.yield %m : f32
  } -> tensor<4x8xf32>
  return %z : tensor<4x8xf32>
}"""

COPY = """
func.func @copy(%from: memref<?xi32>, %to: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %from, %c0 : memref<?xi32>
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %from[%i] : memref<?xi32>
    memref.store %x, %to[%i] : memref<?xi32>
  }
  return
}"""


def swapping(*names):
    def swap(op):
        for each in mp.find(op, *names):
            each.operands[0], each.operands[1] = each.operands[1], each.operands[0]

    return swap


def rewriting(old, new):
    """A pass that edits the text of the module's function."""

    def rewrite(op):
        function = op.regions[0].blocks[0].operations[0].operation
        text = str(function)
        assert old in text
        other = ir.Module.parse(text.replace(old, new), op.context)
        other.body.operations[0].move_before(function)
        function.erase()

    return rewrite


def scalar(body, arguments="%a: f32, %b: f32", result="f32"):
    return ir.Module.parse(
        f"func.func @f({arguments}) -> {result} {{ {body}\nreturn %r : {result} }}"
    )


@needs_execution_engine
def test_the_step_is_found_shown_and_shrunk(context):
    module = ir.Module.parse(LAYER)
    original, swap = str(module), swapping("arith.subf")
    wrong = mp.find_miscompile(
        module, ["linalg-generalize-named-ops", swap, "cse", "lower-to-llvm"]
    )
    assert isinstance(wrong, mp.Miscompile)
    assert (wrong.step.label, wrong.step.index, str(module)) == ("swap", 1, original)
    assert not mp.find(wrong.before, "linalg.matmul")
    x, w = wrong.arguments
    np.testing.assert_allclose(wrong.expected, np.maximum(x @ w - x, 0), rtol=1e-5)
    np.testing.assert_allclose(wrong.got, np.maximum(x - x @ w, 0), rtol=1e-5)
    errors = abs(wrong.got - wrong.expected)
    worst = [*map(int, np.unravel_index(errors.argmax(), errors.shape))]
    for text in ("swap (step 2 of", "@layer", "32 of 32 elements differ", f"at {worst}", "\n+  "):
        assert text in str(wrong)

    small = wrong.shrink()
    assert [op.name for op in mp.find(small, "*")] == ["func.func", "arith.subf", "func.return"]
    assert mp.find_miscompile(small, [swap])


@jitted
@pytest.mark.parametrize("stage", ["bufferize", "llvm"])
def test_a_step_in_the_middle_of_a_lowering(context, stage):
    lowering = mp.get_pipeline("lower-to-llvm")
    pipeline = lowering.insert_after(stage, swapping("arith.subf", "llvm.fsub"))
    wrong = mp.find_miscompile(ir.Module.parse(LAYER), pipeline)
    assert wrong.step.label == "swap"
    assert "earlier step" not in str(wrong)


@jitted
def test_what_is_behind_pointers_is_shrunk_from_the_input(context):
    pipeline = ["lower-to-llvm", swapping("llvm.fsub")]
    body = """%m = memref.alloca() : memref<f32>
      memref.store %a, %m[] : memref<f32>
      %x = memref.load %m[] : memref<f32>
      %r = arith.subf %x, %b : f32"""
    small = mp.find_miscompile(scalar(body), pipeline).shrink()
    assert [op.name for op in mp.find(small, "*")] == ["func.func", "arith.subf", "func.return"]


@jitted
def test_a_right_pipeline_with_nans_passes(context):
    assert mp.find_miscompile(ir.Module.parse(LAYER), "lower-to-llvm") is None
    roots = scalar("%r = math.sqrt %a : tensor<2xf32>", "%a: tensor<2xf32>", "tensor<2xf32>")
    assert mp.find_miscompile(roots, "lower-to-llvm", np.float32([-1, 4])) is None


SUM = """
func.func @sum(%x: memref<100000xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = affine.for %i = 0 to 100000 iter_args(%s = %zero) -> f32 {
    %e = affine.load %x[%i] : memref<100000xf32>
    %t = arith.addf %s, %e : f32
    affine.yield %t : f32
  }
  return %r : f32
}"""


@jitted
def test_another_order_of_arithmetic_is_no_miscompile_even_where_terms_cancel(context):
    module, backwards = ir.Module.parse(SUM), rewriting("[%arg1]", "[99999 - %arg1]")
    x = np.random.default_rng(0).normal(size=100_000).astype(np.float32)
    x -= x.mean()
    assert mp.find_miscompile(module, [backwards]) is None
    assert mp.find_miscompile(module, [backwards], x) is None
    assert mp.find_miscompile(module, [backwards], x, rtol=1e-3, atol=0)


def beside_its_argument(body, kind, result):
    """The argument is returned too, so that there is a number to compare whatever `%r` is."""
    types = f"{result}, {kind}"
    return ir.Module.parse(
        f"func.func @f(%a: {kind}) -> ({types}) {{ {body}\nreturn %r, %a : {types} }}"
    )


@pytest.mark.parametrize("kind, bits", [("f16", "i16"), ("f32", "i32"), ("f64", "i64")])
@needs_math
def test_the_bits_of_a_nan_count_only_where_no_arithmetic_made_it(context, kind, bits):
    def bits_of(operation):
        body = f"%x = {operation} %a : {kind}\n%r = arith.bitcast %x : {kind} to {bits}"
        return beside_its_argument(body, kind, bits)

    negated = rewriting("math.sqrt %arg0", f"math.sqrt %arg0 : {kind}\n%n = arith.negf %0")
    used = rewriting("arith.bitcast %0", "arith.bitcast %1")
    assert mp.find_miscompile(bits_of("math.sqrt"), [negated, used], -1.0) is None
    assert mp.find_miscompile(bits_of("math.sqrt"), [negated, used], 4.0)
    assert mp.find_miscompile(bits_of("arith.negf"), [rewriting("arith.negf", "math.absf")], np.nan)


@pytest.mark.parametrize("function", ["sin", "cos", "tan"])
@needs_math
def test_a_computed_angle_that_is_too_large_has_any_phase(context, function):
    body = f"""%c = arith.constant 0.1 : f32
               %x = arith.mulf %a, %c : f32
               %r = math.{function} %x : f32"""
    module = beside_its_argument(body, "f32", "f32")
    one_ulp_more = rewriting("1.000000e-01", "0.10000001")
    for angle in np.random.default_rng(0).uniform(1e9, 1e10, 12):
        assert mp.find_miscompile(module, [one_ulp_more], angle) is None
    assert mp.find_miscompile(module, [rewriting("1.000000e-01", "0.11")], 7.0)


@needs_math
def test_a_small_angle_can_lose_its_phase_too_but_an_exact_one_cannot(context):
    thrice = "%x = math.tan %a : f16\n%y = math.tan %x : f16\n%r = math.tan %y : f16"
    module, wide = beside_its_argument(thrice, "f16", "f16"), "%x = arith.extf %a : f16 to f64"
    exact = beside_its_argument(f"{wide}\n%r = math.sin %x : f64", "f16", "f64")
    quotient = "%s = math.sin %arg0 : f16\n%c = math.cos %arg0 : f16\n%0 = arith.divf %s, %c"
    assert mp.find_miscompile(module, [rewriting("%0 = math.tan %arg0", quotient)], 1.0) is None
    assert mp.find_miscompile(exact, [rewriting("math.sin", "math.cos")], 32768.0)


def test_a_remainder_may_jump_by_all_of_its_divisor(context):
    body = """%one = arith.constant 1.0 : f32
              %q = arith.divf %a, %a fastmath<arcp> : f32
              %r = arith.remf %q, %one : f32"""
    one_ulp_less = rewriting("arith.divf %arg0, %arg0 fastmath<arcp>", "arith.constant 0.99999994")
    assert mp.find_miscompile(beside_its_argument(body, "f32", "f32"), [one_ulp_less], 3.0) is None


@needs_math
def test_a_quotient_by_what_rounding_has_left_may_be_anything(context):
    body = """%x = math.sqrt %a : f32
              %y = arith.mulf %x, %x : f32
              %rest = arith.subf %y, %a : f32
              %r = arith.divf %a, %rest : f32"""
    exact = rewriting("arith.subf %1,", "arith.subf %arg0,")
    assert mp.find_miscompile(beside_its_argument(body, "f32", "f32"), [exact], 2.0) is None


@jitted
def test_rounding_excuses_neither_a_jump_nor_a_small_error(context):
    even = rewriting("math.round", "math.roundeven")
    wrong = mp.find_miscompile(scalar("%r = math.round %a : f32"), [even], 2.5, 0)
    assert (wrong.expected, wrong.got) == (3, 2)
    small = wrong.shrink()
    assert mp.find_miscompile(small, [even], *wrong.arguments)
    module = scalar("%c = arith.constant 1.0 : f32\n%r = arith.mulf %a, %c : f32")
    assert mp.find_miscompile(module, [rewriting("1.000000e+00", "1.001")])
    assert mp.find_miscompile(module, [rewriting("1.000000e+00", "1.001")], rtol=0.01) is None


@jitted
def test_buffers_are_compared_at_several_sizes(context):
    # It is right up to a size of 8.
    short = rewriting(
        "scf.for %arg2 = %c0 to %dim",
        "%c8 = arith.constant 8 : index\n%m = arith.minui %dim, %c8 : index\n"
        "scf.for %arg2 = %c0 to %m",
    )
    wrong = mp.find_miscompile(ir.Module.parse(COPY), ["cse", short])
    source, before = wrong.arguments
    assert (wrong.expected == source).all()
    assert (wrong.got == [*source[:8], *before[8:]]).all()
    assert "argument 2: " in str(wrong)


FAULTS = {
    # The interpreter knows no assembly, so this is compiled.
    "crashed": """llvm.inline_asm has_side_effects "nop", "" : () -> ()
      %p = llvm.mlir.zero : !llvm.ptr
      llvm.store volatile %p, %p : !llvm.ptr, !llvm.ptr""",
    "timed out": """%true = arith.constant true
      scf.while : () -> () { scf.condition(%true) } do {
        memref.copy %arg0, %arg1 : memref<?xi32> to memref<?xi32>
        scf.yield
      }""",
}


@jitted
@pytest.mark.parametrize("what", FAULTS)
def test_code_that_crashes_or_hangs_is_the_steps_fault(context, what):
    pipeline = [rewriting("return", f"{FAULTS[what]}\nreturn"), "convert-scf-to-cf"]
    wrong = mp.find_miscompile(ir.Module.parse(COPY), pipeline, timeout=1)
    assert (wrong.step.label, wrong.got) == ("rewrite", None)
    assert f"the function {what}" in str(wrong)


@jitted
def test_an_input_that_cannot_run_asks_for_arguments(context):
    body = """%key = arith.constant 848484 : i32
      %twice = arith.addi %a, %a : i32
      %fits = arith.cmpi eq, %twice, %key : i32
      cf.assert %fits, "wrong key"
      %r = arith.subi %a, %b : i32"""
    module, swap = scalar(body, "%a: i32, %b: i32", "i32"), swapping("arith.subi")
    with pytest.raises(mp.PipelineError, match=r"(?s)generated arguments.*wrong key.*give arg"):
        mp.find_miscompile(module, [swap])
    assert mp.find_miscompile(module, [swap], 424242, 2).got == -424240


@needs_execution_engine
def test_what_was_undefined_is_not_compared(context):
    body = """%c0 = arith.constant 0 : index
      %e = tensor.empty() : tensor<4xf32>
      %r = tensor.insert %a into %e[%c0] : tensor<4xf32>"""
    filled = rewriting("tensor.empty()", "arith.constant dense<5.0>")
    assert mp.find_miscompile(scalar(body, result="tensor<4xf32>"), [filled]) is None


@jitted
def test_shrinking_keeps_the_results_defined(context):
    body = """%m = memref.alloc() : memref<f32>
      memref.store %a, %m[] : memref<f32>
      %r = memref.load %m[] : memref<f32>"""

    def forget(op):
        """It needs the allocation, and would make a difference without the store too."""
        for load in mp.find(op, "memref.load"):
            if not mp.producer(load.operands[0], "memref.alloc"):
                continue
            with ir.InsertionPoint(load):
                load.result.replace_all_uses_with(
                    ir.Operation.parse("arith.constant 9.0 : f32").operation.clone().result
                )

    small = mp.find_miscompile(scalar(body), [forget]).shrink()
    assert mp.find(small, "memref.store")


@jitted
def test_expected_stands_in_for_an_input_that_cannot_be_run(context):
    context.allow_unregistered_dialects = True
    module = scalar('%r = "my.minus"(%a, %b) : (f32, f32) -> f32')
    lower = rewriting('"my.minus"', '"arith.subf"')
    pipeline = [lower, swapping("arith.subf"), "lower-to-llvm"]
    with pytest.raises(mp.PipelineError, match="expected="):
        mp.find_miscompile(module, pipeline)
    assert mp.find_miscompile(module, pipeline, 5, 3, expected=2).step.label == "swap"
    assert mp.find_miscompile(module, [lower], 5, 3, expected=2) is None
    with pytest.raises(mp.PipelineError, match="already fails to give what is expected"):
        mp.find_miscompile(
            scalar("%r = arith.addf %a, %b : f32"), "lower-to-llvm", 5, 3, expected=2
        )


@jitted
def test_steps_whose_result_cannot_be_run_are_named(context):
    context.allow_unregistered_dialects = True
    module = scalar("%r = arith.subf %a, %b : f32")
    hide = rewriting("arith.subf %arg0, %arg1 : f32", '"my.sub"(%arg1, %arg0) : (f32, f32) -> f32')
    show = rewriting('"my.sub"', '"arith.subf"')
    assert "cannot be run: rewrite#1" in str(mp.find_miscompile(module, [hide, show]))
    with pytest.raises(mp.PipelineError, match="cannot be run from 'rewrite' on"):
        mp.find_miscompile(module, [hide])


TWO_RESULTS = """
func.func @f(%a: tensor<4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>) -> (f32, tensor<4xf32>) {
  %two = arith.constant 2.0 : f32
  %r = linalg.sub ins(%a, %b : tensor<4xf32>, tensor<4xf32>) outs(%c : tensor<4xf32>)
      -> tensor<4xf32>
  return %two, %r : f32, tensor<4xf32>
}"""
BUFFERIZE = (
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map}"
)


@needs_execution_engine
@pytest.mark.parametrize(
    "change",
    [
        pytest.param([rewriting("f32", "f64")], marks=jitted),
        pytest.param(
            [BUFFERIZE, "buffer-results-to-out-params{modify-public-functions}"], marks=jitted
        ),
        pytest.param(
            [BUFFERIZE, "drop-equivalent-buffer-results"],
            marks=pytest.mark.skipif(host.has_tree_printing, reason="spares public functions"),
        ),
    ],
)
def test_a_step_may_change_the_signature(context, change):
    module = ir.Module.parse(TWO_RESULTS)
    changed = mp.passes.pipeline(ir.Module.parse(TWO_RESULTS), change)
    assert "-> (f32, " not in str(changed)
    wrong = mp.find_miscompile(
        module, [*change, "linalg-generalize-named-ops", swapping("arith.subf")]
    )
    a, b, _ = wrong.arguments
    assert wrong.step.label == "swap"
    np.testing.assert_allclose(wrong.got[1], b - a, rtol=1e-6)


@jitted
def test_the_numbers_that_a_program_prints_are_compared(context):
    module = ir.Module.parse("""
        func.func private @printMemrefF32(tensor<*xf32>)
        func.func @main() {
          %a = arith.constant dense<[1.5, 2.0]> : tensor<2xf32>
          %b = arith.constant dense<[4.0, 2.5]> : tensor<2xf32>
          %c = arith.subf %a, %b : tensor<2xf32>
          %d = tensor.cast %c : tensor<2xf32> to tensor<*xf32>
          call @printMemrefF32(%d) : (tensor<*xf32>) -> ()
          return
        }""")
    wrong = mp.find_miscompile(module, [swapping("arith.subf")])
    assert (list(wrong.expected), list(wrong.got)) == ([-2.5, -0.5], [2.5, 0.5])


@needs_host("torch_mlir")
def test_a_dialect_whose_lowering_takes_a_search(context):
    module = ir.Module.parse("""
        func.func @f(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
          %0 = stablehlo.tanh %a : tensor<4xf32>
          %1 = stablehlo.subtract %0, %b : tensor<4xf32>
          return %1 : tensor<4xf32>
        }""")
    wrong = mp.find_miscompile(module, [swapping("stablehlo.subtract")])
    np.testing.assert_allclose(wrong.got, wrong.arguments[1] - np.tanh(wrong.arguments[0]), 1e-5)
    assert mp.op_counts(wrong.shrink()).total() == 3


def count_additions(module, function, arguments):
    return arguments[0] * sum(n for name, n in mp.op_counts(module).items() if ".add" in name)


def test_a_runner_takes_the_place_of_jit(context):
    module, options = program(1), {"function": "f0", "runner": count_additions}
    assert mp.find_miscompile(module, [mp.op_counts], 5, 1, **options) is None
    wrong = mp.find_miscompile(module, [mp.op_counts, "cse,canonicalize"], 5, 1, **options)
    assert (wrong.step.label, wrong.expected, wrong.got) == ("cse", 10, 5)
    assert mp.op_counts(wrong.shrink()).total() <= 4


def test_a_step_that_fails_or_crashes_is_no_miscompile(context):
    options = {"function": "f0", "runner": count_additions}
    with pytest.raises(mp.PassFailure):
        mp.find_miscompile(program(1), FAILING, 5, 1, **options)
    with pytest.raises(mp.PipelineError, match="no result to run: '<lambda>' crashed"):
        mp.find_miscompile(program(1), [lambda op: os.abort()], 5, 1, **options)


@jitted
def test_mistakes_are_refused(module):
    with pytest.raises(ValueError, match="which function"):
        mp.find_miscompile(module, "cse", 1, 2)
    with pytest.raises(ValueError, match="did you mean 'f1'"):
        mp.find_miscompile(module, "cse", function="f11")
    with pytest.raises(TypeError, match="takes 2 arguments, got 1"):
        mp.find_miscompile(module, "cse", 1, function="f0")
    with pytest.raises(TypeError, match="argument 2 of @f0 must be i32"):
        mp.find_miscompile(module, "cse", 1, 2.5, function="f0")
    with pytest.raises(ValueError, match="expected has 2 values"):
        mp.find_miscompile(module, "cse", 1, 2, function="f0", expected=(1, 2))
    with pytest.raises(ValueError, match="rtol must be"):
        mp.find_miscompile(module, "cse", rtol=-1)
    with pytest.raises(ValueError, match="cannot generate arguments"):
        mp.find_miscompile(ir.Module.parse("func.func @f(%p: !llvm.ptr) { return }"), "cse")


@pytest.mark.skipif(HOST in ("mlir", "torch_mlir"), reason="it has an ExecutionEngine")
def test_a_host_without_an_engine_needs_no_runner(module):
    assert mp.find_miscompile(module, "cse") is None
