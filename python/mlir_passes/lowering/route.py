"""Following the known order to a goal, and keeping the steps that change the IR."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..engine.instrument import PassInfo, PassInstrument
from ..engine.run import run_pipeline
from ..host import Host, host_of
from ..ir.changes import outline_fingerprint
from ..ir.walk import matches, op_counts
from ..model.errors import Error
from ..model.pipeline import Pipeline
from ..model.registered import registry
from .goal import Goal, dialect_of
from .order import Row, in_stages
from .targets import stages_for

KNOWN_DIALECTS = frozenset(
    {"affine", "arith", "async", "bufferization", "builtin", "cf", "complex", "func", "index"}
    | {"linalg", "llvm", "math", "memref", "ml_program", "omp", "scf", "shape", "sparse_tensor"}
    | {"tensor", "tm_tensor", "tosa", "transform", "ub", "vector"}
)
"""The dialects that the known order is written for."""


class Attempt(NamedTuple):
    """The steps that changed the IR, and the error of the step that failed after them."""

    steps: Pipeline
    error: Error | None


def foreign(left: Counter[str]) -> Counter[str]:
    """The operations that the known order is not written for."""
    return Counter({name: n for name, n in left.items() if dialect_of(name) not in KNOWN_DIALECTS})


def is_built_in(goal: Goal) -> bool:
    """Whether the route to `goal` has only steps of `lower-to-llvm`."""
    return goal.dialects <= KNOWN_DIALECTS


def has_passes(host: Host, text: str) -> bool:
    """Whether every pass of `text` exists."""
    return all(registry.lookup(step.name) or host.kind_of(step.name) for step in Pipeline(text))


@functools.cache
def _route(host: Host, goal: Goal) -> tuple[Pipeline, list[Row]]:
    stages = {
        name: [row for row in rows if has_passes(host, row.text)]
        for name, rows in stages_for(goal, host).items()
    }
    return in_stages(stages), [row for rows in stages.values() for row in rows]


def run_keeping_changes(
    op: Any,
    pipeline: Pipeline,
    on_step: Callable[[str], object],
    is_needed: Callable[[PassInfo, Counter[str]], bool] = lambda info, counts: True,
    in_place: Iterable[bool] | None = None,
) -> Attempt:
    """Runs the needed steps on `op`. Only for those that are `in_place` is the text compared."""
    compares = [True] * len(pipeline) if in_place is None else list(in_place)
    root, kept = op.operation, set()
    counts, digest = op_counts(op), None

    def before(root: Any, info: PassInfo) -> None:
        nonlocal digest
        on_step(info.name)
        if compares[info.index] and digest is None:
            digest = outline_fingerprint(root)

    def after(root: Any, info: PassInfo) -> None:
        nonlocal counts, digest
        old_counts, old_digest = counts, digest
        counts = op_counts(root)
        digest = (
            outline_fingerprint(root) if compares[info.index] and counts == old_counts else None
        )
        if counts != old_counts or (compares[info.index] and digest != old_digest):
            kept.add(info.index)

    watcher = PassInstrument(
        "find_lowering",
        should_run=lambda root, info: is_needed(info, counts),
        run_before_pass=before,
        run_after_pass=after,
    )
    failure = None
    try:
        run_pipeline(root, pipeline, instruments=[watcher], private=True)
    except Error as error:
        failure = error
    idle = [index for index in range(len(pipeline)) if index not in kept]
    return Attempt(pipeline.remove(*idle) if idle else pipeline, failure)


def follow(op: Any, goal: Goal, on_step: Callable[[str], object]) -> Attempt:
    """Takes the module `op` as far towards `goal` as the known order goes."""
    pipeline, rows = _route(host_of(op), goal)

    def is_needed(info: PassInfo, counts: Counter[str]) -> bool:
        # Whatever the target, buffers that were made on the way have to be freed.
        names = counts if info.stages == ("deallocate",) else goal.outside(counts)
        needed_by = rows[info.index].needed_by
        if callable(needed_by):
            return bool(needed_by(op))
        if info.stages[0] in ("tensors", "bufferize") and names:
            names = counts  # These serve later steps, also through the target's own operations.
        wanted = needed_by.split()
        return any(matches(name, wanted) for name in names)

    return run_keeping_changes(op, pipeline, on_step, is_needed, (row.in_place for row in rows))
