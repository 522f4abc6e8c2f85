"""Contexts as ``mlir-opt`` sets them up."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ..host import Host
from ..known import KNOWN_HOSTS, load_torch_dialects


def lazy_context(host: Host) -> Any:
    """Like `known.new_context`, but a dialect is loaded only when the input or a pass needs it.

    That changes results: ``canonicalize`` and ``convert-to-llvm`` take their patterns from the
    dialects that are loaded.
    """
    if host.package == "torch_mlir":
        # That loads whatever is registered, so it has to come before upstream's dialects are.
        return _lazy_class(host.ir.Context)(first=load_torch_dialects)
    ir = SimpleNamespace(Context=_lazy_class(host.ir.Context))
    known = KNOWN_HOSTS.get(host.package)
    return known.make_context(ir) if known and known.make_context else ir.Context()


@functools.cache
def _lazy_class(base: Any) -> Any:
    def __init__(self: Any, first: Callable[[Any], None] = lambda context: None) -> None:
        def append_dialect_registry(registry: Any) -> None:
            first(self)
            base.append_dialect_registry(self, registry)

        # The bindings' constructor loads everything, and not every release can be told not to.
        vars(self).update(
            append_dialect_registry=append_dialect_registry,
            load_all_available_dialects=lambda: None,
        )
        base.__init__(self)
        del self.append_dialect_registry, self.load_all_available_dialects

    return type("Context", (base,), {"__init__": __init__})


def irdl_loader(host: Host) -> Callable[[Any], None] | None:
    """The function that loads the dialects defined by an IRDL module, if `host` has one."""
    try:
        extension = importlib.import_module(f"{host.package}._mlir_libs._mlirDialectsIRDL")
    except ImportError:
        return None
    loader: Callable[[Any], None] = extension.load_dialects
    return loader
