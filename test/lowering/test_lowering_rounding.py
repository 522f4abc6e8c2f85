"""Rounding modes, and narrow floats that are rounded only once."""

import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from lowered import main

import mlir_passes as mp
from mlir_passes.ir.dtypes import dtype_of
from support import ir, needs_execution_engine, needs_host, needs_mlir_22

pytestmark = [needs_execution_engine, pytest.mark.usefixtures("context")]

MODES = "downward", "upward", "toward_zero", "to_nearest_away"


def rounded(exact, below, above, mode):
    """Which of its two neighbours a fraction is rounded to."""
    nearer_zero, farther = (below, above) if exact > 0 else (above, below)
    if mode == "to_nearest_away":
        distances = [abs(Fraction(float(each)) - exact) for each in (nearer_zero, farther)]
        return farther if distances[1] <= distances[0] else nearer_zero
    return {"downward": below, "upward": above, "toward_zero": nearer_zero}[mode]


def elementwise(types, lines):
    """`@main` takes arrays of `types`, and returns an array for each result and line."""
    names = "ab"[: len(types)]
    arguments = ", ".join(f"%{n}: tensor<?x{t}>" for n, t in zip(names, types, strict=True))
    kinds = ", ".join(f"tensor<?x{result}>" for result, _ in lines)
    body = "".join(f"%r{n} = {line}\n" for n, (_, line) in enumerate(lines))
    results = ", ".join(f"%r{n}" for n in range(len(lines)))
    return mp.jit(main(f"({arguments}) -> ({kinds})", f"{body} return {results} : {kinds}")).main


@pytest.mark.parametrize("narrow", ["f8E4M3FN", "f8E5M2FNUZ", "f8E5M2"])
def test_directed_truncation_to_each_kind_of_format(narrow):
    every = np.arange(256, dtype=np.uint8).view(dtype_of(narrow)).astype(np.float32)
    every = np.unique(every[np.isfinite(every)])
    steps = np.diff(every)
    x = np.concatenate([every[:-1] + steps * share for share in (0, 0.25, 0.5, 0.75)])
    line = f"arith.truncf %a MODE : tensor<?xf32> to tensor<?x{narrow}>"
    truncate = elementwise(["f32"], [(narrow, line.replace("MODE", mode)) for mode in MODES])
    below, above = every[every.searchsorted(x, "right") - 1], every[every.searchsorted(x)]
    for mode, got in zip(MODES, truncate(x), strict=True):
        cases = zip(map(Fraction, x.tolist()), below, above, strict=True)
        assert got.astype(float).tolist() == [rounded(*each, mode) for each in cases], mode
    down, up, inward, _ = truncate(np.float32([1e9]))
    assert down == inward == every[-1] and not np.isfinite(up)


@needs_host("torch_mlir")
@pytest.mark.parametrize("kind", ["f32", "f64"])
def test_directed_arithmetic(kind):
    dtype, random = dtype_of(kind), np.random.default_rng(0)
    a = (random.standard_normal(60) * 2.0 ** random.integers(-60, 60, 60)).astype(dtype)
    a, b = np.append(a, dtype.type(1)), np.append(a[::-1], np.finfo(dtype).eps / 2)
    functions = {"addf": operator.add, "subf": operator.sub}
    functions |= {"mulf": operator.mul, "divf": operator.truediv}
    pairs = [(name, mode) for name in functions for mode in MODES]
    lines = [(kind, f"arith.{name} %a, %b {mode} : tensor<?x{kind}>") for name, mode in pairs]
    compute = elementwise([kind] * 2, lines)
    for (name, mode), results in zip(pairs, compute(a, b), strict=True):
        for x, y, got in zip(a, b, results, strict=True):
            exact, near = (
                functions[name](Fraction(float(x)), Fraction(float(y))),
                functions[name](x, y),
            )
            error = exact - Fraction(float(near))
            other = np.nextafter(near, dtype.type(np.inf * np.sign(error))) if error else near
            assert got == rounded(exact, *sorted([near, other]), mode), (name, mode, x, y)
    down, up, *_ = compute(a[:1], -a[:1])
    assert np.signbit(down) and not np.signbit(up)


@pytest.mark.parametrize("narrow", ["f16", "bf16"])
def test_functions_of_narrow_floats_are_rounded_once(narrow):
    x = np.geomspace(1e-3, 8, 500).astype(dtype_of(narrow))
    lines = [(narrow, f"math.{name} %a : tensor<?x{narrow}>") for name in ("expm1", "rsqrt")]
    wide = x.astype(float)
    for got, right in zip(
        elementwise([narrow], lines)(x), (np.expm1(wide), wide**-0.5), strict=True
    ):
        np.testing.assert_array_equal(got, right.astype(x.dtype))


@needs_mlir_22
def test_tosa_sums_narrow_floats_in_single_precision():
    row, column, one = "tensor<1x1x4096xf16>", "tensor<1x4096x1xf16>", "tensor<1x1x1xf16>"
    module = main(
        f"(%a: {row}, %b: {column}) -> ({one}, {one})",
        f"""
        %zero = "tosa.const"() <{{values = dense<0.0> : tensor<1xf16>}}> : () -> tensor<1xf16>
        %0 = tosa.matmul %a, %b, %zero, %zero
          : ({row}, {column}, tensor<1xf16>, tensor<1xf16>) -> {one}
        %1 = tosa.reduce_sum %a {{axis = 2 : i32}} : ({row}) -> {one}
        return %0, %1 : {one}, {one}""",
    )
    ones = np.ones((1, 1, 4096), np.float16)
    assert mp.jit(module, opt_level=0).main(ones, ones.reshape(1, -1, 1)) == (4096, 4096)


@needs_host("torch_mlir")
def test_stablehlo_and_torch_sum_narrow_floats_in_single_precision():
    x, row, one = np.ones(1024, ml_dtypes.bfloat16), "tensor<1024xbf16>", "tensor<bf16>"
    reduce = f"""%zero = stablehlo.constant dense<0.0> : {one}
        %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
          : ({row}, {one}) -> {one}
        return %0 : {one}"""
    assert mp.jit(main(f"(%x: {row}) -> {one}", reduce), opt_level=0).main(x) == 1024
    row, one = "!torch.vtensor<[1024],bf16>", "!torch.vtensor<[],bf16>"
    module = ir.Module.parse(f"""func.func @main(%x: {row}) -> ({one}, {row}) {{
        %none = torch.constant.none
        %zero = torch.constant.int 0
        %0 = torch.aten.sum %x, %none : {row}, !torch.none -> {one}
        %1 = torch.aten.cumsum %x, %zero, %none : {row}, !torch.int, !torch.none -> {row}
        return %0, %1 : {one}, {row}
    }}""")
    total, running = mp.jit(module, opt_level=0).main(x)
    assert total == running[-1] == 1024
