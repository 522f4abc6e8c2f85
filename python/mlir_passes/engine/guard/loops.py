"""Loops over IR that changes under them.

The host's iterators and its `walk` fetch the next operation before they hand out the current one.
If that next one leaves its block, they follow it, and skip the rest or run off the end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from ...host.changing.links import Links, address, enclosing


class Cursor:
    """Follows one loop. Until the IR changes, all that it does is to note the current operation."""

    __slots__ = ("current", "is_derailed", "known_for", "links", "next")

    def __init__(self, links: Links) -> None:
        self.links = links
        self.current: Any = None
        self.known_for: Any = None
        self.is_derailed = False

    def look_ahead(self) -> None:
        """Learns what the host has fetched. Called before each change."""
        if self.current is not self.known_for:
            self.known_for = self.current
            self.next = self.links.following(self.current.operation)

    def leaving(self, op: Any) -> None:
        """`op` is about to leave its place."""
        if self.known_for is not None and self.next is not None and self.next == op:
            self.is_derailed, self.next = True, self.links.following(op)

    def block_leaving(self, block: Any) -> None:
        """`block` is about to leave its region."""

    def forget(self) -> None:
        """Native code is about to run, which may free any operation."""
        if not self.is_derailed:
            self.current = self.known_for = None


def iterate(cursors: list[Cursor], links: Links, native: Callable[[], Any]) -> Iterator[Any]:
    """What the host's iterator yields, but for operations that left before their turn."""
    cursor = Cursor(links)
    try:
        cursors.append(cursor)
        for cursor.current in native():
            yield cursor.current
            if cursor.is_derailed:
                break
        while cursor.is_derailed and cursor.next is not None:
            cursor.current = cursor.next.opview
            cursor.look_ahead()
            yield cursor.current
    finally:
        cursors.remove(cursor)


class WalkCursor(Cursor):
    """Follows a `walk`, which has fetched an operation in each block that it is inside."""

    __slots__ = ("culprit", "is_post_order", "levels", "root")

    def __init__(self, links: Links, root: Any, *, is_post_order: bool) -> None:
        super().__init__(links)
        self.root = root
        self.is_post_order = is_post_order
        self.levels: list[tuple[int, int, Any]] = []
        """From the inside out: the addresses of an operation and its block, and the next one."""

    def look_ahead(self) -> None:
        if self.current is self.known_for:
            return
        self.known_for = self.current
        known = {level[0]: depth for depth, level in enumerate(self.levels)}
        if not (self.is_post_order and len(self.current.regions)):
            # It has just been reached. Any earlier visit was before it moved.
            known.pop(address(self.current), None)
        levels = []
        for op in enclosing(self.current):
            if op == self.root:
                break
            if (depth := known.get(address(op))) is not None:
                levels += self.levels[depth:]
                break
            levels.append((address(op), self.links.block_of(op), self.links.following(op)))
        self.levels = levels

    def leaving(self, op: Any) -> None:
        if any(following is not None and following == op for _, _, following in self.levels):
            self.is_derailed, self.culprit = True, op

    def block_leaving(self, block: Any) -> None:
        if any(level[1] == address(block) for level in self.levels):
            self.is_derailed, self.culprit = True, self.links.owner_of(block)

    def forget(self) -> None:
        self.current = self.known_for = None
        self.levels = []
