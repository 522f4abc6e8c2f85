"""Narrow types, and the functions of math and complex, against NumPy and ml_dtypes."""

import math

import ml_dtypes
import numpy as np
import pytest
from lowered import RANDOM, check, floats, main, programs

import mlir_passes as mp
from support import ir, needs_execution_engine, needs_mlir_22, sample

pytestmark = [needs_execution_engine, pytest.mark.usefixtures("context")]

NARROW = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3": ml_dtypes.float8_e4m3,
    "f8E3M4": ml_dtypes.float8_e3m4,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E4M3B11FNUZ": ml_dtypes.float8_e4m3b11fnuz,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
    "f6E3M2FN": ml_dtypes.float6_e3m2fn,
    "f6E2M3FN": ml_dtypes.float6_e2m3fn,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
}


def need_type(name):
    try:
        return ir.Type.parse(name)
    except ir.MLIRError:
        pytest.skip(f"this MLIR has no {name}")


def need_operation(context, name):
    if not context.is_registered_operation(name):
        pytest.skip(f"this MLIR has no {name}")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", NARROW)
def test_rounding_and_extending_every_number(name):
    dtype, width = NARROW[name], need_type(name).width
    codes = np.arange(2**width).astype(f"u{np.dtype(dtype).itemsize}")
    every = codes.view(dtype).astype(np.float64)
    finite = np.unique(every[np.isfinite(every)])
    ties = np.append((finite[1:] + finite[:-1]) / 2, 1.5 * finite[-1] - finite[-2] / 2)
    near = [ties * (1 + step) for step in (0, 2**-20, -(2**-20), 2**-40, -(2**-40))]
    x = np.concatenate([finite, *near, [0, -0.0, np.inf, -np.inf, 1e-300, 1e300, 1e-40, -1e38]])
    if np.isnan(every).any():
        x = np.append(x, np.nan)
    bits, narrow, wide = f"tensor<?xi{width}>", f"tensor<?x{name}>", "tensor<?xf64>"
    module = main(
        f"(%x: {wide}, %y: tensor<?xf32>, %codes: tensor<?xi32>) -> ({wide}, {wide}, {wide})",
        f"""
        %n0 = arith.truncf %x : {wide} to {narrow}
        %n1 = arith.truncf %y : tensor<?xf32> to {narrow}
        %bits = arith.trunci %codes : tensor<?xi32> to {bits}
        %n2 = arith.bitcast %bits : {bits} to {narrow}
        {" ".join(f"%{i} = arith.extf %n{i} : {narrow} to {wide}" for i in range(3))}
        return %0, %1, %2 : {wide}, {wide}, {wide}""",
    )
    y = x.astype(np.float32)
    got = mp.jit(module, opt_level=0).main(x, y, codes.astype(np.int32))
    for one, right in zip(got, (x.astype(dtype), y.astype(dtype), every), strict=True):
        one, right = one.astype(np.float64), right.astype(np.float64)
        np.testing.assert_array_equal(one, right)
        assert (np.signbit(one) == np.signbit(right))[~np.isnan(right)].all()


def test_rounding_modes():
    modes, wide = ("downward", "upward", "toward_zero", "to_nearest_away"), "tensor<?xf32>"
    body = "".join(f"%{m} = arith.truncf %x {m} : {wide} to tensor<?xf16>\n" for m in modes)
    kinds = ", ".join(["tensor<?xf16>"] * 4)
    module = main(f"(%x: {wide}) -> ({kinds})", f"{body} return %{', %'.join(modes)} : {kinds}")
    x = np.float32([2049, -2049, 2050, 2051.5, -2050.5, 1e-10, 1e9])
    down = [2048, -2050, 2050, 2050, -2052, 0, 65504]
    up = [2050, -2048, 2050, 2052, -2050, 2**-24, np.inf]
    away = [2050, -2050, 2050, 2052, -2050, 0, np.inf]
    check(module, [x], down, up, np.where(x > 0, down, up), away, rtol=0)


def test_arithmetic_on_narrow_scalars():
    module = sample("up_narrow_floats.mlir")
    check(module, [math.pi], float(ml_dtypes.bfloat16(math.pi)), function="to_bf16", rtol=0)
    square = ml_dtypes.float8_e5m2(2.6) * ml_dtypes.float8_e5m2(2.6)
    check(module, [2.6], float(square), function="square_in_f8", rtol=0)


@pytest.mark.parametrize("name", ["f16", "bf16", "f8E4M3FN", "f4E2M1FN"])
def test_narrow_tensors_vectors_and_constants(name):
    need_type(name)
    dtype, tensor, vector = NARROW[name], f"tensor<4x{name}>", f"vector<4x{name}>"
    module = main(
        "(%wide: tensor<4xf32>, %n: tensor<4xi64>) -> (tensor<4xf32>, f32)",
        f"""
        %x = arith.truncf %wide : tensor<4xf32> to {tensor}
        %c = arith.constant dense<[0.5, 1.0, -1.5, 3.0]> : {tensor}
        %0 = arith.mulf %x, %c : {tensor}
        %1 = arith.sitofp %n : tensor<4xi64> to {tensor}
        %2 = arith.maximumf %0, %1 : {tensor}
        %3 = math.exp %2 : {tensor}
        %4 = arith.extf %3 : {tensor} to tensor<4xf32>
        %i = arith.constant 0 : index
        %pad = arith.constant 0.0 : {name}
        %v = vector.transfer_read %x[%i], %pad : {tensor}, {vector}
        %w = arith.addf %v, %v : {vector}
        %top = vector.reduction <maximumf>, %w : {vector} into {name}
        %5 = arith.extf %top : {name} to f32
        return %4, %5 : tensor<4xf32>, f32""",
    )
    x, n = np.array([1, -0.5, 1.5, 0.5], dtype), np.array([0, -3, 1, -1])
    larger = np.maximum(x * np.array([0.5, 1, -1.5, 3], dtype), n.astype(dtype))
    check(module, [x.astype(np.float32), n], np.exp(larger).astype(np.float32), 3, rtol=0)


def test_a_product_in_bf16():
    a = RANDOM.integers(-4, 4, (4, 4)).astype(ml_dtypes.bfloat16)
    module = main(
        "(%a: memref<4x4xbf16>) -> f32",
        """
        %i = arith.constant 0 : index
        %v = vector.load %a[%i, %i] : memref<4x4xbf16>, vector<4x4xbf16>
        %p = vector.contract {
          indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                           affine_map<(i, j, k) -> (i, j)>],
          iterator_types = ["parallel", "parallel", "reduction"]
        } %v, %v, %v : vector<4x4xbf16>, vector<4x4xbf16> into vector<4x4xbf16>
        %e = vector.extract %p[1, 2] : bf16 from vector<4x4xbf16>
        %0 = arith.extf %e : bf16 to f32
        return %0 : f32""",
    )
    wide = a.astype(np.float32)
    check(module, [a], (wide @ wide + wide)[1, 2])


@needs_mlir_22
def test_a_constant_of_four_bit_integers(capsys):
    for program in programs(sample("up_int4_constant.mlir")):
        program.main()
        assert "[1,  2,  3,  4,  5,  6]" in capsys.readouterr().out


@pytest.mark.parametrize("width", [1, 2, 4, 7, 12, 24])
def test_narrow_integers_are_the_same_as_scalars_and_in_vectors(width):
    x, narrow = RANDOM.integers(0, 2**width, 6, np.int32), f"i{width}"
    tensor, vector = f"tensor<6x{narrow}>", f"vector<8x{narrow}>"
    module = main(
        "(%x: tensor<6xi32>) -> tensor<6xi32>",
        f"""
        %c = arith.constant dense<[1, 0, 0, 1, 1, 0]> : {tensor}
        %0 = arith.trunci %x : tensor<6xi32> to {tensor}
        %i = arith.constant 1 : index
        %pad = arith.constant 0 : {narrow}
        %v = vector.transfer_read %0[%i], %pad : {tensor}, {vector}
        %w = vector.transfer_read %c[%i], %pad : {tensor}, {vector}
        %both = arith.xori %v, %w : {vector}
        %1 = vector.transfer_write %both, %0[%i] : {vector}, {tensor}
        %2 = arith.extui %1 : {tensor} to tensor<6xi32>
        return %2 : tensor<6xi32>""",
    )
    check(module, [x], x ^ [0, 0, 0, 1, 1, 0], rtol=0)


SMALL = np.float32([0.1, 0.5, -0.3, 0.9])
ODD = np.float32([0, 1e-40, -np.inf, np.nan])
UNARY = {
    **{
        name: getattr(np, name)
        for name in ["cbrt", "ceil", "cos", "cosh", "exp2", "floor", "sinh", "tan", "trunc"]
    },
    **{name: getattr(np, f"arc{name[1:]}") for name in ["acos", "asin", "asinh", "atan", "atanh"]},
    "erfc": np.vectorize(math.erfc),
    "roundeven": np.round,
}
TESTS = {
    "isinf": np.isinf,
    "isnan": np.isnan,
    "isfinite": np.isfinite,
    "isnormal": lambda x: np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).tiny),
}


def on_vector(body, result="f32"):
    """A function that applies `body` to a vector, and to each element of a tensor."""
    lines = [
        body.replace("T", kind).replace("#", kind[0]) for kind in ("vector<4xf32>", "tensor<4xf32>")
    ]
    out = f"tensor<4x{result}>"
    return main(
        f"(%xt: tensor<4xf32>) -> ({out}, {out})",
        f"""
        %i = arith.constant 0 : index
        %pad = arith.constant 0.0 : f32
        %xv = vector.transfer_read %xt[%i], %pad : tensor<4xf32>, vector<4xf32>
        {lines[0]}
        {lines[1]}
        %e = tensor.empty() : {out}
        %0 = vector.transfer_write %yv, %e[%i] : vector<4x{result}>, {out}
        return %0, %yt : {out}, {out}""",
    )


@pytest.mark.parametrize("name", [*UNARY, *TESTS])
def test_a_function_of_math(context, name):
    need_operation(context, f"math.{name}")
    module = on_vector(f"%y# = math.{name} %x# : T", "i1" if name in TESTS else "f32")
    for x in (SMALL, ODD) if name in TESTS else (SMALL,):
        right = {**UNARY, **TESTS}[name](x)
        check(module, [x], right, right)


def test_clamping(context):
    need_operation(context, "math.clampf")
    body = """
        %low# = arith.constant dense<0.0> : T
        %high# = arith.constant dense<0.6> : T
        %y# = math.clampf %x# to [%low#, %high#] : T"""
    check(on_vector(body), [SMALL], *[SMALL.clip(0, 0.6)] * 2)


def test_sine_and_cosine_at_once(context):
    need_operation(context, "math.sincos")
    body = "%s#, %c# = math.sincos %x# : T\n%y# = arith.subf %s#, %c# : T"
    check(on_vector(body), [SMALL], *[np.sin(SMALL) - np.cos(SMALL)] * 2)


COMPLEX = {
    **{
        name: getattr(np, name)
        for name in ["conj", "cos", "exp", "expm1", "log", "log1p", "sin", "sqrt", "tan", "tanh"]
    },
    "neg": np.negative,
    "rsqrt": lambda z: 1 / np.sqrt(z),
    "sign": lambda z: z / abs(z),
    "div": lambda z: z / z.conj(),
    "pow": lambda z: z ** z.conj(),
}


def test_the_functions_of_complex():
    z, kind = (floats(5) + 1j * floats(5)).astype(np.complex64), "tensor<5xcomplex<f32>>"
    maps = 'indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]'
    body = "".join(
        f"""
        %{name} = linalg.generic {{{maps}}} outs(%z : {kind}) {{
        ^bb0(%a: complex<f32>):
          %b = complex.conj %a : complex<f32>
          %c = complex.{name} %a{", %b" * (name in ("div", "pow"))} : complex<f32>
          linalg.yield %c : complex<f32>
        }} -> {kind}"""
        for name in COMPLEX
    )
    names, kinds = ", ".join(f"%{name}" for name in COMPLEX), ", ".join([kind] * len(COMPLEX))
    module = main(f"(%z: {kind}) -> ({kinds})", f"{body}\nreturn {names} : {kinds}")
    check(module, [z], *(function(z) for function in COMPLEX.values()), rtol=1e-4)
