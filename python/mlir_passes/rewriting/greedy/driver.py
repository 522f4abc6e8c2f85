"""Applying patterns until nothing changes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...engine.guard import check_links, guard_of, unguarded
from ...host.changing.folding import fold
from ...ir.structure import verifies
from ...model.errors import listing, warn
from ...model.ir import Operation
from ..dead_code import remove_unused
from ..pattern import Pattern
from ..replace import replace
from ..rewriter import Rewriter
from .pairs import PairPattern
from .worklist import worklist_for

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
    pass_: Any = None,
) -> bool:
    """Applies patterns under `root` until nothing changes. Returns whether any of them applied.

    This is the body of `pattern_pass`, for use inside another pass. The roots of the patterns need
    not exist in the host.
    """
    with guard_of(root) as guard, Rewriter(guard, patterns, pass_) as rewriter:
        if has_applied := _Driver(rewriter, root, fold, pure, max_rewrites).run():
            rewriter.modified.append(root)  # A pattern may be the caller.
    return has_applied


class _Driver:
    """One run of a pattern pass on one operation.

    A round tries the patterns on a list of operations. The first has all under the root, and each
    later one has those that the round before it built or touched. Only a scan that changes
    nothing ends the run, since a pattern may look anywhere.
    """

    def __init__(
        self,
        rewriter: Rewriter,
        root: Operation,
        fold: bool,
        pure: Sequence[str],
        limit: int | None,
    ) -> None:
        self._rewriter = rewriter
        self._guard = rewriter.guard
        self._root = root
        self._worklist = worklist_for(rewriter, root)
        self._folds = fold
        self._pure = pure
        self._max_rewrites = limit
        self._rounds = self._taken = self._late_work = 0
        self._last_fired: dict[int, tuple[int, Pattern]] = {}
        """For the `id` of a pattern, the number of its latest rewrite."""

    @property
    def _rewrites(self) -> int:
        return self._taken + self._worklist.replaced

    def run(self) -> bool:
        """Warns if the patterns never settle."""
        is_tidy = not (self._folds or self._pure)
        while True:
            before, has_settled = self._rewrites, self._settle()
            if has_settled and is_tidy and self._rewrites == before:
                break
            self._tidy()
            is_tidy = True
            if not has_settled:
                self._warn()
                break
        return self._rewrites > 0

    def _settle(self) -> bool:
        """Scans, and makes rounds until one touches nothing. Returns `False` at the limit."""
        self._worklist.scan()
        while self._worklist.next_round():
            self._rounds += 1
            is_free = self._rounds <= FREE_ROUNDS and self._max_rewrites is None
            if not self._worklist.run_round(self._take, None if is_free else self._is_spent):
                return False
        return True

    def _take(self, pattern: Pattern, op: Operation, returned: Any) -> bool:
        """Acts on what a pattern returned. Returns whether it applied."""
        rewriter = self._rewriter
        if returned is None and rewriter.take_back():
            return False
        if isinstance(returned, bool):
            raise TypeError(
                f"pattern {pattern.name!r} returned {returned}; return what replaces the "
                "operation, or the operation after changing it, or None if it does not apply"
            )
        if rewriter.is_in_place(op, returned):
            rewriter.modified += [op, *(user for user, _ in self._guard.links.outside_uses(op))]
        elif not rewriter.has_erased(op):
            replace(op, returned)
        self._worklist.push(rewriter.built + rewriter.modified + rewriter.released)
        rewriter.clear()
        self._taken += 1
        self._late_work += self._rounds > FREE_ROUNDS
        self._last_fired[id(pattern)] = self._rewrites, pattern
        return True

    def _tidy(self) -> None:
        """Removes dead code and folds. Either kind of dead code may keep the other alive."""
        self._remove_pure()
        while self._folds and self._is_valid():
            unguarded(fold, self._guard.host, self._root)
            if self._rounds > FREE_ROUNDS:
                self._late_work += self._size // 10
            if not self._remove_pure():
                break

    def _is_valid(self) -> bool:
        """Folding invalid IR can crash. If it stays invalid, the pass manager says why."""
        check_links(self._guard)
        return verifies(self._root)

    def _remove_pure(self) -> bool:
        removed = remove_unused(self._guard, self._root, self._pure)
        self._rewriter.clear()
        return removed

    @cached_property
    def _size(self) -> int:
        return sum(self._guard.host.backend.op_counts(self._root).values())

    def _is_spent(self) -> bool:
        """Without `max_rewrites`, the first rounds are free, and the rest has a wide limit."""
        if self._max_rewrites is not None:
            return self._rewrites >= self._max_rewrites
        return self._late_work >= MIN_LIMIT + 10 * self._size

    def _warn(self) -> None:
        firing = [each for at, each in self._last_fired.values() if at > self._rewrites // 2]
        names = listing([repr(name) for name in dict.fromkeys(each.name for each in firing)])
        advice = "if they only need more, raise `max_rewrites`"
        if any(isinstance(each, PairPattern) for each in firing):
            advice += "; the function of a pair returns True where it does not apply"
        warn(
            f"the patterns of {self._guard.name!r} did not converge in {self._rewrites:,} rewrites"
            + f", and these were still firing: {names}" * bool(names)
            + f"; {advice}"
        )
