"""`arith` and `ub`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from bitwuzla import Kind

from .....ir.attributes import attribute
from ...formulas.floats import Float
from ...formulas.terms import Term
from ...running.attributes import constant_of
from ...running.elementwise import Site, elementwise, mapped
from ...running.machine import Machine, operation
from ...running.memory import MemRef
from ...running.values import Number, Scalar, element_of, filled, merged, shape_of


@operation("arith.constant", "index.constant", "index.bool.constant", "hw.constant")
def _constant(machine: Machine, op: Any) -> Any:
    return constant_of(machine, op.attributes["value"], op.results[0].type)


@operation("ub.poison")
def _poison(machine: Machine, op: Any) -> Any:
    type = op.results[0].type
    return filled(shape_of(type), element_of(type).poison(machine.terms))


@operation("arith.select", "comb.mux")
def _select(machine: Machine, op: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    def select(condition: Scalar, then: Scalar, otherwise: Scalar) -> list[Scalar]:
        result = merged(condition.number.equals(1), then, otherwise)
        return [Scalar(result.number, result.poison | condition.poison)]

    if isinstance(then, MemRef):
        machine.give_up_if(condition.poison, "'arith.select' may give a memref that is poison")
        return merged(condition.number.equals(1), then, otherwise)
    return mapped(select, 1, [condition, then, otherwise])


def _wrapping(kind: Any, signed: Any, unsigned: Any, site: Site, lhs: Term, rhs: Term) -> Term:
    if "nsw" in site.flags:
        site.poison_if(lhs.apply(signed, rhs))
    if "nuw" in site.flags:
        site.poison_if(lhs.apply(unsigned, rhs))
    return lhs.apply(kind, rhs)


for _name in ("add", "sub", "mul"):
    _kinds = (
        Kind[each.format(_name.upper())] for each in ("BV_{}", "BV_S{}_OVERFLOW", "BV_U{}_OVERFLOW")
    )
    elementwise(f"arith.{_name}i")(partial(_wrapping, *_kinds))


def plain(name: str, function: Callable[..., Any], *, computes: bool = True) -> None:
    """Gives a meaning to an operation that is a function of its operands and nothing else."""
    elementwise(name, computes=computes)(lambda site, *operands: function(*operands))


plain("arith.andi", operator.and_)
plain("arith.ori", operator.or_)
plain("arith.xori", operator.xor)


def _dividing(divide: Any, signed: bool, site: Site, lhs: Term, rhs: Term) -> Term:
    """A poison divisor could be zero, and a poison dividend the least integer."""
    dividend, divisor = site.operands
    site.machine.undefined_if(rhs.equals(0) | divisor.poison)
    if signed and divide is not Term.remainder:
        is_least = lhs.equals(1 << lhs.width - 1) | dividend.poison
        site.machine.undefined_if(is_least & rhs.equals(-1))
    if "isExact" in site.flags:
        site.poison_if(~lhs.remainder(rhs, signed=signed).equals(0))
    result: Term = divide(lhs, rhs, signed=signed)
    return result


@elementwise("arith.shli")
def _shift_left(site: Site, value: Term, amount: Term) -> Term:
    site.poison_if(~amount.less(value.width, signed=False))
    result = value << amount
    for flag in sorted(site.flags & {"nsw", "nuw"}):
        site.poison_if(~result.shift_right(amount, signed=flag == "nsw").equals(value))
    return result


def _shift_right(signed: bool, site: Site, value: Term, amount: Term) -> Term:
    site.poison_if(~amount.less(value.width, signed=False))
    result = value.shift_right(amount, signed=signed)
    if "isExact" in site.flags:
        site.poison_if(~(result << amount).equals(value))
    return result


def _multiply_extended(signed: bool, site: Site, lhs: Term, rhs: Term) -> tuple[Term, Term]:
    width = lhs.width
    product = lhs.resize(2 * width, signed=signed) * rhs.resize(2 * width, signed=signed)
    return lhs * rhs, product.extract(width, width)


def _resize(signed: bool, site: Site, value: Term) -> Term:
    if "nonNeg" in site.flags:
        site.poison_if(value.is_negative)
    return value.resize(site.width, signed=signed)


def _to_float(signed: bool, site: Site, value: Term) -> Float:
    if "nonNeg" in site.flags:
        site.poison_if(value.is_negative)
    return Float.from_integer(value, site.format, signed=signed)


def _to_integer(signed: bool, site: Site, value: Float) -> Term:
    result, fits = value.to_integer(site.width, signed=signed)
    site.poison_if(~fits)
    return result


for _sign, _signed in (("s", True), ("u", False)):
    elementwise(f"arith.div{_sign}i")(partial(_dividing, Term.quotient, _signed))
    elementwise(f"arith.ceildiv{_sign}i")(partial(_dividing, Term.ceil_quotient, _signed))
    elementwise(f"arith.rem{_sign}i")(partial(_dividing, Term.remainder, _signed))
    elementwise(f"arith.shr{_sign}i")(partial(_shift_right, _signed))
    elementwise(f"arith.mul{_sign}i_extended")(partial(_multiply_extended, _signed))
    elementwise(f"arith.ext{_sign}i")(partial(_resize, _signed))
    elementwise(f"arith.{_sign}itofp", computes=False)(partial(_to_float, _signed))
    elementwise(f"arith.fpto{_sign}i")(partial(_to_integer, _signed))
    plain(f"arith.max{_sign}i", partial(Term.maximum, signed=_signed))
    plain(f"arith.min{_sign}i", partial(Term.minimum, signed=_signed))
elementwise("arith.floordivsi")(partial(_dividing, Term.floor_quotient, True))
elementwise("arith.index_cast")(partial(_resize, True))
elementwise("arith.index_castui")(partial(_resize, False))


@elementwise("arith.addui_extended")
def _add_extended(site: Site, lhs: Term, rhs: Term) -> tuple[Term, Term]:
    return lhs + rhs, lhs.apply(Kind.BV_UADD_OVERFLOW, rhs).as_bit()


@elementwise("arith.trunci")
def _truncate(site: Site, value: Term) -> Term:
    result = value.extract(0, site.width)
    for flag in sorted(site.flags & {"nsw", "nuw"}):
        site.poison_if(~result.resize(value.width, signed=flag == "nsw").equals(value))
    return result


def compared(predicate: str, lhs: Term, rhs: Term) -> Term:
    """The `i1` of a comparison of integers, such as `"sle"`."""
    if predicate in ("eq", "ne"):
        return (lhs.equals(rhs) if predicate == "eq" else ~lhs.equals(rhs)).as_bit()
    return lhs.apply(Kind[f"BV_{predicate.upper()}"], rhs).as_bit()


@elementwise("arith.cmpi")
def _compare_integers(site: Site, lhs: Term, rhs: Term) -> Term:
    predicates = "eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"
    return compared(predicates[site.op.attributes["predicate"].value], lhs, rhs)


@elementwise("arith.cmpf")
def _compare_floats(site: Site, lhs: Float, rhs: Float) -> Term:
    unordered = lhs.is_nan | rhs.is_nan
    ordered = [
        site.terms.false,
        lhs.equals(rhs),
        rhs.less(lhs),
        rhs.at_most(lhs),
        lhs.less(rhs),
        lhs.at_most(rhs),
        ~lhs.equals(rhs) & ~unordered,
        ~unordered,
    ]
    # In MLIR's order: false, six ordered ones, `ord`, the same six unordered, `uno` and true.
    outcomes = [*ordered, *(each | unordered for each in ordered[1:7]), unordered, site.terms.true]
    outcome: Term = outcomes[site.op.attributes["predicate"].value]
    return outcome.as_bit()


@elementwise("arith.bitcast", "complex.bitcast", "tensor.bitcast", computes=False)
def _bitcast(site: Site, value: Number) -> Number:
    return element_of(site.op.results[0].type).from_bits(site.bits(value))


@elementwise("arith.extf", "arith.truncf")
def _convert(site: Site, value: Float) -> Float:
    mode = attribute(site.op, "roundingmode")
    return value.convert(
        site.format, ("RNE", "RTN", "RTP", "RTZ", "RNA")[0 if mode is None else mode.value]
    )


def _extremum(is_maximum: bool, keeps_nan: bool, site: Site, lhs: Float, rhs: Float) -> Float:
    low, high = (rhs, lhs) if is_maximum else (lhs, rhs)
    opposite_zeros = lhs.is_zero & rhs.is_zero & (lhs.is_negative ^ rhs.is_negative)
    takes_lhs = low.less(high) | (opposite_zeros & low.is_negative)
    result = lhs.where(takes_lhs | (lhs.is_nan if keeps_nan else rhs.is_nan), rhs)
    return result if keeps_nan else site.machine.choices.sign(site.name, result, opposite_zeros)


elementwise("arith.maximumf")(partial(_extremum, True, True))
elementwise("arith.minimumf")(partial(_extremum, False, True))
elementwise("arith.maxnumf")(partial(_extremum, True, False))
elementwise("arith.minnumf")(partial(_extremum, False, False))
plain("arith.negf", operator.neg, computes=False)
plain("arith.addf", operator.add)
plain("arith.subf", operator.sub)
plain("arith.mulf", operator.mul)
plain("arith.divf", operator.truediv)


@elementwise("arith.remf")
def _remainder(site: Site, lhs: Float, rhs: Float) -> Float:
    """An unknown function unless both are constants, since the exact one is too large to solve."""
    if not (lhs.term.node.is_value() and rhs.term.node.is_value()):
        return lhs.function("remf", rhs)
    nearest = Float(lhs.format, abs(lhs).term.apply(Kind.FP_REM, abs(rhs).term), lhs.payload)
    size = abs((nearest + abs(rhs)).where(nearest.less(lhs.like(0)), nearest))
    return (-size).where(lhs.is_negative, size)
