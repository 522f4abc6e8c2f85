"""The known order, fitted to a target."""

from __future__ import annotations

from ..host import Host
from ..host.conversions import conversions_of
from .building.text import FOLD
from .goal import Goal
from .order import BUFFERIZE, STAGES, Row
from .spirv import needs_spirv_target

Stages = dict[str, tuple[Row, ...]]

_CASTS = Row("reconcile-unrealized-casts", "builtin.unrealized_conversion_cast")
_SCHEDULES = Row("mp-drop-schedules", "transform.*")
_SIMPLER = (
    _SCHEDULES,
    Row("convert-complex-to-standard", "complex.*"),
    Row("scf-forall-to-for", "scf.forall"),
    Row("scf-parallel-for-to-nested-fors", "scf.parallel"),
    Row("fold-memref-alias-ops", "memref.*"),
    Row("lower-affine", "affine.*"),
    Row("arith-expand", "arith.*"),
    Row(FOLD, "memref.* arith.* index.*"),
)


def _conversions(dialects: str, target: str) -> list[Row]:
    return [Row(f"convert-{each}-to-{target}", f"{each}.*") for each in dialects.split()]


_ENDINGS = {
    "emitc": (
        *_SIMPLER,
        *_conversions("math", "emitc"),
        Row("convert-to-emitc"),
        *_conversions("arith scf memref func", "emitc"),
        _CASTS,
    ),
    "spirv": (
        *_SIMPLER,
        Row("mp-assume-spirv-target", needs_spirv_target, in_place=True),
        Row("mp-check-spirv-widths"),
        Row("map-memref-spirv-storage-class", in_place=True),
        *_conversions("math complex vector scf memref arith index ub func cf", "spirv"),
        _CASTS,
    ),
}
"""What takes the place of the stage `llvm`."""


def _bufferize_for_c(host: Host) -> tuple[Row, ...]:
    """C returns no arrays and aligns none, and MLIR cannot yet write its `free`."""
    public = " modify-public-functions=true" * conversions_of(host).spares_public_functions
    unaligned = BUFFERIZE._replace(text=BUFFERIZE.text.replace("}", " buffer-alignment=0}"))
    return (
        *(unaligned if row == BUFFERIZE else row for row in STAGES["bufferize"]),
        Row(f"buffer-results-to-out-params{{hoist-static-allocs=true{public}}}", "memref.*"),
        Row("func.func(promote-buffers-to-stack{max-alloc-size-in-bytes=65536})", "memref.alloc"),
    )


def _with_checks(stages: Stages) -> Stages:
    sizes = Row("mp-check-tensor-sizes", "tensor.* tosa.* memref.cast memref.expand_shape")
    accesses = Row("mp-check-accesses", "memref.* linalg.* vector.* affine.*")
    coroutines, *loops = stages["loops"]
    return stages | {"tosa": (sizes, *stages["tosa"]), "loops": (coroutines, accesses, *loops)}


def stages_for(goal: Goal, host: Host) -> Stages:
    """All steps that may be needed, of which `host` may lack some."""
    stages: Stages = dict(STAGES)
    wanted = goal.dialects
    if "llvm" in wanted:
        return _with_checks(stages) if goal.is_checked else stages
    del stages["llvm"]
    unwanted = {"mp-bound-the-stack", "mp-async-to-coroutines"}
    unwanted |= {"mp-outline-loop-nests", "mp-outline-parallel-bodies"}
    ending = next((name for name in _ENDINGS if name in wanted), None)
    if ending == "emitc":
        stages["bufferize"] = _bufferize_for_c(host)
    if "tensor" in wanted:
        unwanted |= {"mp-sparse-tensors-to-loops", "convert-linalg-to-loops"}
        del stages["bufferize"], stages["deallocate"]
    if goal.asked[0] == "affine":
        stages["loops"] = Row("convert-linalg-to-affine-loops", "linalg.*"), *stages["loops"]
    if ending is None:
        stages["loops"] += (_SCHEDULES,)
    else:
        stages["loops"] = Row("strided-copies-to-linalg{all=true}", "memref.copy"), *stages["loops"]
        unwanted |= {
            "strided-copies-to-linalg",
            "expand-strided-metadata",
            "lower-affine",
            "convert-scf-to-cf",
        }
    kept = {name: tuple(r for r in rows if r.text not in unwanted) for name, rows in stages.items()}
    return kept if ending is None else kept | {ending: _ENDINGS[ending]}
