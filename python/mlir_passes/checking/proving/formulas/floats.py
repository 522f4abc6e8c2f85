"""IEEE floats in the solver's terms."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from bitwuzla import Kind, RoundingMode

from .terms import Term, Terms, Unsupported


class Format(NamedTuple):
    """One of the solver's formats, less some bits at the end of its significand."""

    exponent: int
    significand: int
    """With the bit that is not stored."""
    dropped: int = 0

    @property
    def width(self) -> int:
        """The bits that are stored."""
        return self.exponent + self.significand - self.dropped

    @property
    def fraction(self) -> int:
        """The bits of the significand that are stored."""
        return self.significand - self.dropped - 1

    @property
    def quiet_nan(self) -> int:
        """The bits of the usual NaN."""
        return ((2 << self.exponent) - 1) << (self.fraction - 1)


FORMATS = {
    "f16": Format(5, 11),
    "f32": Format(8, 24),
    "f64": Format(11, 53),
    "f128": Format(15, 113),
    "bf16": Format(8, 24, dropped=16),
    "f8E5M2": Format(5, 11, dropped=8),
}


@dataclass(frozen=True, slots=True, eq=False)
class Float:
    """A float. The solver has only one NaN, so the sign and payload are kept beside it."""

    format: Format
    term: Term
    payload: Term
    """Its bits if it is a NaN, of which only the sign and the fraction count."""
    is_stored: bool = False
    """Whether `payload` is its bits whatever it is, as for an argument."""

    @staticmethod
    def from_bits(bits: Term, format: Format) -> Float:
        """The float that these bits stand for."""
        return Float(format, _decoded(bits, format), bits, is_stored=True)

    @staticmethod
    def number(terms: Terms, value: float, format: Format) -> Float:
        """The nearest to a Python float."""
        bits = int.from_bytes(struct.pack(">d", value))
        return Float.from_bits(terms.constant(bits), FORMATS["f64"]).convert(format)

    @staticmethod
    def from_integer(value: Term, format: Format, *, signed: bool) -> Float:
        """The nearest to an integer."""
        kind = Kind.FP_TO_FP_FROM_SBV if signed else Kind.FP_TO_FP_FROM_UBV
        terms = value.terms
        term = _rounded(
            terms, format, lambda mode: terms.make(kind, mode, value, indices=format[:2])
        )
        return Float(format, term, terms.constant(format.quiet_nan, format.width))

    def like(self, value: float) -> Float:
        """A constant of this format."""
        return Float.number(self.term.terms, value, self.format)

    def bits(self) -> Term:
        """How it is stored."""
        if self.is_stored:
            return self.payload
        format = self.format
        ones = ((1 << format.exponent) - 1) << format.fraction
        is_infinite = self.payload.extract(0, format.fraction).equals(0)
        nan = is_infinite.select(self.payload | format.quiet_nan, self.payload | ones)
        number = _encoded(self.term, format).extract(format.dropped, format.width)
        return self.is_nan.select(nan, number)

    @property
    def is_nan(self) -> Term:
        """Whether it is a NaN."""
        return self.term.apply(Kind.FP_IS_NAN)

    @property
    def is_infinite(self) -> Term:
        """Whether it is one of the infinities."""
        return self.term.apply(Kind.FP_IS_INF)

    @property
    def is_zero(self) -> Term:
        """Whether it is 0 or -0."""
        return self.term.apply(Kind.FP_IS_ZERO)

    @property
    def is_normal(self) -> Term:
        """Whether it is finite, and neither zero nor subnormal."""
        return self.term.apply(Kind.FP_IS_NORMAL)

    @property
    def is_negative(self) -> Term:
        """Whether it is -0 or less. No NaN is."""
        return self.term.apply(Kind.FP_IS_NEG)

    def equals(self, other: Float) -> Term:
        """IEEE's `==`."""
        return self.term.apply(Kind.FP_EQUAL, other.term)

    def less(self, other: Float) -> Term:
        """IEEE's `<`."""
        return self.term.apply(Kind.FP_LT, other.term)

    def at_most(self, other: Float) -> Term:
        """IEEE's `<=`."""
        return self.term.apply(Kind.FP_LEQ, other.term)

    def where(self, condition: Term, otherwise: Float) -> Float:
        """This one if the condition holds, and else the other."""
        return Float(
            self.format,
            condition.select(self.term, otherwise.term),
            condition.select(self.payload, otherwise.payload),
            self.is_stored and otherwise.is_stored,
        )

    def __neg__(self) -> Float:
        payload = self.payload ^ (1 << self.format.width - 1)
        return Float(self.format, self.term.apply(Kind.FP_NEG), payload, self.is_stored)

    def __abs__(self) -> Float:
        payload = self.payload & ((1 << self.format.width - 1) - 1)
        return Float(self.format, self.term.apply(Kind.FP_ABS), payload, self.is_stored)

    def __add__(self, other: Float) -> Float:
        return self._computed(Kind.FP_ADD, other)

    def __sub__(self, other: Float) -> Float:
        return self._computed(Kind.FP_SUB, other)

    def __mul__(self, other: Float) -> Float:
        return self._computed(Kind.FP_MUL, other)

    def __truediv__(self, other: Float) -> Float:
        return self._computed(Kind.FP_DIV, other)

    def sqrt(self) -> Float:
        """The square root."""
        return self._computed(Kind.FP_SQRT)

    def fma(self, factor: Float, addend: Float) -> Float:
        """`self * factor + addend`, rounded once."""
        return self._computed(Kind.FP_FMA, factor, addend)

    def _computed(self, kind: object, *others: Float) -> Float:
        terms = self.term.terms
        operands = [each.term for each in (self, *others)]
        term = _rounded(terms, self.format, lambda mode: terms.make(kind, mode, *operands))
        payload = self.is_nan.select(self.payload, others[0].payload) if others else self.payload
        return Float(self.format, term, payload)

    def integral(self, mode: str) -> Float:
        """Rounded to a whole number, in a mode that SMT-LIB names."""
        term = _mode(self.term.terms, mode).apply(Kind.FP_RTI, self.term)
        return Float(self.format, term, self.payload)

    def convert(self, format: Format, mode: str = "RNE") -> Float:
        """In another format."""
        terms = self.term.terms

        def converted(mode: Term) -> Term:
            return terms.make(Kind.FP_TO_FP_FROM_FP, mode, self.term, indices=format[:2])

        if mode == "RNE":
            term = _rounded(terms, format, converted)
        elif format.dropped:
            raise Unsupported("rounds to a narrow format in another mode than to nearest")
        else:
            term = converted(_mode(terms, mode))
        return Float(format, term, terms.constant(format.quiet_nan, format.width))

    def to_integer(self, width: int, *, signed: bool) -> tuple[Term, Term]:
        """Rounded toward zero, and whether that fits."""
        terms = self.term.terms
        whole = self.integral("RTZ")
        limit = self.like(2.0 ** (width - signed) if width < 1024 else math.inf)
        least = -limit if signed else self.like(0)
        fits = least.at_most(whole) & whole.less(limit) & ~self.is_infinite
        kind = Kind.FP_TO_SBV if signed else Kind.FP_TO_UBV
        return terms.make(kind, _mode(terms, "RTZ"), self.term, indices=[width]), fits

    def function(self, name: str, *others: Float | Term) -> Float:
        """What an unknown function of this one and others gives."""
        self.term.terms.unknown_functions[name.removesuffix(".re").removesuffix(".im")] = None
        operands = [each.term if isinstance(each, Float) else each for each in (self, *others)]
        bits = self.term.terms.function((name, self.format), self.format.width, *operands)
        return Float(self.format, _decoded(bits, self.format), self.payload)


def _mode(terms: Terms, name: str) -> Term:
    return terms.wrap(terms.manager.mk_rm_value(RoundingMode[name]))


def _decoded(bits: Term, format: Format) -> Term:
    if format.dropped:
        bits = bits.concat(bits.terms.constant(0, format.dropped))
    return bits.terms.make(Kind.FP_TO_FP_FROM_BV, bits, indices=format[:2])


def _encoded(term: Term, format: Format) -> Term:
    """The bits of what is no NaN, the dropped ones too. SMT-LIB has only the inverse of this."""
    terms, whole = term.terms, Format(*format[:2])
    if term.node.is_value():
        return terms.constant(int("".join(term.node.value(2)), 2), whole.width)
    bits = terms.function("bits", whole.width, term)
    terms.axioms[bits.node] = _decoded(bits, whole).equals(term)
    return bits


def _rounded(terms: Terms, format: Format, compute: Callable[[Term], Term]) -> Term:
    """What `compute` gives in the solver's format, rounded once, to the nearest of `format`."""
    if not format.dropped:
        return compute(_mode(terms, "RNE"))
    # Rounding to odd first makes the second rounding the only one that shows.
    truncated = compute(_mode(terms, "RTZ"))
    is_exact = compute(_mode(terms, "RTP")).apply(Kind.FP_EQUAL, compute(_mode(terms, "RTN")))
    bits = _encoded(truncated, format)
    bits = is_exact.select(bits, bits | 1)
    is_odd = bits.extract(format.dropped, 1).resize(bits.width, signed=False)
    nearest = (bits + is_odd + ((1 << format.dropped - 1) - 1)).extract(
        format.dropped, format.width
    )
    return truncated.apply(Kind.FP_IS_NAN).select(truncated, _decoded(nearest, format))
