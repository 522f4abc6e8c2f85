"""Building the operations that compute a polynomial, and the assertions about one."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from ...ir.types import is_tensor
from ..building.text import emit
from .polynomials import Polynomial, Term, Unknown
from .scopes import Scope

# What the message of a failed check starts with. Each `?` in one stands for an operand of the
# comparison that failed, and `jit` fills it in.
OUT_OF_BOUNDS = "out-of-bounds access: "
MISMATCH = "mismatched sizes: "
BAD_SIZE = "impossible size: "

BEYOND_ANY_SIZE = 2**56
"""Where a distance is cut off, so that a sum of them cannot wrap."""

_PREDICATES = {"eq": 0, "slt": 2, "sle": 3, "sgt": 4, "sge": 5, "ult": 6, "ugt": 8}
_SWAPPED = {"eq": "eq", "ult": "ugt", "sge": "sle", "sle": "sge"}
_BINARY = {"min": "minsi", "max": "maxsi", "minui": "minui", "floordiv": "floordivsi"}
_SATURATED = f"""
    %wide_a = arith.index_cast %a : index to i128
    %wide_b = arith.index_castui %b : index to i128
    %product = arith.muli %wide_a, %wide_b : i128
    %most = arith.constant {BEYOND_ANY_SIZE} : i128
    %least = arith.constant -{BEYOND_ANY_SIZE} : i128
    %below = arith.minsi %product, %most : i128
    %between = arith.maxsi %below, %least : i128
    %result = arith.index_cast %between : i128 to index"""

Guard = tuple[Polynomial, Polynomial]
"""It holds if the first is less than the second."""


class Emitter:
    """Builds at the current insertion point, which lies in `scope`."""

    def __init__(self, ir: Any, scope: Scope) -> None:
        self._ir, self._scope = ir, scope
        self._index, self._bit = ir.IndexType.get(), ir.IntegerType.get_signless(1)

    def assertion(
        self,
        left: Polynomial,
        predicate: str,
        right: Polynomial,
        guards: Iterable[Guard],
        message: str,
    ) -> Any:
        """Fails if all guards hold and the comparison does not. `{}` in `message` shows a side."""
        text = message.format(*("?" if p.number is None else p.number for p in (left, right)))
        if left.number is not None:  # Folding would swap them, and the `?` has to be the first.
            left, predicate, right = right, _SWAPPED[predicate], left
        holds = self.compare(left, predicate, right)
        for low, high in guards:
            holds = self._create("arith.ori", self._bit, holds, self.compare(low, "sge", high))
        attributes = {"msg": self._ir.StringAttr.get(text)}
        return self._ir.Operation.create("cf.assert", [], [holds], attributes).operation

    def value(self, polynomial: Polynomial) -> Any:
        """An `index` that is computed once in each scope."""
        values = self._scope.values
        if polynomial not in values:
            if polynomial.number is not None:
                number = self._ir.IntegerAttr.get(self._index, polynomial.number)
                values[polynomial] = self._create("arith.constant", self._index, value=number)
            elif len(polynomial.terms) > 1:
                terms = (Polynomial({term: factor}) for term, factor in polynomial.terms.items())
                values[polynomial] = self._reduce("addi", terms)
            else:
                values[polynomial] = self._product(*next(iter(polynomial.terms.items())))
        return values[polynomial]

    def _product(self, term: Term, factor: int) -> Any:
        if factor == 1 and len(term) == 1:
            return self._unknown(term[0])
        factors = [*map(Polynomial.of, term), *[Polynomial.of(factor)] * (factor != 1)]
        return self._reduce("muli", factors)

    def _unknown(self, unknown: Unknown) -> Any:
        kind, value = unknown.kind, unknown.value
        if kind in _BINARY:
            return self._reduce(_BINARY[kind], unknown.parts)
        if kind == "saturated product":
            a, b = map(self.value, unknown.parts)
            return emit(_SATURATED, "index", a=a, b=b)
        if kind == "size":
            name = "tensor.dim" if is_tensor(value.type) else "memref.dim"
            return self._create(name, self._index, value, self.value(Polynomial.of(unknown.axis)))
        if kind == "vscale":
            return self._create("vector.vscale", self._index)
        if value is None:
            return self._create("linalg.index", self._index, dim=self._i64(unknown.axis))
        if value.type == self._index:
            return value
        return self._create("arith.index_cast", self._index, value)

    def _reduce(self, name: str, parts: Iterable[Polynomial]) -> Any:
        combine = functools.partial(self._create, f"arith.{name}", self._index)
        return functools.reduce(combine, map(self.value, parts))

    def compare(self, left: Polynomial, predicate: str, right: Polynomial) -> Any:
        """An `i1`."""
        sides, number = map(self.value, (left, right)), self._i64(_PREDICATES[predicate])
        return self._create("arith.cmpi", self._bit, *sides, predicate=number)

    def _i64(self, number: int) -> Any:
        return self._ir.IntegerAttr.get(self._ir.IntegerType.get_signless(64), number)

    def _create(self, name: str, type: Any, *operands: Any, **attributes: Any) -> Any:
        return self._ir.Operation.create(name, [type], list(operands), attributes).result
