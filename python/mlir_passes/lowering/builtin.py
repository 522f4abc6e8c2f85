"""The built-in pipeline `lower-to-llvm`. It names only passes that MLIR 19 and later all have."""

from __future__ import annotations

import functools

from ..model.pipeline import Pipeline
from ..model.registered.definition import Definition, signature_of
from ..model.registered.registry import Entry
from . import gap_passes

LOWER_TO_LLVM = "lower-to-llvm"

_STAGES = {
    "tosa": """
        func.func(tosa-optional-decompositions, tosa-infer-shapes, tosa-make-broadcastable),
        tosa-to-scf,
        func.func(tosa-to-linalg-named, tosa-to-linalg),
        tosa-to-arith{include-apply-rescale=true},
        tosa-to-tensor
    """,
    "tensors": """
        decompose-linalg, convert-elementwise-to-linalg, convert-tensor-to-linalg, canonicalize, cse
    """,
    "bufferize": """
        read-only-arguments,
        one-shot-bufferize{bufferize-function-boundaries=true allow-return-allocs-from-loops=true
                           function-boundary-type-conversion=identity-layout-map}
    """,
    "deallocate": """
        drop-deallocs, lift-cf-to-scf, func.func(lower-vector-mask),
        buffer-deallocation-pipeline, convert-bufferization-to-memref
    """,
    "loops": """
        strided-copies-to-linalg,
        convert-linalg-to-loops,
        func.func(lower-vector-multi-reduction),
        convert-vector-to-scf,
        expand-strided-metadata,
        lower-affine,
        convert-scf-to-cf
    """,
    "llvm": """
        expm1-to-tanh, convert-math-to-funcs, arith-expand, memref-expand, booleans-as-vectors,
        convert-math-to-llvm{approximate-log1p=false}, convert-math-to-libm, convert-vector-to-llvm,
        finalize-memref-to-llvm, convert-func-to-llvm, convert-to-llvm,
        reconcile-unrealized-casts
    """,
}


@functools.cache
def _lower_to_llvm() -> Pipeline:
    stages = [Pipeline(text, name=name) for name, text in _STAGES.items()]
    return Pipeline(stages, name=LOWER_TO_LLVM, anchor="builtin.module")


def entries() -> dict[str, Entry]:
    """What the registry starts with."""
    bodies = {body.__name__.replace("_", "-"): body for body in gap_passes.ALL}
    passes = {
        name: Definition(name, body, signature_of(name, body)) for name, body in bodies.items()
    }
    return {**passes, LOWER_TO_LLVM: _lower_to_llvm}
