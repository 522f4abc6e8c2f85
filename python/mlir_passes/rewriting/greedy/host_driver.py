"""Running pairs in the host's own greedy driver, under the guard.

That driver interleaves folding and patterns in an order that decides the result. No other can
follow it, because the bindings cannot fold one operation.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from ...engine.guard import Changes, Guard, check_links, settle, unguarded
from ...host.changing.folding import greedy_driver
from ...host.changing.links import address
from ...host.changing.mutators import call_with_guard, invalidate
from ...model.ir import Operation
from ..pattern import Pattern


class HostDriver:
    """Has the host call `attempt(pair, op, its_rewriter)`, which returns whether that applied."""

    def __init__(self, guard: Guard, attempt: Callable[[Pattern, Operation, Any], bool]) -> None:
        self._guard = guard
        self._attempt = attempt
        self._raised: list[BaseException] = []
        self._modules: list[Any] = []

    def run(self, root: Operation, pairs: Sequence[Pattern]) -> bool:
        """Returns whether it converged."""
        calls = [(pair.roots[0], partial(self._call, pair)) for pair in pairs]
        converged = unguarded(greedy_driver(self._guard.host, root.context, calls), root)
        if self._raised:
            del self._raised[1:]
            raise self._raised.pop()
        return bool(converged)

    def _call(self, pair: Pattern, view: Any, rewriter: Any) -> bool:
        # An exception must not unwind through the driver, so it only ends the matching.
        if self._raised:
            return True
        guard, op, applied = self._guard, view.operation, False
        with guard.watch() as changes:
            try:
                applied = call_with_guard(guard, self._attempt, pair, op, rewriter)
            except BaseException as error:
                self._raised.append(error)
                with suppress(RuntimeError):  # What is half built must not be folded.
                    guard.erase(*filter(guard.is_live, changes.built))
            try:
                if guard.loose or guard.is_tangled:
                    check_links(guard)
            except BaseException as error:
                self._raised.append(error)
            if changes.displaced:
                applied = self._hand_over(op, changes, rewriter) or applied
        del changes
        if guard.loose:
            settle(guard)
        return not applied

    def _hand_over(self, op: Operation, changes: Changes, rewriter: Any) -> bool:
        """Takes what has left the IR off the driver's list. Returns whether `op` has."""
        guard = self._guard
        for each in list(changes.displaced):
            if loose := guard.loose.get(guard.links.homes(each)[0]):
                if loose.how == "module":
                    self._modules.append(loose.owner)
                else:
                    guard.bury(loose.op)
        has_left = not guard.is_live(op)
        erased = [each for each in changes.displaced if guard.is_erased(each)]
        # Only freeing does that. The matched operation is off the list already, so it can stay.
        if erased and (len(op.regions) or any(each != op for each in erased)):
            outermost = {address(e): e for e in erased if e.parent == guard.graveyard.op}
            for each in outermost.values():
                rewriter.erase_op(each)
            invalidate(guard.host, guard.graveyard.op, [*erased, op] if has_left else erased)
        return has_left
