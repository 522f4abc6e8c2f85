"""Affine maps and integer sets on terms. A sum or a product that overflows is poison."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from bitwuzla import Kind

from .....execution.interpreted.core.affine_maps import AffineMap
from ...formulas.terms import Term
from ...running.attributes import index_of
from ...running.machine import Machine
from ...running.values import Scalar

_RING = {
    ast.Add: (Kind.BV_ADD, Kind.BV_SADD_OVERFLOW),
    ast.Mult: (Kind.BV_MUL, Kind.BV_SMUL_OVERFLOW),
}


def applied(machine: Machine, map: AffineMap, operands: Sequence[Scalar]) -> list[Scalar]:
    """The results of a map. Those of a set are an `i1` for each constraint."""
    names = [f"d{n}" for n in range(map.dimensions)] + [f"s{n}" for n in range(map.symbols)]
    given = dict(zip(names, operands, strict=True))

    def value(node: ast.expr) -> Scalar:
        match node:
            case ast.Name(name):
                return given[name]
            case ast.Compare(left, [relation]):
                number, poison = (inner := value(left)).number, inner.poison
                holds = number.equals(0) if isinstance(relation, ast.Eq) else ~number.is_negative
                return Scalar(holds.as_bit(), poison)
            case ast.UnaryOp(_, operand) if not isinstance(operand, ast.Constant):
                return _computed(machine, ast.Mult(), value(operand), index_of(machine, -1))
            case ast.BinOp(left, ast.Sub(), right):  # MLIR adds a product with -1.
                return value(ast.BinOp(left, ast.Add(), ast.UnaryOp(ast.USub(), right)))
            case ast.BinOp(left, kind, right):
                return _computed(machine, kind, value(left), value(right))
        return index_of(machine, ast.literal_eval(node))

    return [value(each) for each in map.expressions]


def _computed(machine: Machine, kind: ast.operator, lhs: Scalar, rhs: Scalar) -> Scalar:
    if type(kind) in _RING:
        result, overflows = (lhs.number.apply(each, rhs.number) for each in _RING[type(kind)])
        machine.index_overflow |= machine.guard & overflows
        return Scalar(result, lhs.poison | rhs.poison | overflows)
    divisor: Term = machine.defined(rhs)
    machine.undefined_if(divisor.less(1, signed=True))
    if isinstance(kind, ast.Mod):
        return Scalar(lhs.number.modulo(divisor), lhs.poison)
    divide = Term.floor_quotient if isinstance(kind, ast.FloorDiv) else Term.ceil_quotient
    return Scalar(divide(lhs.number, divisor, signed=True), lhs.poison)
