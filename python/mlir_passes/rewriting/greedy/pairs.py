"""Patterns in the form of the host's bindings: a root, and a function of `(op, rewriter)`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...host import host_of
from ...host.changing.links import links_of
from ...model.ir import IR, Operation
from ...model.steps.actions import name_of
from ..pattern import Pattern
from ..replace import replace

Pair = tuple[str, Callable[[Any, Any], object]]


class PairPattern(Pattern):
    """A pattern that calls the function of a pair."""


def as_pattern(each: Pattern | Pair) -> Pattern:
    """A pattern of either form as a `@pattern`."""
    if isinstance(each, Pattern):
        return each
    root, function = each

    def call(op: Any) -> Any:
        return None if function(op, PatternRewriter(op.operation)) else op

    return PairPattern(call, (root,), (), 1, name_of(function))


class PatternRewriter:
    """Stands in for the host's class, which checks nothing and frees at once."""

    def __init__(self, op: Operation) -> None:
        self._host = host_of(op)
        self._place: Any = op

    @property
    def ip(self) -> Any:
        """The insertion point before the matched operation, or where that was."""
        return self._host.ir.InsertionPoint(self._place)

    def erase_op(self, op: IR) -> None:
        """Erases an operation that is not used."""
        self._leave(op).erase()

    def replace_op(self, op: IR, new_op: Any = None, *, values: Any = None) -> None:
        """Replaces an operation by another's results, a value or a sequence of values."""
        replace(self._leave(op), new_op if values is None else values)

    def _leave(self, op: IR) -> Operation:
        old = self._host.operation(op)
        if isinstance(self._place, self._host.ir.Operation) and self._place == old:
            self._place = links_of(self._host).following(old) or self.ip.block
        return old
