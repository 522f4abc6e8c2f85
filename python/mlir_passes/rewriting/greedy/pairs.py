"""Patterns in the form of the host's bindings: a root, and a function of `(op, rewriter)`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...engine.guard import Guard, placeholder
from ...host.changing.mutators import call_with_guard
from ...model.ir import IR, Operation
from ...model.steps.actions import name_of
from ..pattern import Pattern
from ..replace import replacements

Pair = tuple[str, Callable[[Any, Any], object]]


class PairPattern(Pattern):
    """A pair, whose function takes a rewriter and returns `True` if it does not apply."""


def as_pattern(each: Pattern | Pair) -> Pattern:
    """The record of a pattern of either form."""
    if isinstance(each, Pattern):
        return each
    root, function = each
    return PairPattern(function, (root,), (), 1, name_of(function))


class Rewriter:
    """Stands in for the host's `PatternRewriter`, which checks nothing and frees at once."""

    def __init__(self, guard: Guard, op: Operation, native: Any = None) -> None:
        self._guard = guard
        self._place: Any = op
        self._native = native
        """The host's, if its driver is the caller."""

    @property
    def ip(self) -> Any:
        """The insertion point before the matched operation, or where that was."""
        return self._guard.ir.InsertionPoint(self._place)

    def erase_op(self, op: IR) -> None:
        """Erases an operation that is not used."""
        old = self._guard.host.operation(op)
        if not self._guard.is_erased(old):
            call_with_guard(None, self._guard.check_erasable, [old])
            call_with_guard(None, self._remove, old, None)

    def replace_op(self, op: IR, new_op: Any = None, *, values: Any = None) -> None:
        """Replaces an operation by another's results, a value or a sequence of values."""
        old = self._guard.host.operation(op)
        values = replacements(self._guard.host, old, new_op if values is None else values)
        self._guard.check_movable(old)
        call_with_guard(None, self._remove, old, values)

    def _remove(self, old: Operation, values: list[Any] | None) -> None:
        guard = self._guard
        if isinstance(self._place, guard.ir.Operation) and self._place == old:
            self._place = guard.links.following(old) or self.ip.block
        if not (self._native and guard.links.is_under(old, guard.running)):
            for result, value in zip(old.results, values or (), strict=False):
                call_with_guard(guard, result.replace_all_uses_with, value)
            guard.erase_all([old])
            return
        double = self._double(old)
        guard.erase_all([old])
        if values is None:
            self._native.erase_op(double)
        else:
            self._native.replace_op(double, values)

    def _double(self, old: Operation) -> Any:
        """Takes the place of an operation, so that the host's driver hears of its neighbours."""
        ir, types = self._guard.ir, [result.type for result in old.results]
        between, double = (
            placeholder(ir, types, old.location, ir.InsertionPoint(old), operands)
            for operands in ([], list(old.operands))
        )
        # Each move reverses the order of the uses, in which the driver will visit them.
        for first, second, third in zip(old.results, between.results, double.results, strict=True):
            first.replace_all_uses_with(second)
            second.replace_all_uses_with(third)
        between.erase()
        return double
