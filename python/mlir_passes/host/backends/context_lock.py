"""Keeping two threads from running on one context at once."""

from __future__ import annotations

import os
import weakref
from typing import Any

from ...model.interrupts import InterruptSafeLock
from ...model.ir import Context

_locks: weakref.WeakValueDictionary[int, InterruptSafeLock] = weakref.WeakValueDictionary()
_owners: weakref.WeakKeyDictionary[Any, InterruptSafeLock] = weakref.WeakKeyDictionary()
_table_lock = InterruptSafeLock()


def lock_of(context: Context) -> InterruptSafeLock:
    """The lock that a native run holds. It lives as long as its context, or while it is held.

    The hosts' own runs exclude each other through the GIL. Ours release it, and two at once on
    one context would take each other's diagnostics, or load a dialect under each other.
    """
    lock = _locks.get(id(context))
    if lock is None:
        with _table_lock:
            lock = _locks.setdefault(id(context), InterruptSafeLock())
            if hasattr(context, "__weakref__") or type(context).__weakrefoffset__:
                _owners[context] = lock
    return lock


def used_contexts() -> list[Any]:
    """The live contexts that have been locked."""
    return list(_owners)


def _after_fork() -> None:
    global _table_lock
    _table_lock = InterruptSafeLock()


os.register_at_fork(after_in_child=_after_fork)
