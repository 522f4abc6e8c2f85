"""Arithmetic, casts and intrinsics, most of which `arith` and `math` have under other names."""

from __future__ import annotations

import functools
import operator

import numpy as np

from ...core.elementwise import PoisonIf, each_element, elementwise, select
from ...core.operation import Op, Run, known, operation
from ...core.values import Poison, Poisoned, Value, item
from ...errors import Unsupported
from ...numeric import arith, floats, integers, math
from ...numeric.reductions import reduction

_AS_IN_ARITH = {
    **{name: f"{name}i" for name in ("add", "sub", "mul", "and", "or", "xor", "shl", "trunc")},
    "sdiv": "divsi",
    "udiv": "divui",
    "srem": "remsi",
    "urem": "remui",
    "ashr": "shrsi",
    "lshr": "shrui",
    "sext": "extsi",
    "zext": "extui",
    **{f"f{name}": f"{name}f" for name in ("add", "sub", "mul", "div", "rem", "neg", "cmp")},
    "fpext": "extf",
    "fptrunc": "truncf",
    **{name: name for name in ("sitofp", "uitofp", "fptosi", "fptoui")},
    **{f"intr.{name}": f"{name}f" for name in ("maximum", "minimum", "maxnum", "minnum")},
    **{f"intr.{sign}{name}": f"{name}{sign}i" for sign in "su" for name in ("max", "min")},
}
_AS_IN_MATH = {
    **{name: name for name in (*math.FUNCTIONS, "copysign", "fma", "ctpop")},
    "fabs": "absf",
    "pow": "powf",
    "powi": "fpowi",
    "fmuladd": "fma",
    **dict.fromkeys(("rint", "nearbyint"), "roundeven"),
}

for _name, _like in _AS_IN_ARITH.items():
    operation(f"llvm.{_name}", elementwise=True)(arith.OPERATIONS[_like])
for _name, _like in _AS_IN_MATH.items():
    known[f"llvm.intr.{_name}"] = known[f"math.{_like}"]

operation("llvm.select")(select)
operation("llvm.srem")(integers.division(integers.truncated_remainder, "signed", may_overflow=True))


@operation("llvm.icmp")
def icmp(op: Op) -> Run:
    if not op.operand_types[0].is_opaque:
        return integers.comparison(op, op.get("predicate"))
    test, _ = integers.COMPARISONS[op.get("predicate")]

    def run(a: Value, b: Value) -> Value:
        poison = [each for each in (a, b) if type(each) is Poison]
        return poison[0] if poison else int(test(a.address(op.runtime), b.address(op.runtime)))

    return run


@operation("llvm.bitcast")
def bitcast(op: Op) -> Run:
    if op.type.is_opaque:
        return lambda pointer: pointer
    if op.type.shape != op.operand_types[0].shape:
        raise Unsupported("it changes the number of elements")
    return floats.bitcast(op)


@operation("llvm.freeze")
def freeze(op: Op) -> Run:
    """Of all the values that poison may become, it takes zero."""
    element = op.type.element
    if op.type.is_opaque:
        raise Unsupported(f"it freezes {element}")

    def run(value: Value) -> Value:
        if type(value) is Poisoned:
            return np.where(value.origins == 0, value.data, np.zeros((), element.dtype))
        return element.wrap(0) if type(value) is Poison else value

    return run


@operation("llvm.intr.abs")
def abs_(op: Op) -> Run:
    least = -(1 << op.type.element.width - 1)
    rule = PoisonIf("got the least integer", lambda a: a == least)
    return elementwise(op, abs, poison=[rule] * op.get("is_int_min_poison"))


@operation("llvm.intr.ctlz", "llvm.intr.cttz")
def count_zeros(op: Op) -> Run:
    count = math.leading_zeros if op.name.endswith("ctlz") else math.trailing_zeros
    rules = [PoisonIf("got zero", lambda a: a == 0)] * op.get("is_zero_poison")
    return elementwise(op, count(op.type.element.width), "unsigned", rules)


@operation(*(f"llvm.intr.{s}{n}.with.overflow" for s in "su" for n in ("add", "sub", "mul")))
def with_overflow(op: Op) -> Run:
    if op.operand_types[0].kind != "scalar":
        raise Unsupported("it takes vectors")
    name, element = op.name.split(".")[2], op.operand_types[0].element
    formula, modulus = getattr(operator, name[1:]), 1 << element.width
    low = -modulus // 2 if name[0] == "s" else 0

    def run(a: Value, b: Value) -> Value:
        if type(a) is Poison or type(b) is Poison:
            return a if type(a) is Poison else b
        exact = formula((a - low) % modulus + low, (b - low) % modulus + low)
        return element.wrap(exact), int(not low <= exact < low + modulus)

    return run


@operation(*(f"llvm.intr.{sign}{name}.sat" for sign in "su" for name in ("add", "sub")))
def saturating(op: Op) -> Run:
    name, modulus = op.name.split(".")[2], 1 << op.type.element.width
    formula, low = getattr(operator, name[1:]), -modulus // 2 if name[0] == "s" else 0
    clamped = each_element(lambda a, b: min(max(formula(a, b), low), low + modulus - 1))
    return elementwise(op, clamped, "signed" if low else "unsigned")


@operation("llvm.intr.fshl", "llvm.intr.fshr")
def funnel_shift(op: Op) -> Run:
    width, is_left = op.type.element.width, op.name.endswith("l")

    def shifted(high: int, low: int, amount: int) -> int:
        return (high << width | low) >> (width - amount % width if is_left else amount % width)

    return elementwise(op, each_element(shifted), "unsigned")


@operation("llvm.intr.bswap", "llvm.intr.bitreverse")
def reverse(op: Op) -> Run:
    width, unit = op.type.element.width, 8 if op.name.endswith("bswap") else 1

    def reversed_(bits: int) -> int:
        starts = range(0, width, unit)
        return sum((bits >> n) % (1 << unit) << width - unit - n for n in starts)

    return elementwise(op, each_element(reversed_), "unsigned")


@operation("llvm.intr.expect", "llvm.addrspacecast")
def first_operand(op: Op) -> Run:
    return lambda value, *others: value


_REDUCTIONS = {
    **{name: f"{name}i" for name in ("add", "mul", "and", "or", "xor")},
    **{f"{sign}{name}": f"{name}{sign}" for sign in "su" for name in ("max", "min")},
    "fadd": "addf",
    "fmul": "mulf",
    "fmax": "maxnumf",
    "fmin": "minnumf",
    "fmaximum": "maximumf",
    "fminimum": "minimumf",
}


@operation(*(f"llvm.intr.vector.reduce.{name}" for name in _REDUCTIONS))
def reduce(op: Op) -> Run:
    element = op.type.element
    combine, _ = reduction(_REDUCTIONS[op.name.rpartition(".")[2]], element)

    def run(*operands: Value) -> Value:
        *start, vector = operands
        lanes = (item(vector, (n,), element) for n in range(vector.shape[0]))
        return functools.reduce(combine, lanes, *start)

    return run
