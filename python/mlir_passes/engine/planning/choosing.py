"""Which steps a `PassContext` lets run."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from ...host import Host
from ...model.pipeline import Pipeline
from ...model.step import Step
from ...model.steps.actions import Fixpoint, Group
from ...model.targets import Index
from ..context import PassContext
from .binding import Bound, bind


class Choice(NamedTuple):
    """A step that may run."""

    step: Step
    """An `any` nest or a fixpoint has lost the passes that may not."""
    required: bool


def choose(
    context: PassContext, index: Index, span: range, outer: Choice | None = None
) -> dict[int, Choice]:
    """The steps of a range that may run, by position. `outer` is the step that they are inside."""
    required, disabled = context._named(index, by_name=outer is not None)
    chosen = {}
    for position in span:
        if position in disabled:
            continue
        step = index.steps[position]
        if outer and outer.step.opt_level > step.opt_level:
            step = step._with(opt_level=outer.step.opt_level)
        choice = Choice(step, position in required or bool(outer and outer.required))
        action = step._action
        if isinstance(action, Group | Fixpoint) and action.steps:
            inner = choose(context, Index(action.steps), range(len(action.steps)), choice).values()
            kept = tuple(each.step for each in inner)
            if list(map(id, kept)) != list(map(id, action.steps)):
                step = step._with(_action=replace(action, steps=kept))
            if kept:
                chosen[position] = Choice(step, any(each.required for each in inner))
        elif choice.required or step.opt_level <= context.opt_level:
            chosen[position] = choice
    return chosen


def bind_chosen(
    host: Host, root: Any, pipeline: Pipeline, span: range, context: PassContext
) -> tuple[dict[int, Choice], list[Bound]]:
    """Checks a whole range, and gives the steps of it that may run, as chosen and as bound."""
    bound = bind(host, root, pipeline, span)
    chosen = choose(context, pipeline._index, span)
    return chosen, [
        bound[position - span.start]
        if step is pipeline._steps[position]
        else bind(host, root, pipeline._with([step]), range(1))[0]
        for position, (step, _) in chosen.items()
    ]
