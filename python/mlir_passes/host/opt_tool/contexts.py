"""Contexts as ``mlir-opt`` sets them up."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from ..host import Host
from ..internals.forking import survives
from ..known import load_torch_dialects, new_context


def lazy_context(host: Host) -> Any:
    """Like `known.new_context`, but a dialect is loaded only when the input or a pass needs it.

    That changes results: ``canonicalize`` and ``convert-to-llvm`` take their patterns from the
    dialects that are loaded. A vendor whose set-up needs them loaded gets a plain context.
    """
    return _lazy_context(host) if _can_be_lazy(host) else new_context(host)


@functools.cache
def _can_be_lazy(host: Host) -> bool:
    # Trying it forks, which adds a tenth to a short command. Upstream's own set-up needs no trial.
    is_upstream = host.package == "mlir" and not host.module("_mlir_libs._site_initialize_0")
    return is_upstream or survives(lambda: _lazy_context(host))


def _lazy_context(host: Host) -> Any:
    if host.package == "torch_mlir":
        # That loads whatever is registered, so it has to come before upstream's dialects are.
        return _lazy_class(host.ir.Context)(first=load_torch_dialects)
    return new_context(host, SimpleNamespace(Context=_lazy_class(host.ir.Context)))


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
    irdl = host.module("_mlir_libs._mlirDialectsIRDL") or host.imported_native("_mlirDialectsIRDL")
    return getattr(irdl, "load_dialects", None)
