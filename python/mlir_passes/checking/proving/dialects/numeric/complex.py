"""`complex`. A product is the textbook's; a quotient and the like are unknown functions."""

from __future__ import annotations

from functools import partial
from typing import Any

from ...formulas.floats import Float
from ...formulas.terms import Term
from ...running.attributes import constant_of
from ...running.elementwise import Site, elementwise
from ...running.machine import Machine, operation
from ...running.values import Complex, Scalar, floats_of
from .arith import plain


@operation("complex.constant")
def _constant(machine: Machine, op: Any) -> Scalar:
    real, imaginary = (constant_of(machine, part, part.type) for part in op.attributes["value"])
    return Scalar(Complex(real.number, imaginary.number), machine.terms.false)


def _part(name: str, first: Complex, *others: Any) -> Float:
    rest = [part for each in others for part in floats_of(each) or [each]]
    return first.real.function(f"complex.{name}", first.imaginary, *rest)


def _unknown(name: str, *operands: Any) -> Complex:
    return Complex(_part(f"{name}.re", *operands), _part(f"{name}.im", *operands))


@elementwise("complex.mul")
def _product(site: Site, lhs: Complex, rhs: Complex) -> Complex:
    site.machine.choices.approximates = True  # Nothing says what it makes of infinities.
    return Complex(
        lhs.real * rhs.real - lhs.imaginary * rhs.imaginary,
        lhs.imaginary * rhs.real + lhs.real * rhs.imaginary,
    )


def _equal(lhs: Complex, rhs: Complex) -> Term:
    return lhs.real.equals(rhs.real) & lhs.imaginary.equals(rhs.imaginary)


for _name in "atan2 cos div exp expm1 log log1p pow powi rsqrt sign sin sqrt tan tanh".split():  # noqa: SIM905
    plain(f"complex.{_name}", partial(_unknown, _name))
plain("complex.abs", partial(_part, "abs"))
plain("complex.angle", lambda z: z.imaginary.function("atan2", z.real))
plain("complex.create", Complex, computes=False)
plain("complex.re", lambda z: z.real, computes=False)
plain("complex.im", lambda z: z.imaginary, computes=False)
plain("complex.neg", lambda z: Complex(-z.real, -z.imaginary), computes=False)
plain("complex.conj", lambda z: Complex(z.real, -z.imaginary), computes=False)
plain("complex.add", lambda z, w: Complex(z.real + w.real, z.imaginary + w.imaginary))
plain("complex.sub", lambda z, w: Complex(z.real - w.real, z.imaginary - w.imaginary))
plain("complex.eq", lambda z, w: _equal(z, w).as_bit())
plain("complex.neq", lambda z, w: (~_equal(z, w)).as_bit())
