"""The operations that a pattern pass has yet to try."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

from ...host.backends.portable import walked
from ...host.changing.handles import track
from ...host.changing.links import address
from ...host.changing.mutators import NativeWorklist
from ...model.ir import Operation
from ..pattern import Pattern
from ..rewriter import Rewriter

Take = Callable[[Pattern, Operation, Any], bool]
"""Acts on what a pattern returned for an operation, and returns whether that applied."""


class Worklist:
    """Asks through the host's Python classes. The extension has the same methods in C++."""

    replaced = 0
    """How many plain replacements it has made by itself, in rounds without a limit."""

    def __init__(self, rewriter: Rewriter, root: Operation) -> None:
        self._rewriter, self._guard, self._root = rewriter, rewriter.guard, root
        self._current: list[Operation] = []
        self._following: dict[int, Operation] = {}

    def scan(self) -> None:
        """Makes all operations under the root the next round, in post-order."""
        self._following.clear()
        self.push(walked(self._guard.host, self._root, self._guard.ir.WalkOrder.POST_ORDER)[:-1])

    def next_round(self) -> bool:
        """Begins it, and returns whether it has any operation."""
        self._current, self._following = list(self._following.values()), {}
        return bool(self._current)

    def run_round(self, take: Take, is_spent: Callable[[], bool] | None) -> bool:
        """Tries the patterns on each of its operations. Returns `False` if a limit stops it."""
        rewriter = self._rewriter
        for op in self._current:
            self._following.pop(address(op), None)
            if not self._guard.links.is_under(op, self._root):
                continue
            track([op], self._guard.owner)
            for pattern in (each for each in rewriter.patterns_of(op.name) if each.accepts(op)):
                if is_spent and is_spent():
                    return False
                try:
                    if take(pattern, op, rewriter.call(pattern.function, op)):
                        break
                except BaseException as error:
                    rewriter.blame(error, pattern, op)
                    raise
        return True

    def push(self, ops: list[Operation]) -> None:
        """Adds operations to the next round, unless this one has yet to reach them."""
        patterns_of = self._rewriter.patterns_of
        self._following.update((address(op), op) for op in ops if patterns_of(op.name))


def worklist_for(rewriter: Rewriter, root: Operation) -> Worklist:
    """The extension's worklist, unless the host hides its C API."""
    kind = cast(type[Worklist], NativeWorklist) if rewriter.guard.shortcuts else Worklist
    return kind(rewriter, root)
