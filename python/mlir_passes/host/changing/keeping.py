"""Keeping IR alive for the handles that `find` returned, which do not do that themselves.

A handle takes neither attributes nor weak references. So we hold it along with its module, and let
go of both once ours is its last reference. That would delay the freeing of an operation that the
user detaches and drops, so it is done only for our own copies, and for IR that would else be gone.
"""

from __future__ import annotations

import gc
import weakref
from collections import deque
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeVar

from ..discovery import host_of
from ..host import Host
from .handles import is_last_reference, shared
from .links import address, links_of
from .mutators import get_guard

_T = TypeVar("_T")

_keepers: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
"""By the address of an outermost operation, what keeps it alive."""


@dataclass
class _Keeper:
    """Holds a module, or a detached operation, which takes no weak reference."""

    owner: Any


class _Held:
    """Handles with their keepers."""

    def __init__(self) -> None:
        self._entries: deque[tuple[list[Any], Any]] = deque()
        self._room = 0

    def add(self, handles: list[Any], keeper: Any) -> None:
        """The latest always stays until the next, for the rest of the expression that found it."""
        if not self._room:
            gc.callbacks.append(self._on_collection)
        if len(self._entries) >= self._room:
            self._sweep()
        self._entries.append((handles, keeper))

    def _on_collection(self, phase: str, details: dict[str, int]) -> None:
        if phase == "stop" and details["generation"] == 2:
            self._sweep()

    def _sweep(self) -> None:
        # Another thread, or a collection, may add or sweep in the middle of this.
        entries, self._entries = self._entries, deque()
        # An old host gives out one handle many times, and its entries must not keep one another.
        unique = list({id(each): each for handles, _ in entries for each in handles}.values())
        for handles, _ in entries:
            handles[:] = map(id, handles)
        in_use = {id(each): each for each in shared(unique)}
        unique.clear()
        for keys, keeper in entries:
            if handles := [in_use[key] for key in keys if key in in_use]:
                self._entries.append((handles, keeper))
        self._room = 2 * len(self._entries) + 1


_held = _Held()


class Remains:
    """Keeps what a pass has erased for as long as a handle that may be of it is in use."""

    def __init__(self) -> None:
        self.handles: dict[int, Any] | None = {}
        """Until the pass ends, those that have outlasted their lists, by `id`."""
        self.graveyard: Any = None

    def add(self, handles: list[Any]) -> None:
        """The pass may still be running."""
        if self.handles is not None:
            self.handles.update(zip(map(id, handles), handles, strict=True))
        elif self.graveyard is not None:
            _held.add(handles, self)

    def close(self, graveyard: Any) -> None:
        """The pass has ended."""
        handles = list(self.handles.values()) if graveyard and self.handles else []
        self.handles, self.graveyard = None, graveyard
        if in_use := shared(handles):
            _held.add(in_use, self)


def handed_out(copy: _T) -> _T:
    """Marks a copy that we made for the user, who may well keep only what `find` gives of it."""
    if isinstance(copy, host_of(copy).ir.Module):
        _keepers[address(copy.operation)] = copy
    return copy


class Found(list[Any]):
    """A list of handles that keeps their IR alive, and leaves it to those that outlast it."""

    __slots__ = ("_home", "_keeper", "_owner")

    def keep(self, host: Host, owner: Any) -> None:
        """`owner` is what was searched."""
        self._owner = [owner]
        self._keeper = self._home = None
        if (guard := get_guard()) is not None:
            self._keeper = guard.remains
        else:
            op = owner.operation
            self._home = address(op) if isinstance(owner, host.ir.Module) or _is_loose(op) else None
            self._keeper = _keepers.get(links_of(host).homes(op)[0]) if _keepers else None

    def _hold(self, handles: list[Any]) -> None:
        if self._keeper is None and self._home and is_last_reference(self._owner, 0):
            self._keeper = _keepers[self._home] = _Keeper(self._owner[0])
        if self._keeper is None or not (in_use := shared(handles)):
            return
        if isinstance(self._keeper, Remains):
            self._keeper.add(in_use)
        else:
            _held.add(in_use, self._keeper)

    def pop(self, index: SupportsIndex = -1, /) -> Any:
        handle = super().pop(index)
        self._hold([handle])
        return handle

    def __del__(self) -> None:
        if hasattr(self, "_keeper"):
            self._hold(self)


def _is_loose(op: Any) -> bool:
    try:
        op.parent  # noqa: B018
    except ValueError:
        return True
    return False
