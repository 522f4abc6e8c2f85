"""A second copy of a loop, without checks, for when a test beforehand shows that none can fail.

A check under a condition cannot leave its loop, and would keep LLVM from vectorizing it.
"""

from __future__ import annotations

import functools
from typing import Any

from ...host import host_of
from ...host.changing.links import address
from ...ir.walk import find
from .polynomials import Polynomial, Unknown, is_moderate
from .scopes import Scope
from .symbolic import Reader

_LOOPS = "scf.for", "scf.while", "scf.parallel", "scf.forall", "affine.for", "affine.parallel"


def innermost_loop(scope: Scope) -> Scope | None:
    """The body of the loop around a block, if only conditions lie between, and no loop inside."""
    while scope.parent and scope.owner.name in ("scf.if", "affine.if"):
        scope = scope.parent
    holds_loops = scope.ranges and find(scope.owner, *_LOOPS, "linalg.generic", "linalg.map")
    return scope if scope.ranges and not holds_loops else None


def bound_in(loop: Scope, read: Reader, index: Polynomial, *, upper: bool) -> Polynomial | None:
    """A bound for all iterations, if one can be made of numbers so small that nothing wraps."""

    def of_unknown(unknown: Unknown, upper: bool) -> Polynomial | None:
        if unknown.kind == "iteration":
            return (unknown.upper if upper else unknown.lower)[0]
        is_division = unknown.kind == "floordiv" and unknown.parts[1].number is not None
        if unknown.kind not in ("min", "max") and not is_division:
            return None
        # Both ends have to be small, or a part could wrap in between.
        ends = [
            [bound_in(loop, read, p, upper=end) for p in unknown.parts] for end in (False, True)
        ]
        if None in ends[0] + ends[1]:
            return None
        parts = list(filter(None, ends[upper]))
        return read.quotient(*parts) if is_division else read.derived(unknown.kind, *parts)

    total = Polynomial({})
    for term, factor in index.terms.items():
        part: Polynomial | None = Polynomial({term: 1})
        if any(unknown.depth >= loop.depth for unknown in term):
            part = of_unknown(term[0], upper == (factor > 0)) if len(term) == 1 else None
        if part is None or not is_moderate(part * factor):
            return None
        total += part * factor
    return total


class Versions:
    """Collects, for each loop, its checks and the conditions under which they cannot fail."""

    def __init__(self) -> None:
        self._loops: dict[int, tuple[Any, list[Any], set[int]]] = {}

    def note(self, loop: Any, conditions: list[Any], assertions: list[Any]) -> None:
        """If `conditions` hold before `loop`, these assertions in it do."""
        _, known, covered = self._loops.setdefault(address(loop), (loop, [], set()))
        known += conditions
        covered.update(map(address, assertions))

    def build(self) -> None:
        """Copies each loop that would be rid of all its assertions."""
        for loop, conditions, covered in self._loops.values():
            if covered.issuperset(map(address, find(loop, "cf.assert"))):
                with loop.location:
                    _choose_between_copies(loop, conditions)


def _choose_between_copies(loop: Any, conditions: list[Any]) -> None:
    ir = host_of(loop).ir

    def both(left: Any, right: Any) -> Any:
        return ir.Operation.create("arith.andi", [left.type], [left, right]).result

    with ir.InsertionPoint(loop):
        types, is_safe = [each.type for each in loop.results], functools.reduce(both, conditions)
        choice = ir.Operation.create("scf.if", types, [is_safe], regions=2)
    for region, is_checked in zip(choice.regions, (False, True), strict=True):
        with ir.InsertionPoint(region.blocks.append()) as here:
            copy = loop.clone(ip=here)
            ir.Operation.create("scf.yield", [], list(copy.results))
        for assertion in () if is_checked else find(copy, "cf.assert"):
            assertion.erase()
    for old, new in zip(loop.results, choice.results, strict=True):
        old.replace_all_uses_with(new)
    loop.erase()
