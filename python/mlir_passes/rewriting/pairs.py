"""Patterns in the form of the host's bindings: a root, and a function of `(op, rewriter)`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..engine.guard import Guard
from ..model.ir import IR, Operation
from .replace import replace

Pair = tuple[str, Callable[[Any, Any], object]]


class Rewriter:
    """Stands in for the host's `PatternRewriter`, which checks nothing."""

    def __init__(self, guard: Guard, op: Operation) -> None:
        self._guard = guard
        self._place: Any = op

    @property
    def ip(self) -> Any:
        """The insertion point before the matched operation, or where that was."""
        return self._guard.ir.InsertionPoint(self._place)

    def erase_op(self, op: IR) -> None:
        """Erases an operation that is not used."""
        self._remove(op, lambda old: old.erase())

    def replace_op(self, op: IR, new_op: Any = None, *, values: Any = None) -> None:
        """Replaces an operation by another's results, a value or a sequence of values."""
        self._remove(op, lambda old: replace(old, new_op if values is None else values))

    def _remove(self, op: IR, remove: Callable[[Operation], None]) -> None:
        old, place, links = self._guard.host.operation(op), self._place, self._guard.links
        if isinstance(place, self._guard.ir.Operation) and place == old:
            place = links.following(old) or self.ip.block
        remove(old)
        self._place = place
