"""Turning whatever a user may add to a pipeline into steps."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from .editing.step_list import StepList
from .errors import pipeline_error, quoted
from .registered import registry
from .registered.definition import Definition
from .steps.actions import PythonPass, Registered, name_of
from .steps.data import (
    FIXPOINT,
    Fixpoint,
    Group,
    PipelineBase,
    Stage,
    StepBase,
    StepData,
    all_steps,
)
from .steps.nesting import MODULE, check_anchor, needs_module, nest, nest_along, settle
from .syntax.options import unquote, with_options
from .syntax.text import MAX_DEPTH, Element, parse_elements
from .syntax.typed_options import Signature, TypedOption

Item: TypeAlias = str | Callable[..., object] | StepBase | PipelineBase
"""Pipeline text, a pass ID, a callable, a `Step` or a `Pipeline`."""


def as_items(items: Item | Iterable[Item]) -> list[Item]:
    """Reads an argument that is a list of items, or just one."""
    if isinstance(items, set | frozenset):
        raise TypeError("the passes of a pipeline have an order, which a set has not: use a list")
    single = isinstance(items, str | bytes | PipelineBase) or not isinstance(items, Iterable)
    listed: list[Any] = [items] if single or callable(items) else list(items)  # type: ignore[arg-type]
    return listed


def steps_of(items: Iterable[Item], op_name: str = "") -> list[StepData]:
    """The steps of these items, under `op_name` if one is given."""
    steps = []
    for item in items:
        if isinstance(item, StepBase):
            steps.append(item._data)
        elif isinstance(item, str):
            steps += steps_of_elements(parse_elements(item))
        elif isinstance(item, PipelineBase):
            steps += _steps_of_pipeline(item)
        elif callable(item):
            steps.append(StepData(name_of(item), action=PythonPass(item)))
        else:
            hint = "; unpack it, or make it a Pipeline" if isinstance(item, list | tuple) else ""
            if hasattr(item, "enable_verifier"):
                hint = "; for a pass manager's passes, use str(pm) or pm.pipeline"
            raise TypeError(
                "expected a callable, pipeline text, a pass ID, a Step or a Pipeline, "
                f"got {quoted(item)}{hint}"
            )
    return nest(steps, check_anchor(op_name), soft=True) if op_name else steps


def _steps_of_pipeline(pipeline: PipelineBase) -> list[StepData]:
    # Each inclusion is a new occurrence of every stage, even next to an earlier one.
    fresh = {stage: Stage(stage.name) for step in pipeline._steps for stage in step.stages}
    outer = () if pipeline.name is None else (Stage(pipeline.name),)
    steps = list(pipeline._steps)
    if fresh or outer:
        steps = [s.replace(stages=(*outer, *(fresh[old] for old in s.stages))) for s in steps]
    return steps if pipeline.anchor == "any" else nest(steps, pipeline.anchor, soft=True)


def steps_of_elements(elements: Iterable[Element], path: tuple[str, ...] = ()) -> list[StepData]:
    """The steps of parsed text, under `path`. A name not registered here is left to the host."""
    steps = []
    for element in elements:
        if element.children is not None and element.name != "any":
            # Handing the path down copies each step once, and not once for each level.
            steps += steps_of_elements(element.children, (*path, element.name))
        else:
            steps += nest_along(_steps_of_element(element), path)
    return steps


def _steps_of_element(element: Element) -> list[StepData]:
    name, place, options, children = element
    if children is not None:
        return nest(steps_of_elements(children), name)
    if name == FIXPOINT:
        return [_parse_fixpoint(element)]
    entry = registry.lookup(name)
    if entry is None:
        return [StepData(name, options=options, place=place)]
    if isinstance(entry, Definition):
        entry.signature.read(options, place)
        step = StepData(
            name,
            action=Registered(entry.target.__module__),
            options=options,
            place=place,
            opt_level=entry.opt_level,
            requires=entry.requires,
            followed_by=entry.followed_by,
        )
        return nest([step], entry.op_name, soft=True) if entry.op_name else [step]
    if options:
        raise pipeline_error(f"the pipeline {name!r} takes no options", place)
    return _steps_of_pipeline(entry())


def refreshed(pipeline: StepList, known: int = 0) -> StepList:
    """The pipeline, with the names that were registered only after it was made read again.

    Its first `known` steps are taken to be up to date.
    """
    if pipeline.generation != registry.generation:
        if any(map(_is_stale, all_steps(pipeline.steps[known:]))):
            return pipeline.with_steps(_reread_all(pipeline.steps))
        pipeline.plans, pipeline.generation = {}, registry.generation
    return pipeline


def _is_stale(step: StepData) -> bool:
    return step.action is None and registry.lookup(step.name) is not None


def _reread_all(steps: Iterable[StepData]) -> list[StepData]:
    stale = ((old, any(map(_is_stale, all_steps([old])))) for old in steps)
    return [new for old, is_stale in stale for new in (_reread(old) if is_stale else [old])]


def _reread(step: StepData) -> list[StepData]:
    match step.action:
        case Fixpoint(body, max_iterations):
            steps = [fixpoint(_reread_all(body), max_iterations)]
        case Group(members):
            steps = _reread_all(member.replace(stages=()) for member in members)
        case _:
            steps = steps_of([with_options(step.name, step.options)])
    return [
        new.replace(
            stages=step.stages + new.stages,
            opt_level=step.opt_level or new.opt_level,
            requires=new.requires + step.requires,
            followed_by=new.followed_by + step.followed_by,
        )
        for new in nest_along(steps, step.nesting, soft=step.soft)
    ]


def fixpoint(body: Sequence[StepData], max_iterations: int) -> StepData:
    """The step that repeats `body`."""
    if type(max_iterations) is not int or max_iterations < 1:
        raise pipeline_error(f"max_iterations got {quoted(max_iterations)}, expected an int >= 1")
    action = Fixpoint(tuple(body), max_iterations)
    if action.depth > MAX_DEPTH // 2:  # Each is printed with two levels of braces.
        raise pipeline_error(f"fixpoints are nested deeper than the limit of {MAX_DEPTH // 2}")
    if not any(map(needs_module, body)):
        return StepData(FIXPOINT, action=action)
    action = Fixpoint(tuple(settle(step, MODULE) for step in body), max_iterations)
    return StepData(FIXPOINT, action=action, nesting=(MODULE,), soft=True)


def _parse_fixpoint(element: Element) -> StepData:
    count = TypedOption.of("max_iterations", int, False, 10)
    signature = Signature(FIXPOINT, [count, TypedOption.of("pipeline", str, True, None)])
    values = signature.read(element.options, element.place)
    # The body is read from the value as written: it may hold quotes of its own.
    text = next(value for key, value in reversed(element.options) if "pipeline" in key) or ""
    body = text[1:-1] if text[:1] == "{" and text[-1:] == "}" else unquote(text)
    return fixpoint(steps_of([body]), values.get("max_iterations", count.default))
