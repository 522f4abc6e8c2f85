"""The float operations and casts that `arith`, `math` and `llvm` have in common."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from ....ir.dtypes import limits_of
from ..core.elementwise import Formula, PoisonIf, Reading, each_element, elementwise, where
from ..core.operation import Op, Run
from ..core.types import Array, Element, element_named
from ..core.values import Value
from ..errors import Unsupported

Translate = Callable[[Op], Run]

ROUNDING_MODES = "to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"


def wide(number: Any) -> Any:
    """As `f64`, which holds every narrower float exactly."""
    return number.astype(np.float64)


def float_operation(op: Op, formula: Formula, result: int = 0) -> Run:
    """`elementwise`, with the poison of the flags `nnan` and `ninf`."""
    target = op.result_types[result].element
    are_floats = [not type.element.is_integer for type in op.operand_types]

    def meets(kind: Formula) -> Formula:
        def test(*operands: Any) -> Any:
            found: Any = False
            if not target.is_integer:
                found = kind(target.cast(np.asarray(formula(*operands))))
            for operand, is_float in zip(operands, are_floats, strict=True):
                found = found | kind(operand) if is_float else found
            return found

        return test

    rules = [
        PoisonIf(f"met {what} in spite of {flag}", meets(kind))
        for flag, what, kind in (("nnan", "a NaN", np.isnan), ("ninf", "an infinity", np.isinf))
        if flag in op.flags
    ]
    return elementwise(op, formula, poison=rules, result=result)


def floating(formula: Formula) -> Translate:
    """An operation by a formula of its operands as they are."""
    return lambda op: float_operation(op, formula)


def rounded(number: Fraction, target: Element, mode: str = "to_nearest_even") -> float:
    """A number that is not zero, rounded once to a float type."""
    facts = limits_of(target.dtype)
    size, is_negative = abs(number), number < 0
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, facts.minexp) - facts.nmant)
    units, rest = divmod(size, unit)
    is_inward = mode in ("toward_zero", "upward" if is_negative else "downward")
    if mode == "to_nearest_even":
        units = round(size / unit)
    elif mode == "to_nearest_away":
        units += 2 * rest >= unit
    elif not is_inward:
        units += rest > 0
    largest = float(facts.max)
    result = float(units * unit) if units * unit <= largest else largest if is_inward else np.inf
    return -result if is_negative else result


def rounding(formula: Formula) -> Translate:
    """An operation that may have a rounding mode. `formula` also works on fractions."""

    def translate(op: Op) -> Run:
        mode, target = ROUNDING_MODES[op.get("roundingmode", 0)], op.type.element
        if mode == "to_nearest_even":
            return float_operation(op, formula)

        def directed(*operands: Any) -> Any:
            nearest = formula(*map(np.float64, operands))
            if not np.isfinite(operands).all() or (formula is operator.truediv and not operands[1]):
                return nearest
            if number := formula(*map(Fraction, operands)):
                return rounded(number, target, mode)
            if mode == "downward" and formula in (operator.add, operator.sub):
                return -formula(*(-np.float64(each) for each in operands))
            return nearest

        apply = each_element(directed)
        return float_operation(op, lambda *all: np.float64(apply(*map(wide, all))))

    return translate


def fused_multiply_add(a: Any, b: Any, c: Any) -> Any:
    """An `f64` that gives `a * b + c`, rounded only once, when it is rounded to their type."""
    if a.dtype == np.float64:
        return np.float64(each_element(_fused_f64)(a, b, c))
    product, addend = wide(a) * wide(b), wide(c)  # Both are exact.
    total = product + addend
    part = total - product
    error = (product - (total - part)) + (addend - part)
    # An inexact sum gets an odd last bit, so that it does not pass for a tie.
    needs_bit = np.isfinite(total) & (error != 0) & (total.view(np.uint64) & 1 == 0)
    return where(needs_bit, np.nextafter(total, np.copysign(np.inf, error)), total)


def _fused_f64(a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    (p, q), (r, s), (t, u) = a.as_integer_ratio(), b.as_integer_ratio(), c.as_integer_ratio()
    if not (numerator := p * r * u + t * q * s):
        return a * b + c
    try:
        return numerator / (q * s * u)  # Python rounds a quotient of integers only once.
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def maximum(a: Any, b: Any) -> Any:
    """NaN if either is, and 0.0 counts as greater than -0.0."""
    return where((a > b) | (a != a) | ((a == b) & np.signbit(b)), a, b)


def minimum(a: Any, b: Any) -> Any:
    return where((a < b) | (a != a) | ((a == b) & np.signbit(a)), a, b)


def maximum_number(a: Any, b: Any) -> Any:
    """The other one if either is NaN."""
    return where((a > b) | (b != b) | ((a == b) & np.signbit(b)), a, b)


def minimum_number(a: Any, b: Any) -> Any:
    return where((a < b) | (b != b) | ((a == b) & np.signbit(a)), a, b)


COMPARISONS: list[Formula] = [
    lambda a, b: (a < b) & (a > b),
    operator.eq,
    operator.gt,
    operator.ge,
    operator.lt,
    operator.le,
    lambda a, b: (a < b) | (a > b),
    lambda a, b: (a == a) & (b == b),
    lambda a, b: ~((a < b) | (a > b)),
    lambda a, b: ~(a <= b),
    lambda a, b: ~(a < b),
    lambda a, b: ~(a >= b),
    lambda a, b: ~(a > b),
    operator.ne,
    lambda a, b: (a != a) | (b != b),
    lambda a, b: ~((a < b) & (a > b)),
]
"""By the number of a `cmpf` predicate, from `false` and `oeq` to `uno` and `true`."""


def from_integer(reading: Reading) -> Translate:
    def translate(op: Op) -> Run:
        target = op.type.element
        one_by_one = each_element(lambda n: rounded(Fraction(n), target) if n else 0.0)

        def formula(number: Any) -> Any:
            largest = (
                np.abs(number).max(initial=0) if isinstance(number, np.ndarray) else abs(number)
            )
            return np.float64(number if largest <= 1 << 53 else one_by_one(number))

        negative = PoisonIf("got a negative number in spite of nneg", lambda a: a < 0)
        return elementwise(op, formula, reading, [negative] * ("nonNeg" in op.flags))

    return translate


def to_integer(reading: Reading) -> Translate:
    def translate(op: Op) -> Run:
        element = op.type.element
        end = 2.0 ** min(element.width - (reading == "signed"), 1023)

        def misfit(number: Any) -> Any:
            whole = np.trunc(wide(number))
            return ~((whole >= (-end if reading == "signed" else 0)) & (whole < end))

        def formula(number: Any) -> Any:
            if not isinstance(number, np.ndarray):
                return int(wide(number))
            fitting = np.where(misfit(number), 0, wide(number))
            return fitting.astype(np.int64) if end <= 2.0**63 else each_element(int)(fitting)

        rule = PoisonIf(f"got a number that does not fit {element}", misfit)
        return elementwise(op, formula, poison=[rule])

    return translate


def reinterpreted(array: Array, source: Element, target: Element) -> Array:
    """The elements of another type of the same width that have these bits."""
    if source.is_integer and target.is_integer:
        return target.cast(array)
    if source.is_integer:
        bits = element_named(f"ui{source.width}").cast(array)
        return bits.astype(f"u{target.dtype.itemsize}").view(target.dtype)
    if target.is_integer:
        return target.cast(array.view(f"u{source.dtype.itemsize}"))
    return array.view(target.dtype)


def bitcast(op: Op) -> Run:
    source, target = op.operand_types[0].element, op.type.element
    if op.type.kind == "memref" or source.width != target.width or source.width > 64:
        raise Unsupported(f"it cannot see {op.operand_types[0].text} as {op.type.text}")

    def formula(value: Value) -> Value:
        if isinstance(value, np.ndarray):
            return reinterpreted(value, source, target)
        return reinterpreted(np.array([value]), source, target)[0]

    return elementwise(op, formula, "stored")
