"""The known order: the steps of `lower-to-llvm`, and what each is for.

It names only native passes that MLIR 19 and later all have, and each of them once, so that a name
is a target. A Python pass runs those that would be needed twice, or that only some hosts have.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..model.pipeline import Pipeline
from ..model.steps.nesting import MODULE
from .deallocation.manual import has_buffers_to_free
from .faults.avoiding import EARLY, LATE, roots_of
from .faults.loops import has_loops_on_tensors
from .faults.names import defines_library_names, has_renamed_wrappers
from .faults.translation import needed_patterns
from .gaps.floats.narrow import ROOTS as FLOAT_OPERATIONS
from .gaps.memory import PATTERNS as MEMREF_PATTERNS
from .gaps.outlining import has_many_nests
from .gaps.sparse import has_sparse_tensors
from .gaps.tosa import is_left_by_tosa
from .gaps.vectors.operations import flatten_integer_op


class Row(NamedTuple):
    """One step."""

    text: str
    needed_by: str | Callable[[Any], object] = "*"
    """The operations that it is there for, as `find` takes them, or a test of the module."""
    in_place: bool = False
    """Whether it may change the IR and leave as many operations of each name."""


_TOSA = "tosa.*"
_ELEMENTWISE = "arith.* math.*"
BUFFERIZE = Row(
    """one-shot-bufferize{bufferize-function-boundaries=true allow-return-allocs-from-loops=true
    function-boundary-type-conversion=identity-layout-map}""",
    in_place=True,
)

STAGES = {
    "tosa": (
        Row("mp-prepare-tosa", _TOSA, in_place=True),
        Row("mp-avoid-tosa-faults", _TOSA, in_place=True),
        Row("func.func(tosa-optional-decompositions)", _TOSA),
        Row("func.func(tosa-infer-shapes)", _TOSA, in_place=True),
        Row("func.func(tosa-make-broadcastable)", _TOSA),
        Row("tosa-to-scf", _TOSA),
        Row("func.func(tosa-to-linalg-named)", _TOSA),
        Row("func.func(tosa-to-linalg)", _TOSA),
        Row("tosa-to-arith{include-apply-rescale=true}", _TOSA),
        Row("tosa-to-tensor", _TOSA),
        Row("mp-finish-tosa", is_left_by_tosa, in_place=True),
    ),
    "tensors": (
        # The next three fold, and build more of what it is for.
        Row("mp-avoid-early-faults", roots_of(EARLY), in_place=True),
        Row("mp-shape-ops-to-arith", "shape.*"),
        Row("decompose-linalg", "linalg.* tensor.pack tensor.unpack"),
        Row(
            "mp-expand-tensor-ops", "tensor.* bufferization.* ml_program.* builtin.* affine.* cf.*"
        ),
        Row("mp-avoid-early-faults", roots_of(EARLY), in_place=True),
        Row("convert-elementwise-to-linalg", _ELEMENTWISE),
        Row("mp-avoid-loop-faults", has_loops_on_tensors, in_place=True),
        Row("mp-sparse-tensors-to-loops", has_sparse_tensors),
        Row("convert-tensor-to-linalg", "tensor.pad"),
    ),
    "bufferize": (
        Row("mp-mark-shared-buffers", has_buffers_to_free, in_place=True),
        Row("mp-tm-tensor-to-buffers", "tm_tensor.*"),
        Row("read-only-arguments", "func.*", in_place=True),
        Row("mp-split-tensor-chains", "linalg.* tensor.* vector.transfer_write"),
        BUFFERIZE,
        Row("mp-drop-self-copies", "memref.* linalg.copy", in_place=True),
    ),
    "deallocate": (
        Row("mp-normalize-layouts", "memref.* affine.*", in_place=True),
        Row("drop-deallocs", "memref.dealloc"),
        Row("func.func(lower-vector-mask)", "vector.mask"),
        Row("mp-free-buffers", has_buffers_to_free),
        Row("convert-bufferization-to-memref", "bufferization.*"),
    ),
    "loops": (
        Row("mp-async-to-coroutines", "async.*"),
        Row("strided-copies-to-linalg", "memref.copy"),
        Row("mp-outline-loop-nests", has_many_nests),
        Row("convert-linalg-to-loops", "linalg.*"),
        Row("mp-expand-vector-ops", "vector.*"),
        Row("func.func(lower-vector-multi-reduction)", "vector.multi_reduction"),
        Row("convert-vector-to-scf", "vector.*"),
        Row("expand-strided-metadata", "memref.*"),
        Row("lower-affine", "affine.*"),
        Row("mp-bound-the-stack", "memref.* func.call", in_place=True),
        Row("mp-avoid-late-faults", roots_of(LATE), in_place=True),
        Row("mp-outline-parallel-bodies", "scf.parallel"),
        Row("convert-scf-to-cf", "scf.*"),
    ),
    "llvm": (
        Row("mp-drop-schedules", "transform.*"),
        Row("mp-rename-library-names", defines_library_names, in_place=True),
        Row("convert-complex-to-standard", "complex.*"),
        Row("expm1-to-tanh", "math.expm1"),
        Row("mp-expand-math-ops", "math.*"),
        Row("convert-math-to-funcs", "math.ipowi math.fpowi"),
        Row("arith-expand", "arith.*"),
        Row("mp-expand-memref-ops", roots_of(MEMREF_PATTERNS)),
        Row("memref-expand", "memref.atomic_rmw memref.reshape"),
        Row("mp-unroll-vector-rows", " ".join(("vector.*", *flatten_integer_op.roots))),
        Row("mp-emulate-narrow-floats", " ".join(FLOAT_OPERATIONS)),
        Row("mp-unpack-narrow-vectors", "vector.*"),
        Row("booleans-as-vectors", "memref.load memref.store"),
        Row("convert-math-to-llvm{approximate-log1p=false}", "math.*"),
        Row("convert-math-to-libm", "math.*"),
        Row("mp-share-runtime-declarations", "vector.print memref.*"),
        Row("convert-vector-to-llvm{force-32bit-vector-indices=false}", "vector.*"),
        Row("finalize-memref-to-llvm", "memref.*"),
        Row("convert-func-to-llvm", "func.*"),
        Row("convert-to-llvm"),
        Row("mp-avoid-translation-faults", needed_patterns, in_place=True),
        Row("mp-name-c-interfaces", has_renamed_wrappers, in_place=True),
        Row("convert-openmp-to-llvm", "omp.*", in_place=True),
        Row("reconcile-unrealized-casts", "builtin.unrealized_conversion_cast"),
    ),
}


def in_stages(stages: Mapping[str, Sequence[Row]], name: str | None = None) -> Pipeline:
    """The pipeline that has a step for each row."""
    parts = [Pipeline([row.text for row in rows], name=stage) for stage, rows in stages.items()]
    return Pipeline(parts, name=name, anchor=MODULE)
