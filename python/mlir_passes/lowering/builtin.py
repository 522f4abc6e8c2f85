"""The built-in pipeline `lower-to-llvm`, and the names of its Python passes.

Every program that names a pass loads this file, so it imports a pass only when that is named.
"""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable

from ..model.pipeline import Pipeline
from ..model.registered.definition import Definition, signature_of
from ..model.registered.registry import Entry

LOWER_TO_LLVM = "lower-to-llvm"

_PASSES = {
    "gaps.aliasing": ["read-only-arguments"],
    "gaps.deallocation": [
        "mark-shared-buffers",
        "hide-manual-memory",
        "drop-deallocs",
        "restore-manual-memory",
    ],
    "gaps.dialects": [
        "shape-ops-to-arith",
        "sparse-tensors-to-loops",
        "tm-tensor-to-buffers",
        "async-to-coroutines",
        "drop-schedules",
        "assume-spirv-target",
    ],
    "gaps.linalg": ["decompose-linalg", "strided-copies-to-linalg"],
    "gaps.math": ["expm1-to-tanh", "expand-math-ops"],
    "gaps.memory": ["normalize-layouts", "expand-memref-ops", "share-runtime-declarations"],
    "gaps.narrow_floats": ["emulate-narrow-floats"],
    "gaps.narrow_memory": ["unpack-narrow-vectors", "booleans-as-vectors"],
    "gaps.stack": ["bound-the-stack"],
    "gaps.tensors": ["prepare-tosa", "expand-tensor-ops"],
    "gaps.vectors": ["expand-vector-ops", "unroll-vector-rows"],
    "stablehlo": ["expand-stablehlo-ops"],
}


@functools.cache
def _lower_to_llvm() -> Pipeline:
    from .order import STAGES, in_stages

    return in_stages(STAGES, LOWER_TO_LLVM)


@functools.cache
def _definition(module: str, name: str) -> Definition:
    """The passes load dialects and run others, so are reentrant."""
    body = getattr(importlib.import_module(f".{module}", __package__), name.replace("-", "_"))
    return Definition(name, body, signature_of(name, body), reentrant=True)


def entries() -> dict[str, Callable[[], Entry]]:
    """What the registry starts with."""
    passes = {
        name: functools.partial(_definition, module, name)
        for module, names in _PASSES.items()
        for name in names
    }
    return {**passes, LOWER_TO_LLVM: lambda: _lower_to_llvm}
