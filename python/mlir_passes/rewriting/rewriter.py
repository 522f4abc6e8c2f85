"""Calling patterns, for a pattern pass or a conversion, and knowing what they changed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..engine.guard import Guard, Listener, position
from ..host.changing.links import address
from ..host.changing.mutators import Placer
from ..host.internals.dialect_modules import settle_dialects
from ..ir.walk import matches
from ..model.errors import add_note
from ..model.ir import Operation
from .pattern import Pattern


class Rewriter(Listener):
    """The guard's listener during a `with` block. An outer listener hears of the changes too.

    `call(function, op, operands=None)` passes the op view, with its location and the insertion
    point before it current.
    """

    def __init__(self, guard: Guard, patterns: Iterable[Pattern] = (), pass_: Any = None) -> None:
        super().__init__()
        self.guard = guard
        self.call = Placer(guard.ir).call
        ordered = sorted(patterns, key=lambda pattern: -pattern.benefit)
        self._patterns = [pattern.in_pass(pass_) for pattern in ordered]
        self._by_name: dict[str, list[Pattern]] = {}
        self._outer = guard.listener

    def __enter__(self) -> Rewriter:
        self.guard.listener = self
        return self

    def __exit__(self, *_: object) -> None:
        self.guard.listener = self._outer
        self.clear()

    def patterns_of(self, name: str) -> list[Pattern]:
        """Those that are rooted at an operation, in their order."""
        if name not in self._by_name:
            settle_dialects(self.guard.host.extension, [name])
            self._by_name[name] = [each for each in self._patterns if matches(name, each.roots)]
        return self._by_name[name]

    def clear(self) -> None:
        """Hands the changes so far to the outer listener, if there is one, and forgets them."""
        if self._outer is not None:
            self._outer.built += self.built
            self._outer.modified += self.modified
            self._outer.released += self.released
        del self.built[:], self.modified[:], self.released[:]

    @staticmethod
    def blame(error: BaseException, pattern: Pattern, op: Operation) -> None:
        """Adds a note that names the pattern and the operation."""
        add_note(error, f"in pattern {pattern.name!r}, on {op.name}{position(op)}")

    def has_erased(self, op: Operation) -> bool:
        """Whether erasing `op` was among the changes."""
        return bool(self.modified) and self.guard.is_erased(op)

    def is_in_place(self, op: Operation, returned: Any) -> bool:
        """Whether a pattern that applied, and returned this, has left `op` where it was."""
        ir = self.guard.ir
        is_itself = isinstance(returned, (ir.OpView, ir.Operation)) and returned.operation == op
        return (returned is None or is_itself) and not self.has_erased(op)

    def take_back(self) -> bool:
        """Erases what was built, and returns `True`, unless other IR has changed too."""
        if not (self.built or self.modified):
            return True
        if not set(map(address, self.built)).issuperset(map(address, self.modified)):
            return False
        try:
            self.guard.erase(*filter(self.guard.is_live, self.built))
        except RuntimeError:  # An older operation has been given one of their results.
            return False
        self.clear()
        return True
