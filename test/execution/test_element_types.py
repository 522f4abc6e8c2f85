"""Arguments and results whose elements are not one of NumPy's own types."""

import struct
import sys

import ml_dtypes
import numpy as np
import pytest

import mlir_passes as mp
from mlir_passes.cli.console.errors import CommandError
from mlir_passes.cli.loading.values import as_npy, read_value
from mlir_passes.execution.calling.conversions import as_array, as_scalar
from mlir_passes.execution.value_types import ValueType, scalar_type
from support import ir, needs_execution_engine, new_context, run_script

WIDTHS = 3, 6, 20, 40, 65, 128, 200, 300
TEMPLATE = """
func.func private @outside_iN(i8, iN, memref<?xiN>) -> (i8, iN)
func.func @halve_iN(%b: i8, %s: iN, %t: tensor<?xiN>, %m: memref<?xiN>)
    -> (i8, iN, tensor<?xiN>, tensor<?xiN>) {
  %two = arith.constant 2 : iN
  %half = arith.divsi %s, %two : iN
  %sum = arith.addi %t, %t : tensor<?xiN>
  %most = arith.maxui %t, %sum : tensor<?xiN>
  %0 = arith.constant 0 : index
  memref.store %half, %m[%0] : memref<?xiN>
  %back:2 = call @outside_iN(%b, %half, %m) : (i8, iN, memref<?xiN>) -> (i8, iN)
  return %back#0, %back#1, %sum, %most : i8, iN, tensor<?xiN>, tensor<?xiN>
}"""
WIDEN = """func.func @widen(%t: tensor<2xi4>, %b: tensor<2xi1>) -> (tensor<2xi32>, tensor<2xi32>) {
  %0 = arith.extui %t : tensor<2xi4> to tensor<2xi32>
  %1 = arith.extui %b : tensor<2xi1> to tensor<2xi32>
  return %0, %1 : tensor<2xi32>, tensor<2xi32>
}"""


def outside(byte, number, array):
    array[1] = number - 1
    return byte, number


@pytest.fixture(scope="module")
def compiled():
    source = "".join(TEMPLATE.replace("iN", f"i{bits}") for bits in WIDTHS) + WIDEN
    with new_context():
        symbols = {f"outside_i{bits}": outside for bits in WIDTHS}
        return mp.jit(ir.Module.parse(source), symbols=symbols, opt_level=0)


def tensor_of(element):
    return ValueType(f"tensor<?x{element}>", "tensor", element, (None,))


@needs_execution_engine
@pytest.mark.parametrize("bits", WIDTHS)
def test_integers_of_any_width(compiled, bits):
    function, low = compiled[f"halve_i{bits}"], -(2 ** (bits - 1))
    dtype = object if bits > 64 else np.min_scalar_type(low)
    tensor, memref = np.array([-1, -low - 1, 1], dtype), np.array([0, 0, -3], dtype)
    byte, half, doubled, most = function(7, low, tensor, memref)
    assert (byte, half, type(half), doubled.dtype) == (7, low // 2, int, dtype)
    assert (doubled.tolist(), most.tolist()) == ([-2, -2, 2], [-1, -2, 2])
    assert memref.tolist() == [low // 2, low // 2 - 1, -3]
    assert function(0, 2**bits - 2, [2**bits - 1], memref)[1:3] == (-1, [-2])
    with pytest.raises(ValueError, match=f"from {low} to {2**bits - 1}, got {2**bits}"):
        function(0, 2**bits, tensor, memref)
    with pytest.raises(ValueError, match=f"argument 3 .* got {low - 1}"):
        function(0, 0, np.array([low - 1], dtype), memref)


@needs_execution_engine
def test_an_array_made_by_view_has_the_values_that_numpy_reads(compiled):
    compiled.widen(np.zeros(2, ml_dtypes.int4), np.zeros(2, bool))
    nibbles, flags = np.array([-1, 0x73], np.int8), np.array([2, 0], np.uint8)
    results = compiled.widen(nibbles.view(ml_dtypes.int4), flags.view(bool))
    assert [each.tolist() for each in results] == [[15, 3], [1, 0]]


@pytest.mark.parametrize(
    ("element", "number"),
    [
        ("f8E4M3FN", 500.0), ("f8E4M3FN", np.inf), ("f8E5M2", 1e6), ("f4E2M1FN", 100),
        ("f4E2M1FN", np.nan), ("f8E8M0FNU", -1), ("f16", 65520), ("bf16", 1e39), ("f32", -1e39),
        ("f64", 10**400), ("complex<f32>", 1e39j),
    ],
)  # fmt: skip
def test_a_number_that_the_type_cannot_hold(element, number):
    with pytest.raises(ValueError, match=r"x must be .*, from .* to .*, got"):
        as_array(tensor_of(element), [1, number], "x", in_place=False)
    with pytest.raises(ValueError, match="x must be"):
        as_scalar(scalar_type(element), number, "x")


def test_a_number_is_rounded_to_the_nearest():
    for element, given, expected in [
        ("f8E4M3FN", [460, np.nan, 1e-9], [448, np.nan, 0]),
        ("f16", [65519, -np.inf], [65504, -np.inf]),
        ("f4E2M1FN", [6.9], [6]),
        ("f64", [sys.float_info.max], [sys.float_info.max]),
    ]:
        got = as_array(tensor_of(element), given, "x", in_place=False)
        np.testing.assert_array_equal(got.astype(float), expected)


def test_a_pytorch_tensor_of_a_type_that_numpy_lacks():
    torch = pytest.importorskip("torch", reason="needs PyTorch")
    for element, dtype in (("bf16", torch.bfloat16), ("f8E4M3FN", torch.float8_e4m3fn)):
        tensor = torch.tensor([1.5, 9, -2, 9]).to(dtype).requires_grad_()
        array = as_array(tensor_of(element), tensor[::2], "x", in_place=True)
        assert array.tolist() == [1.5, -2]
        array[0] = 3
        assert tensor[0].item() == 3
        with pytest.raises(TypeError, match="an array of float32"):
            as_array(tensor_of("f32"), tensor, "x", in_place=False)


@pytest.mark.parametrize("element", ["f8E5M2", "f8E4M3FN", "bf16", "i4", "f4E2M1FN"])
def test_an_npy_file_keeps_its_type(tmp_path, element):
    array, path = read_value(f"2x1x{element}=-3,1"), tmp_path / "y.npy"
    path.write_bytes(as_npy(array))
    for got in (read_value(f"@{path}"), np.load(path).view(array.dtype)):
        assert (got.dtype, got.tolist()) == (array.dtype, [[-3], [1]])
    with pytest.raises(CommandError, match="an array of float8_e4m3fnuz, got"):
        read_value(f"2x1xf8E4M3FNUZ=@{path}")


def test_an_npy_file_of_plain_bytes_needs_its_type_stated(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, np.array([1.5, 2], ml_dtypes.float8_e4m3fn))
    with pytest.raises(CommandError, match=r"does not say which type .* 2xf8E4M3FN=@"):
        read_value(f"@{path}")
    assert read_value(f"2xf8E4M3FN=@{path}").tolist() == [1.5, 2]
    with pytest.raises(TypeError, match="an array of float8_e5m2"):
        as_array(tensor_of("f8E5M2"), np.load(path), "x", in_place=False)


def test_literals_keep_their_values():
    assert np.signbit([read_value(t) for t in ("f32=-0", "-0", "f64=-00")]).all()
    assert read_value("i8=-0") == 0
    assert read_value(f"2xi128={2**100}").tolist() == [2**100] * 2
    with pytest.raises(CommandError, match="too large for any float"):
        read_value("f64=1e400")
    with pytest.raises(CommandError, match="cannot hold integers of over 64 bits"):
        as_npy(read_value("i128=1"))


@needs_execution_engine
@pytest.mark.parametrize("bits", [65, 96, 128, 129, 200])
def test_wide_integers_are_allocated_and_copied_whole(context, bits):
    numbers = [(-3) ** 40 + n for n in range(300)]
    kind = f"tensor<300xi{bits}>"
    module = ir.Module.parse(f"""
        func.func @f(%a: {kind}) -> ({kind}, {kind}, {kind}) {{
          %c = arith.constant dense<{numbers}> : {kind}
          %d = arith.subi %c, %a : {kind}
          return %a, %c, %d : {kind}, {kind}, {kind}
        }}""")
    results = mp.jit(module).f(list(range(300)))
    assert [each.tolist() for each in results] == [list(range(300)), numbers, [3**40] * 300]


@needs_execution_engine
def test_a_struct_has_the_size_that_it_has_in_c(context):
    module = ir.Module.parse("""
        llvm.func @size() -> i64 {
          %null = llvm.mlir.zero : !llvm.ptr
          %next = llvm.getelementptr %null[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, i64)>
          %size = llvm.ptrtoint %next : !llvm.ptr to i64
          llvm.return %size : i64
        }""")
    assert mp.jit(module).size() == struct.calcsize("iq")


@needs_execution_engine
def test_vectors_of_one_bit_are_passed_between_functions():
    result = run_script('''
        with new_context():
            module = ir.Module.parse("""
                func.func @inner(%a: i1, %v: vector<2x1xi1>, %b: i1) -> (i1, vector<2x1xi1>) {
                  vector.print %b : i1
                  vector.print %a : i1
                  return %a, %v : i1, vector<2x1xi1>
                }
                func.func @f(%a: i1, %b: i1) -> (i1, i1) {
                  %v = vector.broadcast %b : i1 to vector<2x1xi1>
                  %r:2 = call @inner(%a, %v, %b) : (i1, vector<2x1xi1>, i1) -> (i1, vector<2x1xi1>)
                  %bit = vector.extract %r#1[1, 0] : i1 from vector<2x1xi1>
                  return %r#0, %bit : i1, i1
                }""")
            print(mp.jit(module, opt_level=0).f(False, True))
    ''')
    assert result.stdout == "1\n0\n(False, True)\n"
