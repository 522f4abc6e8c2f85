"""Arguments and results of compiled functions, against NumPy."""

import gc
import pickle
import threading

import ml_dtypes
import numpy as np
import pytest

import mlir_passes as mp
from mlir_passes import passes
from mlir_passes.execution.compiled.jit import compile_module
from mlir_passes.execution.signatures import public_signatures
from support import ir, needs_execution_engine, new_context, program

X = np.arange(12, dtype=np.float32).reshape(3, 4)

ELEMENTS = {
    "i1": np.bool_,
    "index": np.int64,
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    "si32": np.int32,
    "i6": np.int8,
    "i20": np.int32,
    "i4": ml_dtypes.int4,
    "ui2": ml_dtypes.uint2,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E4M3B11FNUZ": ml_dtypes.float8_e4m3b11fnuz,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}

SOURCE = """
memref.global "private" constant @table : memref<3xi32> = dense<[1, 2, 3]>

func.func @add(%a: tensor<?x4xf32>, %b: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %0 = arith.addf %a, %b : tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}
func.func @same(%a: tensor<*xf32>) -> tensor<*xf32> { return %a : tensor<*xf32> }
func.func @rank0(%a: tensor<f32>) -> tensor<f32> {
  %0 = arith.negf %a : tensor<f32>
  return %0 : tensor<f32>
}
func.func @overwrite(%a: tensor<4xf32> {bufferization.writable = true}, %b: tensor<4xf32>)
    -> (tensor<4xf32>, tensor<4xf32>) {
  %v = arith.constant 9.0 : f32
  %i = arith.constant 0 : index
  %0 = tensor.insert %v into %a[%i] : tensor<4xf32>
  %1 = tensor.insert %v into %b[%i] : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}
func.func @constant() -> memref<3xi32> {
  %0 = memref.get_global @table : memref<3xi32>
  return %0 : memref<3xi32>
}
func.func @twice() -> (memref<2xi32>, memref<2xi32>) {
  %0 = memref.alloc() : memref<2xi32>
  %v = arith.constant 5 : i32
  linalg.fill ins(%v : i32) outs(%0 : memref<2xi32>)
  return %0, %0 : memref<2xi32>, memref<2xi32>
}
func.func @first(%m: memref<?xf32>) -> f32 {
  %i = arith.constant 0 : index
  %0 = memref.load %m[%i] : memref<?xf32>
  return %0 : f32
}
func.func @clear_then_copy(%t: tensor<4xf32>, %m: memref<4xf32>) -> tensor<4xf32> {
  %v = arith.constant 0.0 : f32
  linalg.fill ins(%v : f32) outs(%m : memref<4xf32>)
  return %t : tensor<4xf32>
}
func.func @square(%a: memref<3x3xf32>, %b: memref<3x3xf32>, %c: memref<3x3xf32>) {
  linalg.matmul ins(%a, %b : memref<3x3xf32>, memref<3x3xf32>) outs(%c : memref<3x3xf32>)
  return
}
func.func @"odd name"(%a: i8, %b: ui8, %c: i1, %d: f32) -> i8 { return %a : i8 }
func.func @vectors(%a: vector<4xf32>) { return }
func.func private @hidden() { return }
"""

LAYOUTS = {
    "identity": "memref<?x?xf32>",
    "any_strides": "memref<?x?xf32, strided<[?, ?], offset: ?>>",
    "rows": "memref<?x?xf32, strided<[?, 1], offset: ?>>",
    "fixed": "memref<?x?xf32, strided<[100, 2], offset: 7>>",
    "columns": "memref<?x?xf32, strided<[1, ?]>>",
}
SOURCE += "".join(
    f"""func.func @double_{name}(%m: {kind}) {{
      linalg.add ins(%m, %m : {kind}, {kind}) outs(%m : {kind})
      return
    }}"""
    for name, kind in LAYOUTS.items()
)


def jit(source, *pipeline, **options):
    with new_context():
        return mp.jit(ir.Module.parse(source), *pipeline, **options)


@pytest.fixture(scope="module")
def compiled():
    return jit(SOURCE)


@pytest.fixture(scope="module")
def identities():
    template = """func.func @"{0}"(%b: i1, %s: {0}, %t: tensor<?x{0}>)
        -> (i1, {0}, tensor<?x{0}>, {0}) {{
      return %b, %s, %t, %s : i1, {0}, tensor<?x{0}>, {0}
    }}"""
    return jit("".join(map(template.format, filter(is_known, ELEMENTS))))


def is_known(element):
    return element != "f4E2M1FN" or hasattr(ir, "Float4E2M1FNType")


@pytest.mark.skipif(not needs_execution_engine.args[0], reason="this host can execute")
def test_a_host_without_an_engine_says_what_to_use(context):
    with pytest.raises(mp.Error, match=r"has no ExecutionEngine.*mlir-passes\[mlir\]"):
        mp.jit(program())


@needs_execution_engine
class TestValues:
    @pytest.mark.parametrize("element", ELEMENTS)
    def test_each_element_type(self, identities, element):
        if not is_known(element):
            pytest.skip(f"this MLIR has no {element}")
        array = np.array([0, 1, 3 - 2j if "complex" in element else -3]).astype(ELEMENTS[element])
        flag, scalar, tensor, again = identities[element](True, array[2], array)
        assert (flag, scalar, again) == (True, array[2].item(), array[2].item())
        assert identities[element](False, 1, array)[1] == 1
        assert type(scalar) is type(array[2].item())
        assert (tensor.dtype, tensor.tobytes()) == (array.dtype, array.tobytes())

    @pytest.mark.parametrize(
        "array",
        [X, X[:0], X[::-1], X[::2, ::-1], np.asfortranarray(X), np.broadcast_to(X[0], (5, 4)),
         X.astype(">f4"), np.frombuffer(b"." + X.tobytes(), "f4", offset=1).reshape(3, 4)],
        ids=["plain", "empty", "reversed", "strided", "fortran", "broadcast",
             "big-endian", "unaligned"],
    )  # fmt: skip
    def test_any_array_is_a_tensor(self, compiled, array):
        expected = (array + array).astype(np.float32)
        np.testing.assert_array_equal(compiled.add(array, array), expected, strict=True)

    def test_lists_are_converted(self, compiled):
        assert compiled.add([[1, 2, 3, 4.5]], X[:1]).tolist() == [[1, 3, 5, 7.5]]

    @pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 1, 3)])
    def test_unranked(self, compiled, shape):
        array = np.ones(shape, np.float32)
        result = compiled.same(array)
        np.testing.assert_array_equal(result, array, strict=True)
        assert not np.shares_memory(result, array)

    def test_rank_0(self, compiled):
        for value in (2, np.float32(2), np.array(2, np.float32)):
            np.testing.assert_array_equal(compiled.rank0(value), np.float32(-2), strict=True)

    def test_a_signless_integer_takes_either_sign(self, identities):
        _, scalar, tensor, _ = identities["i8"](False, 255, np.array([255], np.uint8))
        assert (scalar, tensor.tolist()) == (-1, [-1])

    def test_narrow_integers_keep_their_sign(self):
        widen = jit("""func.func @f(%t: tensor<3xi4>) -> (tensor<3xi32>, tensor<3xi4>) {
          %0 = arith.extsi %t : tensor<3xi4> to tensor<3xi32>
          %1 = arith.addi %t, %t : tensor<3xi4>
          return %0, %1 : tensor<3xi32>, tensor<3xi4>
        }""").f
        for given in ([-8, -1, 5], np.array([-8, -1, 5], ml_dtypes.int4)):
            assert [each.tolist() for each in widen(given)] == [[-8, -1, 5], [0, -2, -6]]
        with pytest.raises(ValueError, match="from -8 to 15, got 16"):
            widen([0, 0, 16])

    @pytest.mark.parametrize("layout", LAYOUTS)
    @pytest.mark.parametrize("part", [np.s_[:], np.s_[1:, ::2], np.s_[::-1, ::-1], np.s_[:0]])
    def test_memrefs_are_written_in_place(self, compiled, layout, part):
        array, expected = X.copy(), X.copy()
        expected[part] *= 2
        assert compiled[f"double_{layout}"](array[part]) is None
        np.testing.assert_array_equal(array, expected)

    def test_a_read_only_memref_can_only_be_read(self, compiled):
        assert compiled.first(np.broadcast_to(np.float32(3), 4)) == 3
        frozen = np.frombuffer(X.tobytes(), np.float32).reshape(3, 4)
        with pytest.raises(ValueError, match="argument 1 of @double_identity is a read-only"):
            compiled.double_identity(frozen)
        np.testing.assert_array_equal(frozen, X)

    def test_memrefs_that_overlap_and_have_to_be_copied(self, compiled):
        a, out = X[:, :3].copy(), np.zeros((3, 3), np.float32)
        compiled.square(a.T, a.T, out.T)
        np.testing.assert_array_equal(out, a @ a)
        for arguments in ((a.T, out, a), (a, out, a.T)):
            with pytest.raises(ValueError, match="overlaps another argument"):
                compiled.square(*arguments)

    def test_an_array_like_the_last_one_is_checked_too(self, compiled):
        array = X.copy()
        compiled.double_identity(array)
        with pytest.raises(TypeError, match="an array of float32"):
            compiled.double_identity(array.view(np.int32))
        array.flags.writeable = False
        with pytest.raises(ValueError, match="read-only"):
            compiled.double_identity(array)
        np.testing.assert_array_equal(array, 2 * X)

    def test_tensors_are_never_written(self, compiled):
        a, b = X[1].copy(), X[1].copy()
        assert [r.tolist() for r in compiled.overwrite(a, b)] == [[9, 5, 6, 7]] * 2
        assert a.tolist() == b.tolist() == [4, 5, 6, 7]
        compiled.clear_then_copy(a, b)
        assert compiled.clear_then_copy(a, a).tolist() == [4, 5, 6, 7]

    def test_results_own_their_memory(self):
        executable = jit(SOURCE, mp.get_pipeline("lower-to-llvm").remove("deallocate"))
        first, second = executable.twice()
        constant = executable.constant()
        first[:] = constant[:] = 0
        again = executable.constant()
        del executable
        gc.collect()
        assert (second.tolist(), again.tolist()) == ([5, 5], [1, 2, 3])

    def test_threads_share_a_function(self, compiled):
        sums = {}

        def work(n):
            sums[n] = {compiled.add(X * n, X).sum() for _ in range(200)}

        threads = [threading.Thread(target=work, args=[n]) for n in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert sums == {n: {66 * (n + 1)} for n in range(4)}


@needs_execution_engine
class TestMistakes:
    @pytest.mark.parametrize(
        ("name", "arguments", "kind", "message"),
        [
            ("rank0", (), TypeError, "@rank0(tensor<f32>) -> tensor<f32> takes 1 argument, got 0"),
            ("add", (X, X.astype(float)), TypeError, "argument 2 of @add must be tensor<?x4xf32>, "
             "an array of float32, got an array of float64 with shape (3, 4)"),
            ("add", (X.T, X), ValueError, "argument 1 of @add must be tensor<?x4xf32>, "
             "got an array of float32 with shape (4, 3)"),
            ("add", (X[0], X), ValueError, "with shape (4,)"),
            ("add", ("x", X), TypeError, "argument 1 of @add must be tensor<?x4xf32>, got 'x'"),
            ("add", ([[1], [1, 2]], X), TypeError, "argument 1 of @add"),
            ("first", ([1.0],), TypeError, "needs a NumPy array to write to"),
            ("odd name", (1.5, 0, 0, 0), TypeError, "argument 1 of @odd name must be i8, got 1.5"),
            ("odd name", (256, 0, 0, 0), ValueError, "must be i8, from -128 to 255, got 256"),
            ("odd name", (0, -1, 0, 0), ValueError, "must be ui8, from 0 to 255, got -1"),
            ("odd name", (0, 0, 2, 0), ValueError, "must be i1, from 0 to 1, got 2"),
            ("odd name", (0, 0, 0, 1j), TypeError, "argument 4 of @odd name must be f32"),
            ("odd name", (0, 0, 0, X), TypeError, "must be f32, got an array"),
            ("odd name", (0, 0, 0, None), TypeError, "must be f32, got None"),
        ],
    )  # fmt: skip
    def test_wrong_arguments(self, compiled, name, arguments, kind, message):
        with pytest.raises(kind) as caught:
            compiled[name](*arguments)
        assert message in str(caught.value)

    def test_sizes_that_have_to_agree(self):
        layer = jit("""
        !m = tensor<?x?xf32>
        func.func @layer(%x: !m, %w: !m, %b: !m, %free: !m) -> !m {
          %0 = arith.constant 0 : index
          %rows = tensor.dim %x, %0 : !m
          %empty = tensor.empty(%rows) : tensor<?x2xf32>
          %zero = arith.constant 0.0 : f32
          %full = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x2xf32>) -> tensor<?x2xf32>
          %out = tensor.cast %full : tensor<?x2xf32> to !m
          %product = linalg.matmul ins(%x, %w : !m, !m) outs(%out : !m) -> !m
          %sum = arith.addf %product, %b : !m
          return %sum : !m
        }""").layer
        w, b = X.T[:, :2], X[:, :2]
        np.testing.assert_array_equal(layer(X, w, b, X[:1]), X @ w + b)
        for arguments, message in [
            ((X, w[:3], b), "2 .* size 4 in dimension 0, like dimension 1 of argument 1, got 3"),
            ((X, X.T, b), "2 .* size 2 in dimension 1, as the function uses it, got 3"),
            ((X, w, b[:1]), "3 of @layer .* like dimension 0 of argument 1, got 1"),
        ]:
            with pytest.raises(ValueError, match=f"argument {message}"):
                layer(*arguments, X)

    def test_a_negative_size(self):
        source = """func.func @f(%n: index) -> memref<?xi8> {
          %0 = memref.alloc(%n) : memref<?xi8>
          return %0 : memref<?xi8>
        }"""
        with pytest.raises(mp.Error, match=r"negative shape \(-2,\)"):
            jit(source).f(-2)

    def test_wrong_names(self, compiled):
        with pytest.raises(AttributeError, match=r"no public function 'ad'; did you mean 'add'"):
            compiled.ad  # noqa: B018
        with pytest.raises(KeyError, match="no public function 'hidden'"):
            compiled["hidden"]
        assert "add" in compiled and "add" in dir(compiled) and "hidden" not in compiled

    def test_a_type_that_numpy_lacks(self, compiled):
        with pytest.raises(mp.Error, match="@vectors takes or returns vector<4xf32>"):
            compiled.vectors  # noqa: B018

    def test_wrong_options(self, compiled):
        with pytest.raises(ValueError, match="opt_level must be 0, 1, 2 or 3, got 4"):
            jit("", opt_level=4)
        with pytest.raises(TypeError, match="symbols must map names to Python functions"):
            jit("", symbols={"f": 1})
        with pytest.raises(TypeError, match="parse it first"):
            mp.jit(SOURCE)
        with pytest.raises(TypeError, match="cannot be pickled"):
            pickle.dumps(compiled)


INSERT = """
func.func @f(%t: tensor<2xui8>, %v: ui8) -> tensor<2xui8> {
  %i = arith.constant 0 : index
  %0 = tensor.insert %v into %t[%i] : tensor<2xui8>
  return %0 : tensor<2xui8>
}"""
BUFFERIZE = (
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map}"
)
TO_LLVM = "convert-to-llvm,reconcile-unrealized-casts"


@needs_execution_engine
class TestPipelines:
    def test_the_module_is_left_as_it_is(self, context):
        module = ir.Module.parse(INSERT)
        before = str(module)
        assert mp.jit(module.body.operations[0]).f([1, 2], 200).tolist() == [200, 2]
        mp.jit(module, "lower-to-llvm")
        assert str(module) == before

    def test_a_pipeline_that_writes_to_tensors_gets_copies(self):
        array = np.array([1, 2], np.uint8)
        assert jit(INSERT, f"{BUFFERIZE},{TO_LLVM}").f(array, 200).tolist() == [200, 2]
        assert array.tolist() == [1, 2]

    def test_a_pipeline_may_change_the_signature(self):
        source = """func.func @f() -> tensor<2xi32> {
          %0 = arith.constant dense<[1, 2]> : tensor<2xi32>
          return %0 : tensor<2xi32>
        }"""

        def to_out_parameter(module):
            function = module.regions[0].blocks[0].operations[0]
            text = source.replace("() -> tensor<2xi32>", "(%m: memref<2xi32>)").replace(
                "return %0 : tensor<2xi32>",
                "bufferization.materialize_in_destination %0 in writable %m"
                " : (tensor<2xi32>, memref<2xi32>) -> ()\nreturn",
            )
            ir.Operation.parse(text).operation.clone(ip=ir.InsertionPoint(function))
            function.erase()

        out = np.zeros(2, np.int32)
        assert jit(source, [to_out_parameter, "lower-to-llvm"]).f(out) is None
        assert out.tolist() == [1, 2]

    def test_another_convention_is_refused(self):
        bare = "convert-func-to-llvm{use-bare-ptr-memref-call-conv}"
        executable = jit("func.func @f(%m: memref<2xf32>) { return }", f"{bare},{TO_LLVM}")
        with pytest.raises(mp.Error, match="needs MLIR's default calling convention"):
            executable["f"]

    def test_a_pipeline_that_stops_early(self):
        with pytest.raises(mp.Error, match=r"The pipeline left .*tensor\.insert"):
            jit(INSERT, "cse")

    def test_a_lowered_module_has_only_its_scalars(self, context):
        module = passes.pipeline(
            ir.Module.parse(INSERT + "func.func @g(%a: i8) -> (i8, i8) { return %a, %a : i8, i8 }")
        )
        executable = mp.jit(module)
        assert executable.g(3) == (3, 3)
        with pytest.raises(mp.Error, match="the module before it is lowered"):
            executable["f"]

    @pytest.mark.parametrize("done", [BUFFERIZE, f"{BUFFERIZE},{TO_LLVM}"])
    def test_half_lowered_ir_keeps_its_first_signature(self, context, done):
        module = ir.Module.parse(INSERT)
        signatures = pickle.loads(pickle.dumps(public_signatures(module)))
        array = np.array([1, 2], np.uint8)
        result = compile_module(passes.pipeline(module, done), signatures=signatures).f(array, 200)
        assert (result.tolist(), array.tolist()) == ([200, 2], [1, 2])
