"""Shrinking a pipeline to the steps that a failure needs."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable

from ...model.ir import IR
from ...model.items import Item
from ...model.pipeline import Pipeline, public_pipeline
from ...model.targets import WHOLE, Ends
from ...trials.isolation import Isolation, Setup
from ...trials.trial import Predicate
from .bug import reproduced


def reduce(
    op: IR,
    pipeline: Item | Iterable[Item],
    is_bad: Predicate | None = None,
    *,
    isolate: bool = False,
    timeout: float | None = None,
    setup: Setup | None = None,
) -> Pipeline:
    """A part of `pipeline` that still goes wrong, and from which no single step can be dropped.

    Without `is_bad`, going wrong is failing as the whole pipeline does, in the same pass and on the
    same kind of operation: dropping steps breaks most pipelines somewhere else, and that is another
    problem. With it, the pipeline must succeed and `is_bad(module)` must hold for the result.

    Args:
        op: A module, an operation or an op view. It is left as it is.
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name.
        is_bad: Gets the result of each trial, which it may lower and execute.
        isolate: Run in another process. Passes that miss their predecessors may well crash.
        timeout: With `isolate`, the seconds after which a step or `is_bad` counts as hung.
        setup: With `isolate`, called with the other process's context, to register dialects.

    Raises:
        PipelineError: The pipeline is wrong, or nothing goes wrong when it runs.
    """
    return reduced_pipeline(op, pipeline, is_bad, Isolation.asked(isolate, timeout, setup))


def reduced_pipeline(
    op: IR,
    pipeline: Item | Iterable[Item],
    is_bad: Predicate | None,
    isolation: Isolation | None,
    ends: Ends = WHOLE,
    progress: Callable[[int, int], None] = lambda trials, steps: None,
) -> Pipeline:
    """`reduce`. `progress` gets the number of trials so far, and of the steps that are left."""
    with reproduced(op, pipeline, is_bad, isolation, ends, ir_varies=False) as bug:
        trials = itertools.count(1)
        bug.drop_steps(lambda: progress(next(trials), len(bug.pipeline.steps)))
        return public_pipeline(bug.pipeline)
