"""Poison and undefined behaviour, as the dialects' documentation defines them."""

import itertools
import math
import operator

import numpy as np
import pytest
from interpreting import function, interpreted, needs_dialects

import mlir_passes as mp
from mlir_passes.execution.interpreted.machine import Machine
from support import ir, needs_mlir_22

pytestmark = needs_dialects("func.func", "arith.addi")


def unsigned(number, width):
    return number % (1 << width)


def poison_in(operation, kind, pairs):
    """For each pair whether the result is poison, which scalars and tensors have to agree on."""
    answers = []
    for each in (kind, f"tensor<?x{kind}>"):
        text = function(f"%a: {each}, %b: {each}", f"%r = {operation} : {each}", each)
        answers.append(Machine(ir.Module.parse(text)))
    scalars = [answers[0].call("f", *pair).results[0].poison is not None for pair in pairs]
    whole = answers[1].call("f", *map(list, zip(*pairs, strict=True))).results[0].poison
    assert whole.tolist() == scalars
    return scalars


@pytest.mark.parametrize("width", [4, 32, 64, 70])
@pytest.mark.parametrize("name", ["addi", "subi", "muli", "shli"])
def test_overflow_flags(context, name, width):
    half = 1 << width - 1
    edges = [-half, -half + 1, -2, -1, 0, 1, 2, width - 1, width, half // 2, half - 1]
    pairs = list(itertools.product(range(-8, 8) if width == 4 else edges, repeat=2))
    exact = getattr(operator, "lshift" if name == "shli" else name[:3])

    def expected(fits):
        return [
            (name == "shli" and unsigned(b, width) >= width) or not fits(a, b) for a, b in pairs
        ]

    assert poison_in(f"arith.{name} %a, %b overflow<nsw>", f"i{width}", pairs) == expected(
        lambda a, b: -half <= exact(a, b) < half
    )
    assert poison_in(f"arith.{name} %a, %b overflow<nuw>", f"i{width}", pairs) == expected(
        lambda a, b: 0 <= exact(unsigned(a, width), unsigned(b, width)) < 2 * half
    )


@needs_mlir_22
def test_exact_and_truncation_flags(context):
    pairs = [(8, 2), (9, 2), (-8, 2), (-7, 1), (1, 8)]
    assert poison_in("arith.divsi %a, %b exact", "i8", pairs) == [False, True, False, False, True]
    assert poison_in("arith.shrsi %a, %b exact", "i8", pairs) == [False, True, False, True, True]
    for flag, fitting, beyond in (("nsw", (-128, 127), (-129, 128)), ("nuw", (0, 255), (-1, 256))):
        body = f"%r = arith.trunci %a overflow<{flag}> : i32 to i8"
        machine = Machine(ir.Module.parse(function("%a: i32", body, "i8")))
        found = [machine.call("f", n).results[0].poison is None for n in fitting + beyond]
        assert found == [True, True, False, False]


def test_fast_math_flags(context):
    pairs = [(1.0, 2.0), (math.nan, 1.0), (math.inf, 1.0), (math.inf, -math.inf), (3e38, 3e38)]
    assert poison_in("arith.addf %a, %b fastmath<nnan>", "f32", pairs) == [0, 1, 0, 1, 0]
    assert poison_in("arith.addf %a, %b fastmath<ninf>", "f32", pairs) == [0, 0, 1, 1, 1]
    assert poison_in("arith.addf %a, %b fastmath<fast>", "f32", pairs) == [0, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("name", "fitting", "beyond"),
    [("fptosi", [-128.9, 127.9], [-129, 128, math.nan]), ("fptoui", [-0.9, 255.9], [-1, 256])],
)
def test_a_float_that_does_not_fit(context, name, fitting, beyond):
    f = interpreted(function("%a: f32", f"%r = arith.{name} %a : f32 to i8", "i8")).f
    assert [f(each) % 256 for each in fitting] == [int(each) % 256 for each in fitting]
    for each in beyond:
        with pytest.raises(mp.UndefinedBehavior, match="which got a number that does not fit i8"):
            f(each)


@pytest.mark.parametrize("name", ["divsi", "divui", "remsi", "remui", "ceildivsi", "floordivsi"])
def test_division(context, name):
    f = interpreted(function("%a: i8, %b: i8", f"%r = arith.{name} %a, %b : i8", "i8")).f
    with pytest.raises(mp.UndefinedBehavior, match=rf"^'arith.{name}' at -:2:6 divides by zero$"):
        f(1, 0)
    if name.endswith("divsi"):
        with pytest.raises(mp.UndefinedBehavior, match="overflows: it divides -128 by -1"):
            f(-128, -1)
    else:
        assert f(-128, -1) == (-128 if name == "remui" else 0)


@needs_dialects("math.ipowi")
def test_a_negative_power_is_a_division(context):
    f = interpreted(function("%a: i8, %b: i8", "%r = math.ipowi %a, %b : i8", "i8")).f
    assert [f(base, -3) for base in (-1, 1, 2)] == [-1, 1, 0]
    with pytest.raises(mp.UndefinedBehavior, match="divides by zero"):
        f(0, -1)


SHIFTED = "%p = arith.shli %a, %b : i32\n"
FROM_THE_SHIFT = "poison from 'arith.shli' at -:2:6, which shifted by 32 bits or more"


def test_poison_that_is_not_chosen_is_harmless(context):
    body = SHIFTED + "%q = arith.addi %p, %a : i32\n%r = arith.select %c, %q, %a : i32"
    f = interpreted(function("%a: i32, %b: i32, %c: i1", body, "i32")).f
    assert (f(3, 40, False), f(3, 1, True)) == (3, 9)
    with pytest.raises(mp.UndefinedBehavior) as caught:
        f(3, 40, True)
    assert str(caught.value) == f"@f at -:1:1 returns, as result 1, {FROM_THE_SHIFT}"


def test_poison_is_tracked_by_the_element(context):
    kind = "tensor<3xi32>"
    body = f"%p = arith.shli %a, %b : {kind}\n%r = arith.select %c, %p, %a : tensor<3xi1>, {kind}"
    f = interpreted(function(f"%a: {kind}, %b: {kind}, %c: tensor<3xi1>", body, kind)).f
    assert f([1, 2, 3], [1, 99, 1], [True, False, False]).tolist() == [2, 2, 3]
    with pytest.raises(mp.UndefinedBehavior, match=r"the first such element is \[1\]"):
        f([1, 2, 3], [1, 99, 1], [True, True, False])


@needs_dialects("scf.if", "memref.load", "cf.br")
@pytest.mark.parametrize(
    ("use", "message"),
    [
        ("%r = arith.divui %a, %p : i32", "'arith.divui' at -:5:6 divides by"),
        ("scf.if %c {}", "'scf.if' at -:5:1 branches on"),
        ("cf.cond_br %c, ^a, ^a\n^a:", "'cf.cond_br' at -:5:1 branches on"),
        ("cf.switch %p : i32, [default: ^a]\n^a:", "'cf.switch' at -:5:1 branches on"),
        ("scf.for %k = %i to %i step %i {}", "'scf.for' at -:5:1 uses"),
        ("memref.alloc(%i) : memref<?xf32>", "'memref.alloc' at -:5:1 uses"),
        ("memref.load %m[%i] : memref<2xi32>", "'memref.load' at -:5:1 uses"),
        ("memref.store %a, %m[%i] : memref<2xi32>", "'memref.store' at -:5:1 uses"),
    ],
)
def test_using_poison(context, use, message):
    casts = "%c = arith.trunci %p : i32 to i1\n%i = arith.index_cast %p : i32 to index\n"
    f = interpreted(function("%a: i32, %b: i32, %m: memref<2xi32>", SHIFTED + casts + use, "")).f
    with pytest.raises(mp.UndefinedBehavior) as caught:
        f(1, 32, np.zeros(2, np.int32))
    assert str(caught.value) == f"{message} {FROM_THE_SHIFT}"


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("to_nearest_even", [2048, -2048, 2052, math.inf, 0]),
        ("to_nearest_away", [2050, -2050, 2052, math.inf, 0]),
        ("downward", [2048, -2050, 2050, 65504, 0]),
        ("upward", [2050, -2048, 2052, math.inf, 2**-24]),
        ("toward_zero", [2048, -2048, 2050, 65504, 0]),
    ],
)
def test_rounding_modes(context, mode, expected):
    body = f"%r = arith.truncf %a {mode} : tensor<5xf32> to tensor<5xf16>"
    f = interpreted(function("%a: tensor<5xf32>", body, "tensor<5xf16>")).f
    assert f([2049, -2049, 2051, 1e6, 1e-9]).tolist() == expected


def test_numbers_are_rounded_once(context):
    def of(name, source, target, number):
        body = f"%r = arith.{name} %a : {source} to {target}"
        return interpreted(function(f"%a: {source}", body, target)).f(number)

    assert of("truncf", "f64", "bf16", 1 + 2**-8 + 2**-40) == 1 + 2**-7
    assert of("sitofp", "i64", "f32", 2**60 + 2**36 + 1) == 2**60 + 2**37
    assert of("sitofp", "i32", "bf16", 2**30 + 2**22 + 1) == 2**30 + 2**23


def test_signed_zeros_and_wide_division(context):
    def of(name, kind, a, b):
        body = f"%r = arith.{name} %a, %b : {kind}"
        return interpreted(function(f"%a: {kind}, %b: {kind}", body, kind)).f(a, b)

    for zeros in ((0.0, -0.0), (-0.0, 0.0)):
        assert repr(of("maximumf", "f32", *zeros)) == "0.0"
        assert repr(of("minimumf", "f32", *zeros)) == "-0.0"
    assert of("floordivsi", "i128", 1, -(2**100)) == -1


def test_a_nan_keeps_its_bits(context):
    body = "%n = arith.constant 0x7F800123 : f32\n%r = arith.bitcast %n : f32 to i32"
    assert interpreted(function("", body, "i32")).f() == 0x7F800123
