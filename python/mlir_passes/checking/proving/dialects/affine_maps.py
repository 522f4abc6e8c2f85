"""Affine maps and integer sets on terms.

MLIR simplifies them as if integers had no bounds. So a result is poison if it does not fit an
`index`, or if what is divided does not.
"""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Sequence
from typing import NamedTuple

from ....execution.interpreted.core.affine_maps import AffineMap
from ..formulas.terms import Term
from ..running.attributes import index_of
from ..running.machine import Machine
from ..running.values import Scalar

_WORDS = {"floordiv": "//", "mod": "%", "ceildiv": "@"}
_RING = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


class _Integer(NamedTuple):
    wrapped: Term
    exact: Term
    """With as many bits as it needs."""
    poison: Term

    @staticmethod
    def of(value: Scalar) -> _Integer:
        exact = value.number
        if exact.known is not None:
            exact = exact.resize(exact.signed.bit_length() + 1, signed=True)
        return _Integer(value.number, exact, value.poison)

    def scalar(self) -> Scalar:
        width = max(64, self.exact.width)
        narrow = self.exact.resize(64, signed=True)
        fits = narrow.resize(width, signed=True).equals(self.exact.resize(width, signed=True))
        return Scalar(self.wrapped, self.poison | ~fits)


@functools.lru_cache(4096)
def _parsed(text: str) -> ast.expr:
    return ast.parse(" ".join(_WORDS.get(word, word) for word in text.split()), mode="eval").body


def applied(machine: Machine, map: AffineMap, operands: Sequence[Scalar]) -> list[Scalar]:
    """The results of a map. Those of a set are an `i1` for each constraint."""
    names = [f"d{n}" for n in range(map.dimensions)] + [f"s{n}" for n in range(map.symbols)]
    given = dict(zip(names, operands, strict=True))

    def result(node: ast.expr) -> Scalar:
        if isinstance(node, ast.Name):
            return given[node.id]
        if not isinstance(node, ast.Compare):
            return integer(node).scalar()
        value = result(node.left)
        is_equality = isinstance(node.ops[0], ast.Eq)
        holds = value.number.equals(0) if is_equality else ~value.number.is_negative
        return Scalar(holds.as_bit(), value.poison)

    def integer(node: ast.expr) -> _Integer:
        if isinstance(node, ast.Name):
            return _Integer.of(given[node.id])
        if isinstance(node, ast.UnaryOp) and not isinstance(node.operand, ast.Constant):
            return integer(ast.BinOp(ast.Constant(0), ast.Sub(), node.operand))
        if not isinstance(node, ast.BinOp):
            return _Integer.of(index_of(machine, ast.literal_eval(node)))
        if type(node.op) not in _RING:
            return _Integer.of(_divided(machine, node.op, result(node.left), result(node.right)))
        lhs, rhs, function = integer(node.left), integer(node.right), _RING[type(node.op)]
        widths = lhs.exact.width, rhs.exact.width
        width = sum(widths) if function is operator.mul else max(widths) + 1
        exact = function(lhs.exact.resize(width, signed=True), rhs.exact.resize(width, signed=True))
        return _Integer(function(lhs.wrapped, rhs.wrapped), exact, lhs.poison | rhs.poison)

    return [result(_parsed(text)) for text in map.results]


def _divided(machine: Machine, kind: ast.operator, lhs: Scalar, rhs: Scalar) -> Scalar:
    divisor: Term = machine.defined(rhs)
    machine.undefined_if(divisor.less(1, signed=True))
    if isinstance(kind, ast.Mod):
        return Scalar(lhs.number.modulo(divisor), lhs.poison)
    divide = Term.floor_quotient if isinstance(kind, ast.FloorDiv) else Term.ceil_quotient
    return Scalar(divide(lhs.number, divisor, signed=True), lhs.poison)
