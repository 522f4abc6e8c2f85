"""Making the handles that we give out work, or raise.

A host's handle is a bare pointer. So the extension tracks ours for as long as they are in use. Each
keeps the owner of its IR alive, and is invalidated when native code has freed its operation.
"""

from __future__ import annotations

import atexit
import functools
import gc
import os
import sys
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ... import _native
from ..discovery import host_of
from ..host import Host
from .freeing import Snapshot, handles_in
from .links import address, enclosing, links_of
from .mutators import get_guard, hook

track, untrack, sweep = _native.track, _native.untrack, _native.sweep

_T = TypeVar("_T")

_owners: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
"""What keeps each outermost operation alive, by its address."""
_inherited: list[Any] = []
"""In a fork, the parent's owners. A context that went with one would wait for its lost threads."""


@dataclass
class _Owner:
    """Holds the handle of an outermost operation, which takes no weak reference."""

    handle: Any


def owner_of(host: Host, ir: Any) -> object:
    """What keeps alive the IR of a module or an operation, as far as that is known."""
    watch(host)
    links, guard = links_of(host), get_guard()
    root = links.roots(ir.operation)[0]
    if guard is not None and (root == guard.outermost or root in guard.detached):
        return guard.owner  # The guard sees to the rest when the pass ends.
    if isinstance(ir, host.ir.Module):
        _owners[root] = ir
        return ir
    if root != address(ir):
        return _known_owner(host, root)
    # What it uses has to outlast it. Of several handles, only the host knows which one owns it.
    captures = [] if ir.operation.name == "builtin.module" else links.captures(ir.operation)
    used = {each for user, _ in captures for each in links.roots(user)} - {root}
    return [*map(_owners.get, used), _owners.setdefault(root, _Owner(ir)), ir]


def _known_owner(host: Host, root: int) -> object:
    if root not in _owners:
        _note_older_modules(host)
    return _owners.get(root)


def handed_out(copy: _T) -> _T:
    """Marks a copy that we made for the user, who may well keep only what `find` gives of it."""
    owner_of(host_of(copy), copy)
    return copy


def hand_out(op: Any) -> None:
    """Tracks one handle, unless it owns its operation."""
    host, guard = host_of(op), get_guard()
    root = links_of(host).roots(op)[0]
    if guard is not None and guard.outermost == root:
        _native.track_one(op, guard.owner)
    elif root != address(op):
        _native.track_one(op, owner_of(host, op))


def is_last_reference(container: Any, key: Any) -> bool:
    """Whether nothing but `container[key]` refers to that object."""
    return sys.getrefcount(container[key]) == 2  # The argument is the other.


@functools.cache
def watch(host: Host) -> None:
    """Follows what the host's own methods make, move and free outside a run."""
    hook(host, "_OperationBase.erase", watcher=_erase)
    hook(host, "_OperationBase.detach_from_parent", watcher=_detach)
    hook(host, "SymbolTable.erase", watcher=_erase_symbol)
    hook(host, "SymbolTable.__delitem__", watcher=_delete_symbol)
    hook(host, "PassManager.run", watcher=run_own_manager)
    for path in ("_OperationBase.move_after", "_OperationBase.move_before", "Block.append_to"):
        hook(host, path, watcher=_move_self)
    for path in ("Block.append", "InsertionPoint.insert"):
        hook(host, path, watcher=_move_argument)
    for name in ("create", "parse", "parseFile", "_CAPICreate"):
        hook(host, f"Module.{name}", watcher=lambda make, *args, **more: _note(make(*args, **more)))


def _note(module: Any) -> Any:
    """An operation does not lead to the `ir.Module` that owns it."""
    _owners[address(module.operation)] = module
    return module


@functools.cache
def _note_older_modules(host: Host) -> None:
    """Those from before `watch`. The collector does not know those of MLIR 19."""
    for each in gc.get_referrers(host.ir.Module):
        if type(each) is host.ir.Module:
            _note(each)


def _erase(original: Callable[[Any], None], op: Any) -> None:
    snapshot = Snapshot(host_of(op), op.operation, with_root=True)
    original(op)
    snapshot.invalidate_all()


def _erase_symbol(original: Callable[[Any, Any], None], table: Any, /, operation: Any) -> None:
    _erase(functools.partial(original, table), operation)


def _delete_symbol(original: Callable[[Any, str], None], table: Any, name: str, /) -> None:
    _erase(lambda _: original(table, name), table[name])


def _move_self(original: Callable[..., None], moved: Any, /, *args: Any, **kwargs: Any) -> None:
    original(moved, *args, **kwargs)
    for op in [moved] if hasattr(moved, "operation") else moved.operations:
        _rehome(op.operation)


def _move_argument(original: Callable[[Any, Any], None], place: Any, /, operation: Any) -> None:
    original(place, operation)
    _rehome(operation.operation)


def _rehome(op: Any) -> None:
    """Has the handles of what has moved keep the IR alive that it is in now.

    It reads no operand: the host's own conversion may be under way, and have unlinked a block.
    """
    host, (*_, root) = host_of(op), enclosing(op)
    track([op, *handles_in(host, op)], _known_owner(host, address(root)))


def _detach(original: Callable[[Any], Any], handle: Any) -> Any:
    """The handle now owns the operation, which goes with it unless others are in use."""
    detached, op = original(handle), handle.operation
    untrack(op)
    inside = handles_in(host_of(op), op)
    if inside:
        track(inside, owner_of(host_of(op), op))
    return detached


def run_own_manager(
    original: Callable[..., Any], manager: Any, /, *args: Any, **kwargs: Any
) -> Any:
    """The host's own `PassManager.run`."""
    root = getattr(args[0] if args else kwargs.get("operation"), "operation", None)
    if root is None:
        return original(manager, *args, **kwargs)
    with Snapshot(host_of(root), root):
        return original(manager, *args, **kwargs)


gc.callbacks.append(lambda phase, details: sweep() if details["generation"] == 2 else None)
os.register_at_fork(after_in_child=lambda: _inherited.extend(_owners.values()))
atexit.register(_native.untrack_all)
