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

# A new name starts with `mp-`, so that it takes none that a user's program registers.
_PASSES = {
    "checks.accesses": ["mp-check-accesses"],
    "checks.tensors": ["mp-check-tensor-sizes"],
    "deallocation.freeing": ["mp-free-buffers"],
    "deallocation.hiding": ["mp-hide-manual-memory", "mp-restore-manual-memory"],
    "deallocation.manual": ["mp-mark-shared-buffers", "drop-deallocs"],
    "faults.avoiding": [
        "mp-avoid-tosa-faults",
        "mp-avoid-early-faults",
        "mp-avoid-loop-faults",
        "mp-avoid-late-faults",
        "mp-avoid-translation-faults",
    ],
    "faults.names": ["mp-rename-library-names", "mp-name-c-interfaces"],
    "gaps.aliasing": ["read-only-arguments"],
    "gaps.chains": ["mp-split-tensor-chains"],
    "gaps.copies": ["mp-drop-self-copies"],
    "gaps.dialects": [
        "mp-shape-ops-to-arith",
        "mp-tm-tensor-to-buffers",
        "mp-async-to-coroutines",
        "mp-drop-schedules",
    ],
    "gaps.linalg": ["decompose-linalg", "strided-copies-to-linalg"],
    "gaps.floats.accumulators": ["mp-widen-accumulators"],
    "gaps.floats.math": ["expm1-to-tanh", "mp-expand-math-ops"],
    "gaps.memory": [
        "mp-normalize-layouts",
        "mp-expand-memref-ops",
        "mp-share-runtime-declarations",
    ],
    "gaps.floats.narrow": ["mp-emulate-narrow-floats"],
    "gaps.vectors.narrow_memory": ["mp-unpack-narrow-vectors", "booleans-as-vectors"],
    "gaps.outlining": ["mp-outline-loop-nests", "mp-outline-parallel-bodies"],
    "gaps.sparse": ["mp-sparse-tensors-to-loops"],
    "gaps.stack": ["mp-bound-the-stack"],
    "gaps.tensors": ["mp-expand-tensor-ops"],
    "gaps.tosa": ["mp-prepare-tosa", "mp-finish-tosa"],
    "gaps.vectors.operations": ["mp-expand-vector-ops", "mp-unroll-vector-rows"],
    "spirv": ["mp-assume-spirv-target", "mp-check-spirv-widths"],
    "stablehlo": ["mp-expand-stablehlo-ops"],
}


@functools.cache
def _lower_to_llvm() -> Pipeline:
    from .order import STAGES, in_stages

    return in_stages(STAGES, LOWER_TO_LLVM)


@functools.cache
def _definition(module: str, name: str) -> Definition:
    """The passes load dialects and run others, so are reentrant."""
    function = name.removeprefix("mp-").replace("-", "_")
    body = getattr(importlib.import_module(f".{module}", __package__), function)
    return Definition(name, body, signature_of(name, body), reentrant=True)


def entries() -> dict[str, Callable[[], Entry]]:
    """What the registry starts with."""
    passes = {
        name: functools.partial(_definition, module, name)
        for module, names in _PASSES.items()
        for name in names
    }
    return {**passes, LOWER_TO_LLVM: lambda: _lower_to_llvm}
