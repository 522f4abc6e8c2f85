"""Where a guard begins and ends."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ...host import Host, host_of
from ...host.changing.mutators import call_with_guard, get_guard, set_guard, shortcuts_for
from ...model.interrupts import InterruptSafeLock
from .closing import close, settle
from .guard import Guard
from .handlers import building, install

_T = TypeVar("_T")
_lock = InterruptSafeLock()
_install = functools.cache(install)


def _new_guard(host: Host, root: Any, name: str) -> Guard:
    with _lock:
        _install(host)
    guard = Guard(host, root, name)
    guard.shortcuts = shortcuts_for(host, root, building.adopt)
    return guard


def guarded(host: Host, root: Any, name: str, run: Callable[[], bool], visitor: Any = None) -> None:
    """Guards a pass on `root` while it runs. `run` returns whether it has succeeded so far."""
    guard, outer, has_failed = _new_guard(host, root, name), get_guard(), True
    guard.visitor = visitor
    # Ctrl-C can arrive after any call, so none stands between the state and its `try`.
    try:
        set_guard(guard)
        has_failed = not run()
    finally:
        set_guard(outer)
        call_with_guard(None, close, guard, has_failed)


@contextmanager
def guard_of(op: Any, name: str = "") -> Iterator[Guard]:
    """The running pass's guard. If it has none, one for the block, of the pass of this name."""
    if (guard := get_guard()) is not None:
        yield guard
        return
    guard, has_failed = _new_guard(host_of(op), op.operation, name), True
    try:
        set_guard(guard)
        yield guard
        has_failed = False
    finally:
        set_guard(None)
        close(guard, has_failed)


def unguarded(function: Callable[..., _T], /, *args: Any, **kwargs: Any) -> _T:
    """Calls a function in which native code changes the IR, with this thread's guard set aside."""
    if (guard := get_guard()) is not None:
        call_with_guard(None, settle, guard)
    return call_with_guard(None, function, *args, **kwargs)
