"""`find_lowering`: which passes, in which order, take this IR to a target."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..engine.instrument import PassInfo, PassInstrument
from ..engine.run import run_pipeline
from ..engine.walk import find, op_counts
from ..model.errors import PassFailure, pipeline_error
from ..model.pipeline import Pipeline, get_pipeline
from ..trials.isolation import Setup
from ..trials.snapshot import checked_copy
from .builtin import LOWER_TO_LLVM


class Lowering(NamedTuple):
    """A pipeline, and what it makes of a copy of the IR."""

    pipeline: Pipeline
    lowered: Any


def lower_copy(
    op: Any,
    target: str | Iterable[str] = "llvm",
    *,
    timeout: float = 60,
    setup: Setup | None = None,
) -> Lowering:
    """`find_lowering`, for a caller that also wants the result."""
    copy, known = checked_copy(op), get_pipeline(LOWER_TO_LLVM)
    dialects = {"builtin", "omp", *([target] if isinstance(target, str) else target)}
    idle: list[int] = []

    last = [op_counts(copy)]

    def after(op: Any, info: PassInfo) -> None:
        last.append(op_counts(copy))
        if last.pop(0) == last[0] and info.name not in ("read-only-arguments", "canonicalize"):
            idle.append(info.index)

    try:
        run_pipeline(copy, known, instruments=[PassInstrument(run_after_pass=after)], private=True)
    except PassFailure as failure:
        raise pipeline_error(f"found no lowering to {target}: {failure}") from failure
    left = [name for name in last[0] if name.partition(".")[0] not in dialects]
    if left:
        places = (f"  {name} at {find(copy, name)[0].location}" for name in left)
        raise pipeline_error(f"found no lowering to {target}; these are left:", None, *places)
    return Lowering(known.remove(*idle) if idle else known, copy)


def find_lowering(
    op: Any,
    target: str | Iterable[str] = "llvm",
    *,
    timeout: float = 60,
    setup: Setup | None = None,
) -> Pipeline:
    """A pipeline that takes a copy of `op` to the target dialect or dialects."""
    return lower_copy(op, target, timeout=timeout, setup=setup).pipeline
