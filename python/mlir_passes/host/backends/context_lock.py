"""Guarding a context against other threads, and against use in the child of a fork."""

from __future__ import annotations

import _thread
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

from ...model.ir import Context


class _Lock(_thread.RLock):  # type: ignore[misc]
    """The state of one context. It lives as long as the context, or while it is held.

    It is the lock itself: Ctrl-C in an `__enter__` or `__exit__` written in Python would keep it.
    """

    lost_threads = False


_locks: weakref.WeakValueDictionary[int, _Lock] = weakref.WeakValueDictionary()
_owners: weakref.WeakKeyDictionary[Any, _Lock] = weakref.WeakKeyDictionary()
_table_lock = threading.Lock()
_forking_with_workers = False


def lock_of(context: Context, is_threaded: Callable[[Context], bool]) -> _Lock:
    """The lock that a native run holds.

    The hosts' own runs exclude each other through the GIL. Ours release it, and two at once on
    one context would take each other's diagnostics, or load a dialect under each other.
    """
    lock = _locks.get(id(context))
    if lock is None:
        with _table_lock:
            lock = _locks.setdefault(id(context), _Lock())
            if hasattr(context, "__weakref__") or type(context).__weakrefoffset__:
                _owners[context] = lock
    if lock.lost_threads:
        lock.lost_threads = False
        lock.lost_threads = is_threaded(context)
        if lock.lost_threads:
            raise RuntimeError(
                "this context's threads were left behind by a fork, so a run would hang; start the "
                "child with the 'spawn' method, or give it a new context with multithreading off"
            )
    return lock


def _has_workers() -> bool:
    """Whether LLVM has started threads. Where the system does not tell, it may have."""
    try:
        for task in os.listdir("/proc/self/task"):
            with open(f"/proc/self/task/{task}/comm") as name:
                if name.read().startswith("llvm-worker"):
                    return True
    except OSError:
        return True
    return False


def _before_fork() -> None:
    global _forking_with_workers
    _forking_with_workers = bool(_locks) and _has_workers()


def _after_fork() -> None:
    global _table_lock
    _table_lock = threading.Lock()
    for lock in _locks.values():
        lock.lost_threads |= _forking_with_workers


os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
