"""Hooking the methods with which a host's Python classes change the IR."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from ... import _native
from ..host import Host

get_guard = _native.get_guard
set_guard = _native.set_guard

_T = TypeVar("_T")

_lock = threading.Lock()
hooked: set[Host] = set()


def hook(host: Host, handlers: Mapping[str, Callable[..., Any]], quiet_file: str) -> None:
    """Sends calls of each `Class.method` that the host has to `handler(guard, original, ...)`.

    That holds for good, but only on a thread that has a guard. Frames of `quiet_file` stay out of
    the locations that the host makes from tracebacks.
    """
    with _lock:
        if host in hooked:
            return
        extension = host.extension
        classes = vars(extension.ir) | vars(extension.passmanager)
        for path, handler in handlers.items():
            class_name, _, name = path.partition(".")
            owner = classes[class_name]
            if name in vars(owner):
                # With fewer arguments, this only makes a view of an operation that exists.
                fewest = 3 if path == "OpView.__init__" else 0
                setattr(owner, name, _hooked(owner, name, handler, fewest))
                if name == "__init__":
                    _native.construct_through_init(owner)
        if hasattr(extension.globals, "register_traceback_file_exclusion"):
            extension.globals.register_traceback_file_exclusion(quiet_file)
        hooked.add(host)


def _hooked(owner: type, name: str, handler: Callable[..., Any], fewest: int) -> object:
    member = inspect.getattr_static(owner, name)
    if isinstance(member, property):
        return property(_native.hook(member.fget, handler, fewest), doc=member.__doc__)
    if isinstance(member, classmethod):
        return classmethod(_native.hook(member.__func__, handler, fewest))
    is_static = isinstance(member, staticmethod) or type(member).__name__ == "nb_func"
    method = _native.hook(getattr(owner, name), handler, fewest)
    return staticmethod(method) if is_static else method


def call_with_guard(guard: object, function: Callable[..., _T], *args: Any, **kwargs: Any) -> _T:
    """Calls a function while this thread has that guard, or with `None` the host's own methods."""
    outer = get_guard()
    # Ctrl-C can arrive after any call, so none stands between the state and its `try`.
    try:
        set_guard(guard)
        return function(*args, **kwargs)
    finally:
        set_guard(outer)


def current_insertion_point(host: Host) -> Any:
    """That of the innermost `with` block, or `None`."""
    try:
        return host.ir.InsertionPoint.current
    except ValueError:
        return None


def context_of(host: Host, value: Any) -> Any:
    """The context of a value, which MLIR 19's own property fails to return."""
    return value.type.context if host.is_before_22 else value.context


def invalidate(host: Host, around: Any, handles: Iterable[Any]) -> None:
    """Makes handles under `around` raise from now on: these, and all that the host knows of."""
    if host.is_before_22:
        host.invalidate_inside(around)
    else:
        for handle in handles:
            handle._set_invalid()
