"""What the well-known hosts need before all their passes and dialects appear.

A host needs no entry here: any package with the usual layout (``<package>.ir``) loads as it is.
An entry only adds the vendor's own set-up, for code that has to make a context by itself.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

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


def _circt_context(ir: Any) -> Any:
    context = ir.Context()
    importlib.import_module("circt").register_dialects(context)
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
        "iree.compiler": KnownHost("iree-base-compiler"),
        "torch_mlir": KnownHost("torch-mlir", _torch_passes, _torch_context),
        "circt": KnownHost("circt", None, _circt_context),
        "jaxlib.mlir": KnownHost("jax", _jax_passes, _jax_context),
    }
)
"""The well-known hosts by package name, in order of preference."""


def _is_installed(package: str) -> bool:
    """Whether ``<package>.ir`` exists. `importlib.util.find_spec` would import its parents."""
    if f"{package}.ir" in sys.modules:
        return True
    top, *rest = f"{package}.ir".split(".")
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:  # Something without a spec stands in `sys.modules`.
        return False
    for part in rest:
        if spec is None or spec.submodule_search_locations is None:
            return False
        # Asking by the last part alone keeps a namespace package from looking up its parent.
        locations = list(spec.submodule_search_locations)
        spec = importlib.machinery.PathFinder.find_spec(part, locations)
    return spec is not None


def installed_hosts() -> list[str]:
    """The well-known hosts that are installed, in order of preference. Imports none of them."""
    return [package for package in KNOWN_HOSTS if _is_installed(package)]


def new_context(host: Bindings) -> Any:
    """A new context of `host`, with the vendor's dialects registered."""
    known = KNOWN_HOSTS.get(host.package)
    if known is None or known.make_context is None:
        return host.ir.Context()
    return known.make_context(host.ir)
