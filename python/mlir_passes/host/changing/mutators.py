"""Hooking the methods with which a host's Python classes read and change the IR."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from ... import _native
from ...model.errors import Error
from ..host import Host
from .links import links_of

get_guard = _native.get_guard
set_guard = _native.set_guard
set_watching = _native.set_watching
Placer = _native.Placer
NativeWorklist = _native.Worklist

_T = TypeVar("_T")


def hook(
    host: Host,
    path: str,
    *,
    handler: Callable[..., Any] | None = None,
    shortcut: str = "",
    watcher: Callable[..., Any] | None = None,
    looks_around: bool = False,
) -> None:
    """Wraps `Class.method` for good, if the host has it. Each wrapper refuses a freed value.

    Args:
        host: The host whose class it is.
        path: The names of the class and the method.
        handler: Called as `handler(guard, original, ...)` on a thread that has a guard.
        shortcut: The method of the extension's `Shortcuts` that is tried before the handler.
        watcher: Called as `watcher(original, ...)` outside a run.
        looks_around: Whether it leads a pattern to IR other than its operation's producers.
    """
    class_name, _, name = path.partition(".")
    owner = (vars(host.extension.ir) | vars(host.extension.passmanager))[class_name]
    if name not in vars(owner):
        return
    # With fewer arguments, this only makes a view of an operation that exists.
    fewest = 3 if path == "OpView.__init__" else 0

    def wrap(original: object) -> Any:
        value = host.extension.ir.Value
        return _native.hook(original, value, handler, shortcut, watcher, fewest, looks_around)

    member = inspect.getattr_static(owner, name)
    if isinstance(member, property):
        setattr(owner, name, property(wrap(member.fget), doc=member.__doc__))
    elif isinstance(member, classmethod):
        setattr(owner, name, classmethod(wrap(member.__func__)))
    elif isinstance(member, staticmethod) or type(member).__name__ == "nb_func":
        setattr(owner, name, staticmethod(wrap(getattr(owner, name))))
    else:
        setattr(owner, name, wrap(getattr(owner, name)))
    if name == "__init__" and not _calls_init(owner):
        _native.construct_through_init(owner)
        if not _calls_init(owner):
            raise Error(
                f"the guard cannot see calls of {class_name} in {host.package}; "
                "run plain passes under PassContext(guard=False), and report this host's version"
            )


def _calls_init(cls: Any) -> bool:
    """Whether calling a class heeds an `__init__` that was set later. nanobind's do not."""
    init, token, seen = inspect.getattr_static(cls, "__init__"), object(), []

    def probe(self: Any, *args: Any, **kwargs: Any) -> None:
        if args and args[0] is token:
            seen.append(token)
        init(self, *args, **kwargs)

    cls.__init__ = probe
    try:
        cls(token)
    except (TypeError, AttributeError, RuntimeError):
        pass
    finally:
        cls.__init__ = init
    return bool(seen)


def shortcuts_for(host: Host, root: Any, adopt: Callable[[Any, Any], None]) -> Any:
    """What makes a guard's plain changes in C++, or `None` if the host hides its C API.

    After a build that was not plain, it calls `adopt(guard, op)`.
    """
    links: Any = links_of(host)
    is_native = isinstance(links, _native.Links)
    return _native.Shortcuts(links, host.ir, root, adopt) if is_native else None


def call_with_guard(guard: object, function: Callable[..., _T], *args: Any, **kwargs: Any) -> _T:
    """Calls a function while this thread has that guard, or with `None` the host's own methods."""
    outer = get_guard()
    # Ctrl-C can arrive after any call, so none stands between the state and its `try`.
    try:
        set_guard(guard)
        return function(*args, **kwargs)
    finally:
        set_guard(outer)


def hide_from_locations(host: Host, file: str) -> None:
    """Keeps the frames of a file out of the locations that the host makes from tracebacks."""
    if hasattr(host.extension.globals, "register_traceback_file_exclusion"):
        host.extension.globals.register_traceback_file_exclusion(file)
