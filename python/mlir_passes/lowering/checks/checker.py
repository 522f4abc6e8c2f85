"""What an operation requires is shown to hold, or else asserted as far outside loops as can be.

A check leaves a loop only if it then fails for exactly the same runs. That is so if each iteration
makes the access, and the index moves by the same distance each time: the first and the last are
the extremes.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ...host.changing.links import address
from .emitting import BAD_SIZE, BEYOND_ANY_SIZE, MISMATCH, OUT_OF_BOUNDS, Emitter, Guard
from .polynomials import ONE, ZERO, Polynomial, is_moderate, is_nonnegative
from .ranges import ranges_of
from .scopes import Scope, may_stop_early
from .symbolic import Reader
from .versions import Versions, bound_in, innermost_loop

_MOST_ELEMENTS = 2**48

Comparison = tuple[Polynomial, str, Polynomial]


class Sweep(NamedTuple):
    """An index moves by `stride`, from no times up to `moves` times."""

    stride: Polynomial
    moves: Polynomial


class Bounds(NamedTuple):
    """If the guards hold, each index is at least 0 and, if there is a limit, less than that."""

    first: Polynomial
    sweeps: tuple[Sweep, ...]
    limit: Polynomial | None
    guards: tuple[Guard, ...]


class Checker:
    """Takes the requirements of a module's operations, in the order of the text."""

    def __init__(self, module: Any) -> None:
        self.read = Reader(module, ranges_of)
        self.versions = Versions()
        self._stopping = may_stop_early(module)
        self._scope: Scope
        self._before: Any

    def move_before(self, op: Any) -> None:
        """The next requirements are to hold just before `op`."""
        self._scope, self._before = self.read.scope_around(op), op

    def here(self) -> Any:
        """The insertion point for operations that a requirement needs."""
        return self.read.ir.InsertionPoint(self._before)

    def index(
        self,
        first: Polynomial,
        limit: Polynomial | None,
        where: str,
        runs: Iterable[tuple[Polynomial, Polynomial]] = (),
        guards: Iterable[Guard] = (),
    ) -> None:
        """Requires an index to be in bounds. Each of `runs`, a stride and a count, extends it."""
        runs = list(runs)
        sweeps = tuple(Sweep(stride, count - 1) for stride, count in runs)
        guards = (*guards, *((ZERO, count) for _, count in runs))
        size = "" if limit is None else ", whose size is {}"
        self._require(
            Bounds(first, sweeps, limit, guards), f"{OUT_OF_BOUNDS}index {{}} in {where}{size}"
        )

    def positive(self, number: Polynomial, text: str, guards: Iterable[Guard]) -> None:
        """Requires that of a number, which `text` shows as `{}`."""
        if not self._is_nonnegative(number - 1):
            self._assert(self._scope, self._before, (number, "sge", ONE), guards, BAD_SIZE + text)

    def shape(self, sizes: Sequence[Polynomial]) -> None:
        """Requires that no size is negative."""
        for axis, size in enumerate(sizes):
            if size.number is None or size.number < 0:
                shown = ["_" if each.number is None else str(each.number) for each in sizes]
                shown[axis] = "{}"
                comma = "," * (len(sizes) == 1)
                message = f"{BAD_SIZE}the negative shape ({', '.join(shown)}{comma})"
                self._require(Bounds(size, (), None, ()), message)

    def count(self, sizes: Sequence[Polynomial]) -> Polynomial:
        """The elements of a shape. It requires no negative size, and a product that cannot wrap."""
        self.shape(sizes)
        product = functools.reduce(Polynomial.__mul__, sizes, ONE)
        dynamic = [size for size in sizes if size.number is None]
        static = math.prod(size.number for size in sizes if size.number is not None)
        if dynamic and static > 0 and not (static < 2**24 and _is_like_an_array(dynamic)):
            bounded = functools.reduce(self._saturated, dynamic)
            message = f"{BAD_SIZE}{{}} times {static} elements, or more"
            self._require(Bounds(bounded, (), ONE * (_MOST_ELEMENTS // static), ()), message)
        return product

    def equal(
        self, got: Polynomial, needed: Polynomial, what: str, guards: Iterable[Guard] = ()
    ) -> None:
        """Requires two sizes to agree. `what` is the subject of the sentence about the first."""
        known = self._scope.equal
        got, needed = got.substitute(known), needed.substitute(known)
        if got == needed or (open_guards := self._undecided(guards)) is None:
            return
        scope, before, around = self._scope, self._before, open_guards
        while scope.parent and self._can_leave(scope, got, needed, *_sides(around)):
            around += tuple((each.start, each.stop) for each in scope.ranges)
            scope, before = scope.parent, scope.owner
        message = f"{MISMATCH}{what} is {{}}, and has to be {{}}"
        self._assert(scope, before, (got, "eq", needed), around, message)
        if not open_guards:
            self._note_equal(got - needed)

    def _note_equal(self, zero: Polynomial) -> None:
        newest = max(zero.unknowns, key=lambda unknown: unknown.age, default=None)
        if newest is not None and newest.kind != "iteration":
            slope, rest = zero.split(newest)
            if slope.number in (1, -1) and rest.depth <= newest.depth:
                self._scope.equal[newest] = rest * slope * -1

    def _is_nonnegative(self, claim: Polynomial) -> bool:
        return is_nonnegative(claim, self._scope.equal)

    def _undecided(self, guards: Iterable[Guard]) -> tuple[Guard, ...] | None:
        """Those that are not known to hold, or `None` if one is known not to."""
        left = []
        for low, high in dict.fromkeys(guards):
            if low.number is not None and high.number is not None:
                if low.number >= high.number:
                    return None
            elif not self._is_nonnegative(high - low - 1):
                left.append((low, high))
        return tuple(left)

    def _require(self, bounds: Bounds, message: str) -> None:
        guards = None if self._is_met(bounds) else self._undecided(bounds.guards)
        if guards is None:
            return
        scope, before, bounds = self._scope, self._before, bounds._replace(guards=guards)
        while scope.parent and (outside := self._hoisted(bounds, scope)):
            scope, before, bounds = scope.parent, scope.owner, outside
        tried = [
            self._assert(scope, before, comparison, bounds.guards, message)
            for comparison in self._comparisons(bounds)
        ]
        assertions = [assertion for assertion in tried if assertion is not None]
        if assertions and (loop := innermost_loop(scope)):
            self._cover(assertions, bounds._replace(guards=()), loop)

    def _comparisons(self, bounds: Bounds) -> list[Comparison]:
        low, high = self._extremes(bounds, is_exact=False)
        if bounds.limit is None:
            return [(low, "sge", ZERO)]
        comparisons = []
        if not (is_moderate(low) or low == high) or not self._is_nonnegative(low):
            comparisons.append((low, "ult", bounds.limit))
        if not self._is_nonnegative(bounds.limit - high - 1):
            comparisons.append((high, "ult", bounds.limit))
        return comparisons

    def _cover(self, assertions: list[Any], bounds: Bounds, loop: Scope) -> None:
        """Tests before a loop what would be required if each iteration made the access."""
        if not loop.parent or not self._can_leave(loop, bounds.limit or ZERO):
            return
        if outside := self._hoisted(bounds, loop):
            comparisons = self._comparisons(outside)
        else:
            ends = [bound_in(loop, self.read, bounds.first, upper=end) for end in (False, True)]
            if None in ends or bounds.sweeps or bounds.limit is None:
                return
            comparisons = [(end, "ult", bounds.limit) for end in ends if end]
        if comparisons and all((index.number or 0) >= 0 for index, _, _ in comparisons):
            with self.read.ir.InsertionPoint(loop.owner):
                emitter = Emitter(self.read.ir, loop.parent)
                conditions = [emitter.compare(*comparison) for comparison in comparisons]
            self.versions.note(loop.owner, conditions, assertions)

    def _is_met(self, bounds: Bounds) -> bool:
        low, high = self._extremes(bounds, is_exact=True)
        return self._is_nonnegative(low) and (
            bounds.limit is None or self._is_nonnegative(bounds.limit - high - 1)
        )

    def _extremes(self, bounds: Bounds, *, is_exact: bool) -> tuple[Polynomial, Polynomial]:
        """The least and the greatest index. Unless exact, they are safe to compute in 64 bits."""
        low = high = bounds.first
        for stride, moves in bounds.sweeps:
            is_small = stride.number is not None and abs(stride.number) < 2**15
            if is_small and (is_moderate(moves) or (is_exact and moves.number is None)):
                distance = stride * moves
            elif stride.number is not None and moves.number is None:
                most = Polynomial.of(BEYOND_ANY_SIZE // max(abs(stride.number), 1))
                is_short = abs(stride.number) <= BEYOND_ANY_SIZE
                cut = self.read.derived("minui", moves, most)
                distance = stride * cut if is_short else self._saturated(stride, moves)
            else:
                distance = self._saturated(stride, moves)
            if stride.number is None:
                low += self.read.derived("min", distance, ZERO)
                high += self.read.derived("max", distance, ZERO)
            elif stride.number < 0:
                low += distance
            else:
                high += distance
        return low, high

    def _saturated(self, signed: Polynomial, unsigned: Polynomial) -> Polynomial:
        if signed.number is None or unsigned.number is None:
            return self.read.derived("saturated product", signed, unsigned)
        product = signed.number * (unsigned.number % 2**64)
        return Polynomial.of(max(-BEYOND_ANY_SIZE, min(product, BEYOND_ANY_SIZE)))

    def _can_leave(self, scope: Scope, *invariants: Polynomial) -> bool:
        is_plain_loop = bool(scope.ranges) and address(scope.owner) not in self._stopping
        return is_plain_loop and all(each.depth < scope.depth for each in invariants)

    def _hoisted(self, bounds: Bounds, scope: Scope) -> Bounds | None:
        """The same requirement for all iterations at once, if there is one."""
        first, sweeps, limit, guards = bounds
        if not self._can_leave(scope, limit or ZERO, *_sides(sweeps), *_sides(guards)):
            return None
        for variable, start, stop, step in scope.ranges:
            slope, rest = first.split(variable)
            if slope.depth >= scope.depth:
                return None
            first, guards = slope * start + rest, (*guards, (start, stop))
            if slope != ZERO:
                sweeps += (Sweep(slope * step, self.read.quotient(stop - start - 1, step)),)
        return Bounds(first, sweeps, limit, guards) if first.depth < scope.depth else None

    def _assert(
        self,
        scope: Scope,
        before: Any,
        comparison: Comparison,
        guards: Iterable[Guard],
        message: str,
    ) -> Any:
        """Returns the `cf.assert`, or `None` if none is needed."""
        undecided = self._undecided(guards)
        key = comparison, frozenset(undecided or ())
        if undecided is None or key in scope.checked or (comparison, frozenset()) in scope.checked:
            return None
        scope.checked[key] = True
        with self.read.ir.InsertionPoint(before):
            return Emitter(self.read.ir, scope).assertion(*comparison, undecided, message)


Rule = Callable[[Checker, Any], None]
"""States what an operation requires."""


def _sides(pairs: Iterable[tuple[Polynomial, Polynomial]]) -> list[Polynomial]:
    return [side for pair in pairs for side in pair]


def _is_like_an_array(sizes: Sequence[Polynomial]) -> bool:
    """Whether each size is made of other dimensions of one array, which bounds their product."""
    if len(sizes) == 1:
        return is_moderate(sizes[0])
    unknowns = [unknown for size in sizes for unknown in size.unknowns]
    return (
        all(unknown.kind == "size" for unknown in unknowns)
        and all(abs(factor) < 2**8 for size in sizes for factor in size.terms.values())
        and len({address(unknown.value) for unknown in unknowns}) == 1
        and len(set(unknowns)) == len(unknowns)
    )
