"""Contexts as ``mlir-opt`` sets them up."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from .known import KNOWN_HOSTS

if TYPE_CHECKING:
    from . import Host


def lazy_context(host: Host) -> Any:
    """Like `known.new_context`, but a dialect is loaded only when the input or a pass needs it.

    That changes results: ``canonicalize`` and ``convert-to-llvm`` take their patterns from the
    dialects that are loaded.
    """
    ir = SimpleNamespace(Context=_lazy_class(host.ir.Context))
    known = KNOWN_HOSTS.get(host.package)
    return known.make_context(ir) if known and known.make_context else ir.Context()


@functools.cache
def _lazy_class(base: type) -> type:
    def __init__(self: Any) -> None:
        # The bindings' constructor loads everything, and not every release can be told not to.
        self.load_all_available_dialects = lambda: None
        base.__init__(self)  # type: ignore[misc]
        del self.load_all_available_dialects

    return type("Context", (base,), {"__init__": __init__})


def irdl_loader(host: Host) -> Callable[[Any], None] | None:
    """The function that loads the dialects defined by an IRDL module, if `host` has one."""
    try:
        extension = importlib.import_module(f"{host.package}._mlir_libs._mlirDialectsIRDL")
    except ImportError:
        return None
    loader: Callable[[Any], None] = extension.load_dialects
    return loader
