"""Applying patterns until nothing changes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from ...engine.guard import Changes, Guard, check_links, guard_of, position, unguarded
from ...engine.running.inputs import verifier_errors
from ...host.changing.folding import folder, has_python_patterns
from ...host.changing.links import address
from ...host.internals.dialect_modules import settle_dialects
from ...ir.walk import matches
from ...model.errors import add_note, listing, warn
from ...model.ir import Operation
from ..pattern import Pattern
from ..replace import replace, take_back
from .host_driver import HostDriver
from .pairs import Pair, PairPattern, Rewriter, as_pattern

FREE_ROUNDS = 10
"""As many as the host's driver makes. Only later ones count against the default limit."""
MIN_LIMIT = 25_000


def apply_patterns(
    root: Operation,
    patterns: Sequence[Pattern],
    *,
    fold: bool = False,
    pure: Sequence[str] = (),
    max_rewrites: int | None = None,
) -> bool:
    """Applies patterns under `root` until nothing changes. Returns whether any of them applied.

    This is the body of `pattern_pass`, for use inside another pass. The roots of the patterns need
    not exist in the host.
    """
    with guard_of(root) as guard:
        driver = Driver(guard, root, patterns, fold=fold, pure=tuple(pure), limit=max_rewrites)
        driver.run()
    return driver._rewrites > 0


class Driver:
    """One run of a pattern pass on one operation.

    A round tries the patterns on a list of operations. The first has all that a native walk finds
    for them, and each later one has those that the round before it built or touched. Only a full
    round that changes nothing ends the run, since a pattern may look anywhere.
    """

    def __init__(
        self,
        guard: Guard,
        root: Operation,
        patterns: Sequence[Pattern | Pair],
        *,
        fold: bool,
        pure: tuple[str, ...],
        limit: int | None,
    ) -> None:
        self._guard = guard
        self._root = root
        self._patterns = sorted(map(as_pattern, patterns), key=lambda each: -each.benefit)
        self._has_pairs = any(isinstance(each, PairPattern) for each in self._patterns)
        self._by_name: dict[str, list[Pattern]] = {}
        self._folds = fold
        self._pure = pure
        self._max_rewrites = limit
        self._rounds = self._rewrites = self._late_work = 0
        self._last_fired: dict[int, int] = {}
        """For the `id` of a pattern, the number of its latest rewrite."""
        self._has_stopped = False

    def run(self) -> None:
        """Warns if the patterns never settle."""
        if self._settles_in_host():
            return
        # As in the host's driver, pairs are shown nothing dead or foldable.
        is_tidy = self._has_pairs
        if is_tidy:
            self._tidy()
        while not self._has_stopped:
            before, pending = self._rewrites, self._scan()
            while pending and not self._has_stopped:
                pending = self._round(pending)
            if self._rewrites == before and (is_tidy or not (self._folds or self._pure)):
                break
            self._tidy()
            is_tidy = True
        if self._has_stopped:
            self._warn()

    def _settles_in_host(self) -> bool:
        """Pairs alone, with no options, start in the host's driver, to give the same IR."""
        if not (
            all(isinstance(p, PairPattern) and "*" not in p.roots[0] for p in self._patterns)
            and (self._folds, self._pure, self._max_rewrites) == (True, (), None)
            and has_python_patterns(self._guard.host)
        ):
            return False
        converged = HostDriver(self._guard, self._root, self._try_in_host).run(self._patterns)
        return converged and self._rewrites <= MIN_LIMIT

    def _scan(self) -> list[Operation]:
        shapes = [(each.roots, each.operands) for each in self._patterns]
        found = self._guard.host.backend.find_shapes(self._root, shapes)
        return found[::-1] if self._has_pairs else found  # The host goes from the bottom up.

    def _candidates(self, name: str) -> list[Pattern]:
        if name not in self._by_name:
            settle_dialects(self._guard.host.extension, [name])
            self._by_name[name] = [each for each in self._patterns if matches(name, each.roots)]
        return self._by_name[name]

    def _round(self, ops: Iterable[Operation]) -> list[Operation]:
        """Returns the operations for the next."""
        self._rounds += 1
        is_under, following = self._guard.links.is_under, dict[int, Operation]()
        for op in ops:
            if not is_under(op, self._root):
                continue
            if following:
                following.pop(address(op), None)
            for pattern in self._candidates(op.name):
                if not pattern.accepts(op):
                    continue
                if self._is_spent():
                    self._has_stopped = True
                    return []
                if (touched := self._try(pattern, op)) is not None:
                    following.update((address(o), o) for o in touched if self._candidates(o.name))
                    break
        return list(following.values())

    def _try(self, pattern: Pattern, op: Operation) -> list[Operation] | None:
        """If the pattern applies, returns the operations on which another now may."""
        guard = self._guard
        with guard.watch() as changes:
            applied = self._call(pattern, op, changes)
        is_erased = bool(changes.displaced) and guard.is_erased(op)
        if not (applied or is_erased):
            return None
        self._count(pattern)
        touched = changes.built + changes.rewired + changes.released
        if not is_erased:
            touched += [op, *(user for user, _ in guard.links.outside_uses(op))]
        return touched

    def _try_in_host(self, pair: Pattern, op: Operation, rewriter: Any) -> bool:
        # The host's rounds are limited, but one of them can go on for ever.
        if self._rewrites > MIN_LIMIT and self._rewrites > self._default_limit:
            return False
        if applied := self._call(pair, op, Changes(), rewriter):
            self._count(pair)
        return applied

    def _count(self, pattern: Pattern) -> None:
        self._rewrites += 1
        self._late_work += self._rounds > FREE_ROUNDS
        self._last_fired[id(pattern)] = self._rewrites

    def _call(self, pattern: Pattern, op: Operation, changes: Changes, native: Any = None) -> bool:
        guard, is_pair = self._guard, isinstance(pattern, PairPattern)
        try:
            with guard.ir.InsertionPoint(op), op.location:
                if is_pair:
                    return not pattern.function(op.opview, Rewriter(guard, op, native))
                return self._take(pattern, op, pattern.function(op.opview), changes)
        except BaseException as error:
            where = "" if is_pair else position(op)
            add_note(error, f"in pattern {pattern.name!r}, on {op.name}{where}")
            raise

    def _take(self, pattern: Pattern, op: Operation, returned: Any, changes: Changes) -> bool:
        """Acts on what a pattern returned. Returns whether it applied."""
        guard = self._guard
        if returned is None:
            return not take_back(guard, changes)
        if isinstance(returned, bool):
            raise TypeError(
                f"pattern {pattern.name!r} returned {returned}; return what replaces the "
                "operation, or the operation after changing it, or None if it does not apply"
            )
        is_itself = isinstance(returned, (guard.ir.OpView, guard.ir.Operation)) and returned == op
        if not (is_itself or (changes.displaced and guard.is_erased(op))):
            replace(op, returned)
        return True

    def _tidy(self) -> None:
        """Removes dead code and folds. Either kind of dead code may keep the other alive."""
        self._remove_pure()
        while self._folds and self._is_valid():
            unguarded(self._fold, self._root)
            if self._rounds > FREE_ROUNDS:
                self._late_work += self._size // 10
            if not self._remove_pure():
                break

    @cached_property
    def _fold(self) -> Callable[[Operation], object]:
        return folder(self._guard.host, self._root.context)

    def _is_valid(self) -> bool:
        """Folding invalid IR can crash. If it stays invalid, the pass manager says why."""
        check_links(self._guard)
        return not verifier_errors(self._guard.host, self._root)

    def _remove_pure(self) -> bool:
        """Returns whether there was any. What has no result, such as a terminator, stays."""
        guard, removed = self._guard, False
        pending = guard.host.backend.find(self._root, self._pure) if self._pure else []
        while pending:
            op = pending.pop()
            if len(op.results) and not guard.links.outside_uses(op) and not guard.is_erased(op):
                with guard.watch() as changes:
                    guard.erase(op)
                pending += [each for each in changes.released if matches(each.name, self._pure)]
                removed = True
        return removed

    @cached_property
    def _size(self) -> int:
        return sum(self._guard.host.backend.op_counts(self._root).values())

    @property
    def _default_limit(self) -> int:
        return MIN_LIMIT + 10 * self._size

    def _is_spent(self) -> bool:
        """Without `max_rewrites`, the first rounds are free, and the rest has a wide limit."""
        if self._max_rewrites is not None:
            return self._rewrites >= self._max_rewrites
        return self._rounds > FREE_ROUNDS and self._late_work >= self._default_limit

    def _warn(self) -> None:
        lately = self._rewrites // 2
        firing = [each for each in self._patterns if self._last_fired.get(id(each), 0) > lately]
        names = listing([repr(name) for name in dict.fromkeys(each.name for each in firing)])
        advice = "if they only need more, raise `max_rewrites`"
        if any(isinstance(each, PairPattern) for each in firing):
            advice += "; the function of a pair returns True where it does not apply"
        warn(
            f"the patterns of {self._guard.name!r} did not converge in {self._rewrites:,} rewrites"
            + f", and these were still firing: {names}" * bool(names)
            + f"; {advice}"
        )
