"""Splicing items into a list of steps, at every occurrence of a target, in one sweep."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from ..items import Item, steps_of
from ..step import Stage, Step
from ..steps.nesting import common_prefix, needs_module, nest
from ..targets import Index, Span, Target


def _take_over(steps: Sequence[Step], nesting: tuple[str, ...]) -> list[Step]:
    """Nests replacements as their target was. One with a nesting of its own keeps that."""
    placed: list[Step] = []
    plain: list[Step] = []

    def flush() -> None:
        run = plain[:]
        plain.clear()
        for op_name in reversed(nesting):
            run = nest(run, op_name)
        placed.extend(run)

    for step in steps:
        if not step.nesting:
            plain.append(step)
            continue
        flush()
        if step.nesting[0] in nesting and not needs_module(step):
            outer = nesting[: nesting.index(step.nesting[0])]
            step = step._with(nesting=outer + step.nesting, _soft=step._soft and not outer)
        placed.append(step)
    flush()
    return placed


def _for_span(index: Index, span: Span, new: Sequence[Step], replacing: bool) -> list[Step]:
    """The new steps, in the stages that hold the target. A stage's replacement stays that stage."""
    first = index.steps[span.start]
    stages = first._stages
    if span.stage is not None:
        stages = stages[: stages.index(span.stage) + replacing]
    if replacing:
        nesting = common_prefix(step.nesting for step in index.steps[span.start : span.stop])
        new = _take_over(new, nesting)
        if first._soft and nesting:
            new = [s._with(_soft=True) if s.nesting[0] == nesting[0] else s for s in new]
    fresh = {stage: Stage(stage.name) for step in new for stage in step._stages}
    return [step._with(_stages=(*stages, *(fresh[old] for old in step._stages))) for step in new]


def splice(
    index: Index, target: Target, items: Sequence[Item], where: Literal["before", "after", "over"]
) -> list[Step]:
    """The steps with `items` put before, after or over each occurrence of `target`."""
    spans = index.to_edit(target)
    new = steps_of(items)
    steps: list[Step] = []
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
