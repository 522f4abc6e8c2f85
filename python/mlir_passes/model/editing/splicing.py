"""Splicing steps into a list of steps, at every occurrence of a target, in one sweep."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from ..steps.data import Stage, StepData
from ..steps.nesting import common_prefix, needs_module, nest_along
from ..targets import Target
from .index import Index, Span

Where = Literal["before", "after", "over"]


def _take_over(steps: Sequence[StepData], nesting: tuple[str, ...]) -> list[StepData]:
    """Nests replacements as their target was. One with a nesting of its own keeps that."""
    placed: list[StepData] = []
    for has_nesting, run in groupby(steps, lambda step: bool(step.nesting)):
        if not has_nesting:
            placed += nest_along(list(run), nesting)
            continue
        for step in run:
            if step.nesting[0] in nesting and not needs_module(step):
                outer = nesting[: nesting.index(step.nesting[0])]
                step = step.replace(nesting=outer + step.nesting, soft=step.soft and not outer)
            placed.append(step)
    return placed


def _for_span(index: Index, span: Span, new: Sequence[StepData], replacing: bool) -> list[StepData]:
    """The new steps, in the stages that hold the target. A stage's replacement stays that stage."""
    first = index.steps[span.start]
    stages = first.stages
    if span.stage is not None:
        stages = stages[: stages.index(span.stage) + replacing]
    if replacing:
        nesting = common_prefix(step.nesting for step in index.steps[span.start : span.stop])
        new = _take_over(new, nesting)
        if first.soft and nesting:
            new = [s.replace(soft=True) if s.nesting[0] == nesting[0] else s for s in new]
    fresh = {stage: Stage(stage.name) for step in new for stage in step.stages}
    return [step.replace(stages=(*stages, *(fresh[old] for old in step.stages))) for step in new]


def splice(index: Index, target: Target, new: Sequence[StepData], where: Where) -> list[StepData]:
    """The steps with `new` put before, after or over each occurrence of `target`."""
    spans = index.to_edit(target)
    steps: list[StepData] = []
    done = 0
    for span in spans:
        if span.start < done:  # A stage inside another of the same name.
            continue
        old = index.steps[span.start : span.stop]
        steps += index.steps[done : span.start]
        steps += old if where == "after" else ()
        steps += _for_span(index, span, new, where == "over")
        steps += old if where == "before" else ()
        done = span.stop
    return [*steps, *index.steps[done:]]
