"""`lower-to-llvm`, checked by executing what it makes."""

import ctypes
import importlib

import numpy as np
import pytest

import mlir_passes as mp
from mlir_passes import passes
from support import HOST, ROOT, host, ir, needs_execution_engine, needs_mlir_22

pytestmark = needs_execution_engine
RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.standard_normal(shape, dtype=np.float32)


def function(signature, body):
    return ir.Module.parse(
        f"func.func @main{signature} attributes {{llvm.emit_c_interface}} {{{body}}}"
    )


def execute(module, *arrays, result=None):
    """Lowers and calls `@main`. `result` is an array of the shape and type that it returns."""
    runtime = importlib.import_module(f"{HOST}.runtime")
    passes.pipeline(module)
    assert {name.partition(".")[0] for name in mp.op_counts(module)} == {"llvm"}
    engine = importlib.import_module(f"{HOST}.execution_engine").ExecutionEngine(module)
    described = arrays if result is None else (result, *arrays)
    pointers = [
        ctypes.pointer(ctypes.pointer(runtime.get_ranked_memref_descriptor(a))) for a in described
    ]
    engine.invoke("main", *pointers)
    return None if result is None else runtime.ranked_memref_to_numpy(pointers[0][0]).copy()


def check(module, arrays, expected):
    before = [array.copy() for array in arrays]
    takes_tensors = "(%arg0: tensor" in str(module)
    got = execute(module, *arrays, result=np.zeros_like(expected))
    for array, old in zip(arrays, before, strict=True) if takes_tensors else ():
        np.testing.assert_array_equal(array, old, "an argument was overwritten")
    np.testing.assert_allclose(got, expected, rtol=1e-4, atol=1e-5)


def test_tosa(context):
    a, b = floats(4, 8), floats(1, 8)
    module = function(
        "(%a: tensor<4x8xf32>, %b: tensor<1x8xf32>) -> tensor<8x1xf32>",
        """
        %0 = tosa.add %a, %b : (tensor<4x8xf32>, tensor<1x8xf32>) -> tensor<4x8xf32>
        %1 = tosa.sigmoid %0 : (tensor<4x8xf32>) -> tensor<4x8xf32>
        %2 = tosa.concat %1, %a {axis = 0 : i32}
          : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<8x8xf32>
        %3 = tosa.reduce_sum %2 {axis = 1 : i32} : (tensor<8x8xf32>) -> tensor<8x1xf32>
        return %3 : tensor<8x1xf32>""",
    )
    expected = np.concatenate([1 / (1 + np.exp(-(a + b))), a]).sum(1, keepdims=True)
    check(module, (a, b), expected)


@needs_mlir_22
def test_tosa_convolution_with_padding(context):
    x, w, bias = floats(1, 4, 4, 2), floats(3, 3, 3, 2), floats(3)
    module = function(
        "(%x: tensor<1x4x4x2xf32>, %w: tensor<3x3x3x2xf32>, %b: tensor<3xf32>) -> tensor<48xf32>",
        """
        %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
        %0 = tosa.conv2d %x, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>,
          pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xf32>,
          tensor<3x3x3x2xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x3xf32>
        %s = tosa.const_shape {values = dense<48> : tensor<1xindex>} : () -> !tosa.shape<1>
        %1 = tosa.reshape %0, %s : (tensor<1x4x4x3xf32>, !tosa.shape<1>) -> tensor<48xf32>
        return %1 : tensor<48xf32>""",
    )
    padded = np.pad(x[0], ((1, 1), (1, 1), (0, 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))
    check(module, (x, w, bias), (np.einsum("hwcij,oijc->hwo", windows, w) + bias).ravel())


MATMULS = (
    "(%a: tensor<4x4xf32>) -> tensor<4x4xf32>",
    """
    %z = arith.constant 0.0 : f32
    %e = tensor.empty() : tensor<4x4xf32>
    %f = linalg.fill ins(%z : f32) outs(%e : tensor<4x4xf32>) -> tensor<4x4xf32>
    %0 = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>)
                       outs(%f : tensor<4x4xf32>) -> tensor<4x4xf32>
    %1 = linalg.matmul ins(%0, %a : tensor<4x4xf32>, tensor<4x4xf32>)
                       outs(%f : tensor<4x4xf32>) -> tensor<4x4xf32>
    return %1 : tensor<4x4xf32>""",
)


def test_linalg_on_tensors(context):
    a = floats(4, 4)
    check(function(*MATMULS), (a,), a @ a @ a)


def test_softmax(context):
    a = floats(2, 4)
    module = function(
        "(%a: tensor<2x4xf32>) -> tensor<2x4xf32>",
        """
        %e = tensor.empty() : tensor<2x4xf32>
        %0 = linalg.softmax dimension(1) ins(%a : tensor<2x4xf32>) outs(%e : tensor<2x4xf32>)
          -> tensor<2x4xf32>
        return %0 : tensor<2x4xf32>""",
    )
    check(module, (a,), np.exp(a) / np.exp(a).sum(1, keepdims=True))


def test_comparing_and_selecting(context):
    a, b = floats(3, 5), floats(3, 5)
    module = function(
        "(%a: tensor<3x5xf32>, %b: tensor<3x5xf32>) -> tensor<3x5xf32>",
        """
        %0 = tosa.greater %a, %b : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
        %1 = tosa.select %0, %a, %b
          : (tensor<3x5xi1>, tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xf32>
        return %1 : tensor<3x5xf32>""",
    )
    check(module, (a, b), np.maximum(a, b))


def test_booleans_are_bytes_as_in_numpy(context):
    a = np.array([True, False, False, True, True])
    module = function(
        "(%a: tensor<5xi1>) -> tensor<5xi1>",
        """
        %0 = tosa.logical_not %a : (tensor<5xi1>) -> tensor<5xi1>
        return %0 : tensor<5xi1>""",
    )
    got = execute(module, a.view(np.int8), result=np.zeros(5, np.int8))
    assert got.tolist() == [0, 1, 1, 0, 0]


@pytest.mark.parametrize("name", ["expm1", "log1p"])
def test_functions_for_small_arguments_stay_accurate(context, name):
    a = np.array([1e-10, -1e-7, 0.5, 30], np.float32)
    module = function(
        "(%a: tensor<4xf32>) -> tensor<4xf32>",
        f"""
        %0 = math.{name} %a : tensor<4xf32>
        %1 = arith.divf %0, %a : tensor<4xf32>
        return %1 : tensor<4xf32>""",
    )
    check(module, (a,), getattr(np, name)(a) / a)


def test_a_writable_argument_is_updated_in_place(context):
    a = np.zeros(4, np.float32)
    module = function(
        "(%a: tensor<4xf32> {bufferization.writable = true}) -> tensor<4xf32>",
        "%0 = math.exp %a : tensor<4xf32> return %0 : tensor<4xf32>",
    )
    assert execute(module, a, result=a.copy()).tolist() == a.tolist() == [1] * 4


def test_packing_and_unpacking(context):
    a = floats(3, 4)
    dialect = "tensor" if host.is_before_22 else "linalg"
    module = function(
        "(%a: tensor<3x4xf32>) -> tensor<3x4xf32>",
        f"""
        %z = arith.constant 0.0 : f32
        %t = tensor.empty() : tensor<2x2x2x2xf32>
        %0 = {dialect}.pack %a padding_value(%z : f32) inner_dims_pos = [0, 1] inner_tiles = [2, 2]
          into %t : tensor<3x4xf32> -> tensor<2x2x2x2xf32>
        %e = tensor.empty() : tensor<3x4xf32>
        %1 = {dialect}.unpack %0 inner_dims_pos = [1, 0] inner_tiles = [2, 2]
          into %e : tensor<2x2x2x2xf32> -> tensor<3x4xf32>
        return %1 : tensor<3x4xf32>""",
    )
    tiles = np.pad(a, ((0, 1), (0, 0))).reshape(2, 2, 2, 2)
    check(module, (a,), tiles.swapaxes(1, 3).reshape(4, 4)[:3])


def test_every_buffer_but_the_result_is_freed(context):
    module = passes.pipeline(function(*MATMULS))
    callees = [str(call.attributes["callee"]) for call in mp.find(module, "llvm.call")]
    assert callees.count("@malloc") - 1 == callees.count("@free") >= 1


def test_a_buffer_that_the_program_frees_itself(context):
    a = floats(4)
    module = function(
        "(%a: memref<4xf32>)",
        """
        %t = memref.alloc() : memref<4xf32>
        linalg.add ins(%a, %a : memref<4xf32>, memref<4xf32>) outs(%t : memref<4xf32>)
        memref.copy %t, %a : memref<4xf32> to memref<4xf32>
        memref.dealloc %t : memref<4xf32>
        return""",
    )
    expected = 2 * a
    execute(module, a)
    np.testing.assert_allclose(a, expected)
    callees = [str(call.attributes["callee"]) for call in mp.find(module, "llvm.call")]
    assert callees.count("@malloc") == callees.count("@free") == 1


def test_affine(context):
    a, out = floats(8), np.zeros(8, np.float32)
    module = function(
        "(%a: memref<8xf32>, %out: memref<8xf32>)",
        """
        affine.parallel (%i) = (0) to (8) {
          %v = affine.load %a[(%i + 3) mod 8] : memref<8xf32>
          affine.store %v, %out[7 - %i] : memref<8xf32>
        }
        return""",
    )
    execute(module, a, out)
    np.testing.assert_array_equal(out, np.roll(a, -3)[::-1])


def test_scf_on_tensors(context):
    a = floats(4)
    module = function(
        "(%a: tensor<4xf32>) -> tensor<4xf32>",
        """
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c3 = arith.constant 3 : index
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %a) -> tensor<4xf32> {
          %n = arith.addf %t, %a : tensor<4xf32>
          scf.yield %n : tensor<4xf32>
        }
        %e = tensor.empty() : tensor<4xf32>
        %s = scf.forall (%j) in (4) shared_outs(%o = %e) -> tensor<4xf32> {
          %x = tensor.extract_slice %r[%j] [1] [1] : tensor<4xf32> to tensor<1xf32>
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %x into %o[%j] [1] [1] : tensor<1xf32> into tensor<4xf32>
          }
        }
        return %s : tensor<4xf32>""",
    )
    check(module, (a,), 4 * a)


def test_vector(context):
    a, out = floats(4, 4), np.zeros(4, np.float32)
    module = function(
        "(%a: memref<4x4xf32>, %out: memref<4xf32>)",
        """
        %c0 = arith.constant 0 : index
        %pad = arith.constant 0.0 : f32
        %zeros = arith.constant dense<0.0> : vector<4xf32>
        %m = vector.transfer_read %a[%c0, %c0], %pad : memref<4x4xf32>, vector<4x4xf32>
        %t = vector.transpose %m, [1, 0] : vector<4x4xf32> to vector<4x4xf32>
        %p = vector.contract {
          indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                           affine_map<(i, j, k) -> (i, j)>],
          iterator_types = ["parallel", "parallel", "reduction"]
        } %m, %t, %m : vector<4x4xf32>, vector<4x4xf32> into vector<4x4xf32>
        %s = vector.multi_reduction <add>, %p, %zeros [1] : vector<4x4xf32> to vector<4xf32>
        vector.transfer_write %s, %out[%c0] : vector<4xf32>, memref<4xf32>
        return""",
    )
    execute(module, a, out)
    np.testing.assert_allclose(out, (a @ a.T + a).sum(1), rtol=1e-4)


def test_math(context):
    import math

    a = floats(6)
    module = function(
        "(%a: tensor<6xf32>) -> tensor<6xf32>",
        """
        %0 = math.tanh %a : tensor<6xf32>
        %1 = math.erf %0 : tensor<6xf32>
        %2 = math.exp %1 : tensor<6xf32>
        %3 = math.rsqrt %2 : tensor<6xf32>
        %4 = math.atan2 %3, %a : tensor<6xf32>
        return %4 : tensor<6xf32>""",
    )
    erf = np.vectorize(math.erf, otypes=[np.float32])
    check(module, (a,), np.arctan2(1 / np.sqrt(np.exp(erf(np.tanh(a)))), a))


def test_arith(context):
    a, b = np.array([7, -7, 9, 2], np.int32), np.array([2, 2, 4, 3], np.int32)
    module = function(
        "(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32>",
        """
        %0 = arith.floordivsi %a, %b : tensor<4xi32>
        %1 = math.ipowi %0, %b : tensor<4xi32>
        %2 = arith.maxsi %1, %a : tensor<4xi32>
        return %2 : tensor<4xi32>""",
    )
    check(module, (a, b), np.maximum((a // b) ** b, a))


def test_a_branching_function_with_a_loop(context):
    out = np.zeros(1, np.int32)
    module = function(
        "(%out: memref<1xi32>)",
        """
        %c0 = arith.constant 0 : index
        %one = arith.constant 1 : i32
        %limit = arith.constant 100 : i32
        cf.br ^loop(%one : i32)
      ^loop(%v: i32):
        %next = arith.addi %v, %v : i32
        %more = arith.cmpi slt, %next, %limit : i32
        cf.cond_br %more, ^loop(%next : i32), ^done
      ^done:
        memref.store %next, %out[%c0] : memref<1xi32>
        return""",
    )
    execute(module, out)
    assert out[0] == 128


def test_stages_and_cuts(context):
    pipeline = mp.get_pipeline("lower-to-llvm")
    stages = list(dict.fromkeys(step.stages[0] for step in pipeline))
    assert stages == ["tosa", "tensors", "bufferize", "deallocate", "loops", "llvm"]
    assert not any(map(host.kind_of, stages))
    whole = str(passes.pipeline(function(*MATMULS)))
    for target in (*stages, passes.ONE_SHOT_BUFFERIZE, passes.CONVERT_SCF_TO_CF):
        module = passes.pipeline(function(*MATMULS), to=target)
        assert str(passes.pipeline(module, after=target)) == whole


def test_the_first_releases_targets_name_the_same_steps_in_order():
    stored = mp.Pipeline.parse((ROOT / "test/release/945f4dc/lower-to-llvm.txt").read_text())
    labels = mp.get_pipeline("lower-to-llvm").labels
    optimisers = "canonicalize", "cse", "lift-cf-to-scf", "buffer-deallocation-pipeline"
    assert set(labels).isdisjoint(optimisers)
    kept = [label for label in stored.labels if label not in optimisers]
    assert [label for label in labels if label in stored.labels] == kept


def test_the_first_releases_python_passes_still_nest(context):
    names = "decompose-linalg,read-only-arguments,drop-deallocs,strided-copies-to-linalg"
    module = function("(%x: f32) -> f32", "%0 = math.expm1 %x : f32 return %0 : f32")
    passes.pipeline(module, f"func.func({names},expm1-to-tanh,booleans-as-vectors)")
    assert mp.find(module, "math.tanh")


@pytest.mark.parametrize("source", ["", "func.func private @external(f32) -> f32"])
def test_nothing_to_lower(context, source):
    assert set(mp.op_counts(passes.pipeline(ir.Module.parse(source)))) <= {"llvm.func"}


def test_a_function_with_a_name_of_the_c_library(context):
    module = ir.Module.parse("""
        func.func @erf(%x: f64) -> f64 attributes {llvm.emit_c_interface} {
          %0 = math.erf %x : f64
          %1 = call @sqrt(%0) : (f64) -> f64
          return %1 : f64
        }
        func.func private @sqrt(%x: f64) -> f64 {
          %0 = arith.addf %x, %x : f64
          return %0 : f64
        }""")
    passes.pipeline(module)
    engine = importlib.import_module(f"{HOST}.execution_engine").ExecutionEngine(module)
    x, result = (ctypes.pointer(ctypes.c_double(1)) for _ in "xr")
    engine.invoke("erf", x, result)
    assert result[0] == pytest.approx(2 * 0.8427007929497149)


def test_a_long_chain_is_split_and_its_like_loops_share_a_function(context):
    kind, x = "tensor<4x4xf32>", RANDOM.integers(-1, 2, (4, 4)).astype(np.float32)
    steps = "".join(
        f"""
        %y{n} = arith.subf %x0, %x{n} : {kind}
        %x{n + 1} = linalg.matmul ins(%x0, %x0 : {kind}, {kind}) outs(%y{n} : {kind}) -> {kind}"""
        for n in range(41)
    )
    module = function(f"(%x0: {kind}) -> {kind}", f"{steps} return %x41 : {kind}")
    check(module, (x,), x @ x)
    assert len(mp.find(module, "llvm.func")) < 10


def test_a_contraction_becomes_fused_multiply_adds_of_rows(context):
    kind = "vector<4x4xf32>"
    maps = ", ".join(f"affine_map<(i, j, k) -> ({each})>" for each in ("i, k", "k, j", "i, j"))
    body = f"""%0 = vector.contract {{indexing_maps = [{maps}],
          iterator_types = ["parallel", "parallel", "reduction"]
        }} %x, %x, %x : {kind}, {kind} into {kind}
        return %0 : {kind}"""
    counts = mp.op_counts(passes.pipeline(function(f"(%x: {kind}) -> {kind}", body)))
    assert (counts["llvm.intr.fmuladd"], counts["llvm.fmul"]) == (16, 0)
