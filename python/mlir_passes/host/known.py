"""What the well-known hosts need before all their passes and dialects appear.

A host needs no entry here: an entry only adds the vendor's own set-up, for code that has to make a
context by itself.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from . import layout
from .bindings import Bindings


@dataclass(frozen=True)
class KnownHost:
    """A vendor's set-up."""

    distribution: str
    """What to install to get this host."""
    register_passes: Callable[[], object] | None = None
    """Registers the passes that importing ``<package>.ir`` does not. Safe to call again."""
    make_context: Callable[[Any], Any] | None = None
    """Makes a context that has the vendor's dialects, given the host's ``ir`` module."""
    shares_threads: bool = False
    """Whether all its contexts use one pool, which releases before MLIR 21 cannot be asked."""


def _torch_dialect() -> Any:
    return importlib.import_module("torch_mlir.dialects.torch")


def _torch_passes() -> None:
    _torch_dialect()
    with contextlib.suppress(ImportError):  # StableHLO is a build option.
        importlib.import_module("torch_mlir._mlir_libs._stablehlo").register_stablehlo_passes()


def load_torch_dialects(context: Any) -> None:
    """Loads `torch`, and with it every dialect that `context` has registered so far.

    Only torch-mlir's C API registers `torch_c` and `tm_tensor`.
    """
    import ctypes

    _torch_dialect().register_dialect(context)
    library = ctypes.CDLL(sys.modules["torch_mlir._mlir_libs._torchMlir"].__file__)
    if hasattr(library, "torchMlirRegisterAllDialects"):
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        unwrap = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
        pointer = unwrap(context._CAPIPtr, b"torch_mlir.ir.Context._CAPIPtr")
        library.torchMlirRegisterAllDialects(ctypes.c_void_p(pointer))
    with contextlib.suppress(ImportError):
        importlib.import_module("torch_mlir._mlir_libs._stablehlo").register_dialect(context, False)


def _torch_context(ir: Any) -> Any:
    context = ir.Context()
    load_torch_dialects(context)
    context.load_all_available_dialects()
    return context


def _jax_context(ir: Any) -> Any:
    if importlib.util.find_spec("jax") is None:
        return ir.Context()
    lowering = importlib.import_module("jax._src.interpreters.mlir")
    # `make_ir_context` hands the same context to several callers in recent releases.
    return getattr(lowering, "_create_ir_context", lowering.make_ir_context)()


def _jax_passes() -> None:
    # JAX registers its passes along with its dialects.
    _jax_context(importlib.import_module("jaxlib.mlir.ir"))
    importlib.import_module("jaxlib.mlir.dialects.stablehlo").register_stablehlo_passes()
    with contextlib.suppress(ImportError):  # MHLO is deprecated.
        importlib.import_module("jaxlib.mlir.dialects.mhlo").register_mhlo_passes()


KNOWN_HOSTS: Mapping[str, KnownHost] = MappingProxyType(
    {
        "mlir": KnownHost("mlir-passes[mlir]"),
        "iree.compiler": KnownHost("iree-base-compiler", shares_threads=True),
        "torch_mlir": KnownHost("torch-mlir", _torch_passes, _torch_context),
        "circt": KnownHost("circt"),
        "jaxlib.mlir": KnownHost("jax", _jax_passes, _jax_context),
    }
)
"""The well-known hosts by package name, in order of preference."""


def installed_hosts() -> list[str]:
    """The hosts that are installed, the well-known ones first. Imports none of them."""
    return list(dict.fromkeys([*filter(layout.is_installed, KNOWN_HOSTS), *layout.hosts_under()]))


def default_packages() -> list[str]:
    """The installed hosts that stand in when none is named: the well-known ones, if any are."""
    return [*filter(layout.is_installed, KNOWN_HOSTS)] or layout.hosts_under()


def new_context(host: Bindings, ir: Any = None) -> Any:
    """A new context of `host`, with the vendor's dialects. `ir` supplies another `Context`."""
    known = KNOWN_HOSTS.get(host.package)
    if known is not None and known.make_context is not None:
        return known.make_context(ir or host.ir)
    context = (ir or host.ir).Context()
    # The convention of CIRCT, and of all that embeds it.
    if register := getattr(sys.modules[host.package], "register_dialects", None):
        with contextlib.suppress(TypeError):  # Another kind takes a registry, and has been called.
            register(context)
    return context
