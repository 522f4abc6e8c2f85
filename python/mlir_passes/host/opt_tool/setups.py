"""Calling the `setup_context` of plug-ins and of loaded modules."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from functools import partial
from types import ModuleType
from typing import Any

from ...model.errors import Error, warn
from ...model.registered import registry
from ..discovery import host_of, new_context
from ..internals.forking import survives


def call_setup(module: ModuleType, context: Any, *, is_asked_for: bool) -> None:
    """Calls a module's `setup_context`. A plug-in's failure only warns, unless it was asked for."""
    host = host_of(context)
    with contextlib.suppress(ValueError):
        context.get_dialect_descriptor("irdl")  # `dialects.ext` builds on it, and loads nothing.
    try:
        with context, host.ir.Location.unknown():
            module.setup_context(context)
    except Exception as error:
        if is_asked_for:
            raise
        problem = f"{type(error).__name__}: {error}"
        warn(f"the setup_context of the plug-in {module.__name__!r} failed: {problem}")


def set_up_by_plugins(context: Any) -> None:
    """Calls the `setup_context` of each installed plug-in on a new context."""
    modules = [each for each in registry.plugin_modules() if hasattr(each, "setup_context")]
    # MLIR ends the process if two of them load one IRDL dialect.
    if len(modules) > 1 and not survives(partial(_try_all, host_of(context).package, modules)):
        names = " and ".join(repr(each.__name__) for each in modules)
        raise Error(f"the plug-ins {names} cannot all be set up; they may load one dialect twice")
    for module in modules:
        call_setup(module, context, is_asked_for=False)


def _try_all(package: str, modules: Sequence[ModuleType]) -> None:
    context = new_context(package)
    context.enable_multithreading(False)
    for module in modules:
        with contextlib.suppress(Exception):
            call_setup(module, context, is_asked_for=True)
