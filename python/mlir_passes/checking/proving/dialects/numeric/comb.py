"""CIRCT's `comb`, and as much of `hw` as a combinational module needs. Bits are 0 or 1, never X."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from functools import partial

from ...formulas.terms import Term
from ...running.elementwise import Site, elementwise
from .arith import compared, plain


def _folded(function: Callable[[Term, Term], Term], *operands: Term) -> Term:
    return functools.reduce(function, operands)


def _dividing(divide: Callable[..., Term], signed: bool, site: Site, lhs: Term, rhs: Term) -> Term:
    """Hardware gives some number for a division by zero."""
    return site.machine.choices.number(site.name, divide(lhs, rhs, signed=signed), rhs.equals(0))


def _bits(value: Term) -> list[Term]:
    return [value.extract(position, 1) for position in range(value.width)]


for _name in ("add", "sub", "mul", "and_", "or_", "xor"):
    plain(f"comb.{_name.rstrip('_')}", partial(_folded, getattr(operator, _name)))
for _sign, _signed in (("s", True), ("u", False)):
    elementwise(f"comb.div{_sign}")(partial(_dividing, Term.quotient, _signed))
    elementwise(f"comb.mod{_sign}")(partial(_dividing, Term.remainder, _signed))
    plain(f"comb.shr{_sign}", partial(Term.shift_right, signed=_signed))
plain("comb.shl", operator.lshift)
plain("comb.concat", partial(_folded, Term.concat))
plain("comb.parity", lambda value: _folded(operator.xor, *_bits(value)))
plain("comb.reverse", lambda value: _folded(Term.concat, *_bits(value)))
plain("hw.wire", lambda value: value)
plain("hw.bitcast", lambda value: value)


@elementwise("comb.icmp")
def _compare(site: Site, lhs: Term, rhs: Term) -> Term:
    ordered = "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"
    predicates = ("eq", "ne", *ordered, "eq", "ne", "eq", "ne")  # The last four differ only for X.
    return compared(predicates[site.op.attributes["predicate"].value], lhs, rhs)


@elementwise("comb.extract")
def _extract(site: Site, value: Term) -> Term:
    return value.extract(site.op.attributes["lowBit"].value, site.width)


@elementwise("comb.replicate")
def _replicate(site: Site, value: Term) -> Term:
    return _folded(Term.concat, *[value] * (site.width // value.width))


@elementwise("comb.truth_table")
def _look_up(site: Site, *inputs: Term) -> Term:
    table = [bool(getattr(each, "value", each)) for each in site.op.attributes["lookupTable"]]
    row = _folded(Term.concat, *inputs)
    return site.terms.any(row.equals(at) for at, bit in enumerate(table) if bit).as_bit()
