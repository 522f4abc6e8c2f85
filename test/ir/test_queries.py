"""`producer`, `constant` and `type_parameters`, and constants as arrays.

What MLIR's parser makes of a literal is the reference, in both directions.
"""

import ml_dtypes
import numpy as np
import pytest

import mlir_passes as mp
from mlir_passes.ir.arrays import from_array
from mlir_passes.ir.dtypes import dtype_of
from support import ADD, HOST, MUL, ir, run_script

pytestmark = pytest.mark.usefixtures("context")

FLOATS = [0.5, -2.0, 1.0, 0.0, 1.5, -1.0]
ELEMENTS = {
    "i1": (bool, [True, False, False, True, True, False]),
    "i2": (ml_dtypes.int2, [-2, -1, 0, 1, 1, 0]),
    "i4": (ml_dtypes.int4, [-8, -1, 0, 1, 7, 3]),
    "ui4": (ml_dtypes.uint4, [15, 8, 0, 1, 7, 3]),
    "i8": (np.int8, [-128, -1, 0, 1, 127, 3]),
    "ui8": (np.uint8, [255, 128, 0, 1, 127, 3]),
    "i12": (np.int16, [-2048, -1, 0, 1, 2047, 3]),
    "si16": (np.int16, [-32768, -1, 0, 1, 300, 3]),
    "i24": (np.int32, [-(2**23), -1, 0, 1, 2**23 - 1, 3]),
    "i32": (np.int32, [-(2**31), -1, 0, 1, 70000, 3]),
    "i48": (np.int64, [-(2**47), -1, 0, 1, 2**40, 3]),
    "ui64": (np.uint64, [2**64 - 1, 2**63, 0, 1, 2, 3]),
    "index": (np.int64, [-5, -1, 0, 1, 2**40, 3]),
    "f16": (np.float16, FLOATS),
    "f32": (np.float32, FLOATS),
    "f64": (np.float64, FLOATS),
    "bf16": (ml_dtypes.bfloat16, FLOATS),
    "f8E4M3FN": (ml_dtypes.float8_e4m3fn, FLOATS),
    "f8E5M2": (ml_dtypes.float8_e5m2, FLOATS),
    "f8E4M3B11FNUZ": (ml_dtypes.float8_e4m3b11fnuz, FLOATS),
    "f6E2M3FN": (ml_dtypes.float6_e2m3fn, FLOATS),
    "f4E2M1FN": (ml_dtypes.float4_e2m1fn, FLOATS),
    "complex<f32>": (np.complex64, [complex(x, 1) for x in FLOATS]),
    "complex<f64>": (np.complex128, [complex(x, 1) for x in FLOATS]),
}


def literal(value):
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return f"({value.real}, {value.imag})" if isinstance(value, complex) else str(value).lower()


def parse_type(text):
    try:
        return ir.Type.parse(text)
    except ir.MLIRError:
        pytest.skip(f"{HOST} has no {text}")


def assert_same(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert got.tolist() == expected.tolist()
    assert not got.flags.writeable


@pytest.mark.parametrize("element", ELEMENTS)
def test_arrays_agree_with_the_parser(element, context):
    context.allow_unregistered_dialects = True
    dtype, values = ELEMENTS[element]
    assert dtype_of(parse_type(element)) == dtype
    for kind, shape, listed in [
        ("tensor<2x3x", (2, 3), [values[:3], values[3:]]),
        ("vector<6x", (6,), values),
        ("tensor<300x", (300,), values * 50),
        ("tensor<1x", (1,), values[:1]),
        ("tensor<", (), values[1]),
        ("tensor<5x4x", (5, 4), values[0]),
        ("tensor<5x4x", (5, 4), values[1]),
        ("tensor<0x", (0,), []),
    ]:
        if kind.startswith("vector") and "complex" in element:
            continue
        type = ir.Type.parse(f"{kind}{element}>")
        text = f"dense<{literal(listed)}> : {type}"
        op = ir.Operation.parse(f'"my.constant"() {{value = {text}}} : () -> {type}')
        expected = np.broadcast_to(np.array(listed, dtype), shape)
        assert_same(mp.constant(op.result), expected)
        printed = str(op)
        for array in (expected, expected.copy()):
            op.attributes["value"] = made = from_array(array, type)
            assert str(op) == printed
            assert_same(mp.constant(made), expected)
        if expected.size:
            assert_same(mp.constant(from_array(expected, type, resource="w")), expected)


def test_large_constants_are_not_copied():
    dense = from_array(np.arange(1000), ir.Type.parse("tensor<1000xf32>"))
    assert np.shares_memory(mp.constant(dense), mp.constant(dense))
    splat = ir.Attribute.parse("dense<1.5> : tensor<1000000x1000000xbf16>")
    assert mp.constant(splat)[999_999, 5] == 1.5
    assert from_array(mp.constant(splat), splat.type) == splat


def test_resources_in_a_file():
    module = ir.Module.parse("""
      module attributes {a.w = dense_resource<w> : tensor<2xf32>,
                         a.short = dense_resource<short> : tensor<2xf32>,
                         a.gone = dense_resource<__elided__> : tensor<2xf32>} {}
      {-# dialect_resources: {builtin: {w: "0x400000000000803F000000C0", short: "0x0400000000"}} #-}
    """)
    attributes = module.operation.attributes
    assert mp.constant(attributes["a.w"]).tolist() == [1.0, -2.0]
    assert mp.constant(attributes["a.gone"]) is None
    with pytest.raises(ValueError, match="tensor<2xf32> cannot be made of its 1 bytes"):
        mp.constant(attributes["a.short"])


def test_an_array_and_a_resource_outlive_their_makers():
    run_script("""
        import gc, numpy as np
        from mlir_passes.ir.arrays import from_array
        type = ir.Type.parse("tensor<100000xi32>", new_context())
        array = mp.constant(from_array(np.arange(100000), type))
        kept = from_array(np.arange(100000), ir.Type.parse(str(type), new_context()), resource="w")
        del type
        gc.collect()
        assert array[-1] == mp.constant(kept)[-1] == 99999
    """)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-3 : i8", -3),
        ("255 : i8", -1),
        ("255 : ui8", 255),
        (f"{2**64 - 1} : ui64", 2**64 - 1),
        (f"{-(2**100)} : i128", -(2**100)),
        ("7 : index", 7),
        ("true", True),
        ("1.5 : bf16", 1.5),
        ('"text"', None),
        ("[1, 2]", None),
    ],
)
def test_scalars(text, expected):
    got = mp.constant(ir.Attribute.parse(text))
    assert (got, type(got)) == (expected, type(expected))


def test_elements_that_numpy_lacks():
    with pytest.raises(TypeError, match="NumPy has no type for elements of type f80"):
        mp.constant(ir.Attribute.parse("dense<1.0> : tensor<2xf80>"))


@pytest.mark.parametrize("element", ["i65", "i128", "si200"])
def test_wide_integers_are_pythons(element):
    values = [-(2**64), 2**63 + 1, -1]
    attribute = ir.Attribute.parse(f"dense<{values}> : tensor<3x{element}>")
    assert mp.constant(attribute).tolist() == values
    assert from_array(mp.constant(attribute), attribute.type) == attribute


def test_constant_of_a_value(module):
    name = "hw.constant" if HOST == "circt" else "arith.constant"
    other = ir.Module.parse(f"%0 = {name} 42 : i32")
    assert mp.constant(mp.find(other, name)[0].result) == 42
    add = mp.find(module, ADD)[0]
    assert mp.constant(add.result) is None
    assert mp.constant(add.operands[0]) is None
    with pytest.raises(TypeError, match=r"expected a value or an attribute.*pass its \.result"):
        mp.constant(add)
    with pytest.raises(TypeError, match="expected a value or an attribute, got 3"):
        mp.constant(3)


def test_producer(module):
    add, multiply = mp.find(module, ADD)[0], mp.find(module, MUL)[0]
    value = multiply.operands[0]
    assert isinstance(mp.producer(value), ir.OpView)
    for names in [(), (ADD,), (MUL, ADD), (ADD.split(".")[0] + ".*",), ("*",)]:
        assert mp.producer(value, *names).operation == add
    assert mp.producer(value, MUL) is None
    assert mp.producer(add.operands[0]) is None


def test_type_parameters(context):
    context.allow_unregistered_dialects = True
    width, element, nested = mp.type_parameters(ir.Type.parse('!my.q<16, f32, !my.q<"a>b">>'))
    assert isinstance(width, ir.IntegerAttr) and width.value == 16
    assert isinstance(element, ir.F32Type)
    assert [parameter.value for parameter in mp.type_parameters(nested)] == ["a>b"]
    assert mp.type_parameters(ir.Type.parse("!my.token")) == ()
    for text in ("f32", "tensor<2xf32>", "!my.odd<2 x 2>"):
        with pytest.raises(TypeError, match="is not an IRDL type"):
            mp.type_parameters(ir.Type.parse(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 : i32", 3),
        ("dense<3> : tensor<4xi4>", 3),
        ("dense<[2.5, 2.5]> : vector<2xbf16>", 2.5),
        ("dense<true> : tensor<i1>", True),
        ("dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>", 1 + 2j),
        ("dense<[1, 2]> : tensor<2xi32>", None),
        ("dense<[0.0, -0.0]> : tensor<2xf32>", None),
        ("dense<> : tensor<0xi32>", None),
        ('"text"', None),
    ],
)
def test_a_splat_is_a_python_number(text, expected):
    found = mp.constant(ir.Attribute.parse(text, ir.Context()), splat=True)
    assert (found, type(found)) == (expected, type(expected))
