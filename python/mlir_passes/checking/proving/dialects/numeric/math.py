"""`math`. What IEEE 754 does not define exactly is an unknown function, the same on both sides."""

from __future__ import annotations

from functools import partial

from ...formulas.floats import Float
from ...formulas.terms import Term
from ...running.elementwise import Site, elementwise
from .arith import plain


def _unknown(name: str, value: Float, *others: Float | Term) -> Float:
    return value.function(name, *others)


_UNKNOWN = (
    "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 fpowi log log10 "
    "log1p log2 powf rsqrt sin sinh tan tanh"
)
for _name in _UNKNOWN.split():
    plain(f"math.{_name}", partial(_unknown, _name))
plain("math.sincos", lambda value: (value.function("sin"), value.function("cos")))

_MODES = {"ceil": "RTP", "floor": "RTN", "round": "RNA", "roundeven": "RNE", "trunc": "RTZ"}
for _name, _mode in _MODES.items():
    plain(f"math.{_name}", partial(Float.integral, mode=_mode))

plain("math.absf", abs, computes=False)
plain("math.absi", lambda value: value.is_negative.select(-value, value))
plain("math.sqrt", Float.sqrt)
plain("math.fma", Float.fma)
plain("math.isnan", lambda value: value.is_nan.as_bit())
plain("math.isinf", lambda value: value.is_infinite.as_bit())
plain("math.isnormal", lambda value: value.is_normal.as_bit())
plain("math.isfinite", lambda value: (~(value.is_nan | value.is_infinite)).as_bit())


@elementwise("math.copysign", computes=False)
def _copy_sign(site: Site, size: Float, sign: Float) -> Float:
    site.machine.choices.reads_payloads |= not sign.is_stored
    is_negative = sign.is_nan.select(sign.payload.is_negative, sign.is_negative)
    return (-abs(size)).where(is_negative, abs(size))


@elementwise("math.clampf")
def _clamp(site: Site, value: Float, low: Float, high: Float) -> Float:
    is_plain = low.at_most(high) & ~value.is_nan
    for bound in (low, high):
        is_plain &= site.poison | ~(value.is_zero & bound.is_zero) | value.term.equals(bound.term)
    clamped = low.where(value.less(low), high.where(high.less(value), value))
    return clamped.where(is_plain, value.function("clampf", low, high))


def _zeros(value: Term, order: range) -> Term:
    """How many bits are zero before the first one, in this order."""
    count = value.like(value.width)
    for number, position in reversed(list(enumerate(order))):
        count = value.bit(position).select(value.like(number), count)
    return count


plain("math.ctlz", lambda value: _zeros(value, range(value.width)[::-1]))
plain("math.cttz", lambda value: _zeros(value, range(value.width)))


@elementwise("math.ctpop")
def _count_ones(site: Site, value: Term) -> Term:
    width = value.width.bit_length()
    bits = [value.extract(at, 1).resize(width, signed=False) for at in range(value.width)]
    return sum(bits[1:], bits[0]).resize(value.width, signed=False)


@elementwise("math.ipowi")
def _power(site: Site, base: Term, exponent: Term) -> Term:
    """With a negative exponent it is a quotient, rounded toward zero."""
    site.machine.undefined_if(base.equals(0) & exponent.is_negative & ~site.poison)
    result, square = base.like(1), base
    for position in range(exponent.width - 1):
        result = exponent.bit(position).select(result * square, result)
        square *= square
    is_unit = base.equals(1) | base.equals(-1)
    inverse = is_unit.select(exponent.bit(0).select(base, 1), 0)
    return exponent.is_negative.select(inverse, result)
