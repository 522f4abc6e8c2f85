"""The patterns inside a pipeline's steps, so that each can be aimed at and blamed by itself."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ...engine.patterns import Patterns
from ...model.editing.step_list import StepList
from ...model.registered import registry
from ...model.steps.actions import PythonPass, Registered
from ...model.steps.data import StepData
from ...rewriting.greedy.pairs import as_pattern
from ...rewriting.pattern import Pattern

Place = tuple[int, int]
"""Of a pattern: the position of its step, and its own among that step's patterns."""


def body_of(step: StepData) -> Any:
    """What a Python pass calls. `None` for a native one."""
    if isinstance(step.action, Registered):
        return getattr(registry.lookup(step.name), "target", None)
    return step.action.run if isinstance(step.action, PythonPass) else None


def patterns_of(step: StepData) -> list[Pattern]:
    """Those of a step that `pattern_pass` made."""
    body = body_of(step)
    return list(map(as_pattern, body.patterns)) if isinstance(body, Patterns) else []


def only(pipeline: StepList, place: Place) -> StepList:
    """The pipeline with this pattern as the only one of its step, and no folding there."""
    index, position = place
    step = pipeline.steps[index]
    alone = _with(step, patterns=(patterns_of(step)[position],), fold=False)
    return pipeline.with_steps([*pipeline.steps[:index], alone, *pipeline.steps[index + 1 :]])


def without(pipeline: StepList, places: Collection[Place]) -> StepList:
    """The pipeline without these patterns."""
    steps = list(pipeline.steps)
    for index in {index for index, _ in places}:
        patterns = enumerate(patterns_of(steps[index]))
        kept = tuple(each for position, each in patterns if (index, position) not in places)
        steps[index] = _with(steps[index], patterns=kept)
    return pipeline.with_steps(steps)


def _with(step: StepData, **fields: Any) -> StepData:
    return step.replace(action=PythonPass(replace(body_of(step), **fields)))
