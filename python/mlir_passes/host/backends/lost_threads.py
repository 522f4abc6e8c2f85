"""Knowing, in the child of a fork, which contexts wait for threads that are gone.

Those are the contexts that the parent ran on, and any that shares a pool with the parent: all of
IREE's contexts use one pool, and so do JAX's.
"""

from __future__ import annotations

import contextlib
import functools
import os
import weakref
from collections.abc import Callable
from typing import Any

from ...model.ir import Context
from ..bindings import Bindings
from ..known import KNOWN_HOSTS, new_context
from .context_lock import used_contexts

_IsThreaded = Callable[[Context], bool]

_inherited: weakref.WeakSet[Any] = weakref.WeakSet()
_forking_with_workers = False
_has_lost_workers = False


def would_hang(host: Bindings, context: Context, is_threaded: _IsThreaded) -> bool:
    """Whether work that MLIR gives to this context's threads would never be done."""
    if not _has_lost_workers:
        return False
    for old in [each for each in _inherited if isinstance(each, host.context_class)]:
        if not is_threaded(old):
            _inherited.discard(old)  # Turning threads on gives it new ones.
        elif is_threaded(context) and _pool(host, old) == _pool(host, context):
            return True
    return is_threaded(context) and _pool(host, context) == _common_pool(host, is_threaded)


def _pool(host: Bindings, context: Any) -> object:
    """What tells the pool of a threaded context from others."""
    if hasattr(context, "_mlir_thread_pool_ptr"):
        return context._mlir_thread_pool_ptr()
    known = KNOWN_HOSTS.get(host.package)
    return host.package if known and known.shares_threads else id(context)


@functools.cache
def _common_pool(host: Bindings, is_threaded: _IsThreaded) -> object:
    first, second = new_context(host), new_context(host)
    is_common = is_threaded(first) and _pool(host, first) == _pool(host, second)
    return _pool(host, first) if is_common else None


def _has_workers() -> bool:
    """Whether LLVM has started threads. Where the system does not tell, a run may have."""
    try:
        tasks = os.listdir("/proc/self/task")
    except OSError:
        return bool(used_contexts())
    for task in tasks:
        with contextlib.suppress(OSError), open(f"/proc/self/task/{task}/comm", "rb") as name:
            if name.read().startswith(b"llvm-worker"):
                return True
    return False


def _before_fork() -> None:
    global _forking_with_workers
    _forking_with_workers = _has_workers()


def _after_fork() -> None:
    global _has_lost_workers
    if _forking_with_workers:
        _has_lost_workers = True
        _inherited.update(used_contexts())


os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
