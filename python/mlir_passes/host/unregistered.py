"""What a host needs to hold a dialect that is written in Python.

No host can register such a dialect in full, and all accept unregistered operations, whose types
and attributes are opaque. So that is what its operations are underneath.
"""

from __future__ import annotations

import functools
import sys
import types
from collections.abc import Callable, Iterable
from typing import Any

from .backends.context_lock import lock_of
from .host import Host
from .internals.dialect_modules import settle_dialects


def admit_dialects(context: Any) -> None:
    """Has MLIR accept unregistered operations from now on.

    `allow_unregistered_dialects` goes on saying what the user wants, which our verifier enforces.
    """
    if admits_dialects(context):
        return
    lock: Any = lock_of(context)
    if lock._is_owned():  # MLIR would abort.
        raise RuntimeError(
            "a dialect cannot be loaded while a pass runs; define or import it before the run"
        )
    with lock:
        if not admits_dialects(context):
            wanted = context.allow_unregistered_dialects
            context.allow_unregistered_dialects = True
            context.__class__ = _admitting(context.__class__)
            context.allow_unregistered_dialects = wanted


def admits_dialects(context: Any) -> bool:
    """Whether `admit_dialects` has been called on it."""
    return hasattr(type(context), "_admits_dialects")


@functools.cache
def _admitting(base: Any) -> type:
    # The plain attribute hides the host's property, so that a value lands in the instance.
    members = {"allow_unregistered_dialects": False, "_admits_dialects": True}
    return type(base.__name__, (base,), {**members, "__module__": base.__module__})


def register_views(host: Host, views: Iterable[Any]) -> None:
    """Makes these classes what `opview` gives for their operations."""
    for view in views:
        host.extension.globals._register_operation_impl(view.OPERATION_NAME, view, replace=True)
        settle_dialects(host.extension, [view.OPERATION_NAME])


def register_caster(host: Host, opaque: Any, cast: Callable[[Any], Any]) -> None:
    """Has the host hand out `cast(value)` for each `OpaqueType`, or each `OpaqueAttr`."""
    host.extension.register_type_caster(opaque.static_typeid, replace=True)(cast)


def allow_subscripts(host: Host) -> None:
    """Lets annotations say `ir.IntegerType[32]`, as the newest hosts do by themselves."""
    for base in (host.ir.Type, host.ir.Attribute):
        if not hasattr(base, "__class_getitem__"):
            base.__class_getitem__ = classmethod(types.GenericAlias)


def own_dialect_classes(host: Host) -> list[Any]:
    """The dialects that were made with the host's own `dialects.ext`, the oldest first."""
    module = sys.modules.get(f"{host.package}.dialects.ext")
    return module.Dialect.__subclasses__() if hasattr(module, "Dialect") else []  # type: ignore[union-attr]
