"""From a pipeline to the one checked plan that every way of running it uses."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from ...host.discovery import defined_dialects, host_of, load_defined_dialects
from ...host.host import Host
from ...model.editing.index import Index
from ...model.editing.step_list import StepList
from ...model.ir import Context, Operation
from ...model.steps.actions import PythonPass, Registered
from ...model.steps.data import Fixpoint, Group, StepData, all_steps
from ...model.steps.nesting import nest
from ...model.targets import WHOLE, Ends
from ..context import current_block
from ..running.calls import check_may_run
from .fixpoint_step import FixpointStep
from .kind import PlannedStep, Site
from .native_step import AnyNest, NativeStep
from .python_step import PythonStep, RegisteredStep

_KINDS: Mapping[type, type[PlannedStep]] = {
    type(None): NativeStep,
    Group: AnyNest,
    PythonPass: PythonStep,
    Registered: RegisteredStep,
    Fixpoint: FixpointStep,
}
_PLANS_KEPT = 8


class Plan(NamedTuple):
    """A range of a pipeline that is known to be runnable on some kind of operation."""

    steps: dict[int, PlannedStep]
    """By position in the whole pipeline."""
    anchors: set[str]
    """The operations that a context must have for this to hold."""
    adds_nests: bool
    level: int
    """The highest `opt_level` of any step."""
    nests: set[tuple[str, ...]]
    """Every nest that a step is in, as far as the first `any`."""
    required: Collection[int] = ()


def check_steps(
    host: Host,
    context: Context,
    pipeline: StepList,
    parent: str,
    *,
    root: Operation | None = None,
    span: range | None = None,
    strict: bool = False,
) -> Plan:
    """The plan for all the steps of a `refreshed` pipeline, or of a `span` of it, on `parent`."""
    if defined_dialects and any(step.action for step in pipeline.steps):
        load_defined_dialects(context)  # A Python pass may need them, and cannot load them.
    span = range(len(pipeline.steps)) if span is None else span
    plan: Plan | None = pipeline.plans.get(key := (host, parent, span))
    holds = plan and all(map(context.is_registered_operation, plan.anchors))
    if plan and holds and not (strict and plan.adds_nests):
        return plan
    if root is not None:
        check_may_run(root)  # The checks run small pipelines.
    steps: Sequence[StepData] = pipeline.steps[span.start : span.stop]
    if pipeline.anchor not in ("any", parent):
        steps = nest(steps, pipeline.anchor)
    site = Site(_KINDS, host, context, root, strict)
    planned = site.check(steps, parent)
    level = max((step.opt_level for step in all_steps(steps)), default=0)
    by_position = dict(zip(span, planned, strict=True))
    if len(pipeline.plans) >= _PLANS_KEPT:
        pipeline.plans.clear()
    plan = Plan(by_position, site.anchors, site.adds_nests, level, _nests(planned))
    pipeline.plans[key] = plan
    return plan


def check_pipeline(root: Operation, pipeline: StepList, ends: Ends = WHOLE) -> Plan:
    """Raises the `PipelineError` that a run would. Every step of the range is checked."""
    pipeline.check_order()
    span = None if ends == WHOLE else pipeline.index.range(ends)
    return check_steps(host_of(root), root.context, pipeline, root.name, root=root, span=span)


def plan_run(root: Operation, pipeline: StepList, ends: Ends) -> Plan:
    """`check_pipeline`, with only the steps that the current `PassContext` lets run."""
    plan, context = check_pipeline(root, pipeline, ends), current_block().context
    if plan.level <= context.opt_level and not (context.required_pass or context.disabled_pass):
        return plan
    steps, required = {}, set()
    for position, step, is_required in _choose(pipeline.index, pipeline.index.range(ends)):
        steps[position] = plan.steps[position]
        if step is not pipeline.steps[position]:
            alone = pipeline.with_steps([step])
            steps[position] = check_steps(host_of(root), root.context, alone, root.name).steps[0]
        if is_required:
            required.add(position)
    return plan._replace(steps=steps, required=required, nests=_nests(steps.values()))


def _choose(
    index: Index, span: range, outer: tuple[int, bool] | None = None
) -> Iterator[tuple[int, StepData, bool]]:
    """(position, step, whether it is required) for the steps of a range that may run.

    An `any` nest or a fixpoint loses the passes that may not. `outer` is the level of the one that
    these steps are inside, and whether that is required.
    """
    level, all_required = outer or (0, False)
    block = current_block()
    named = block.required.positions(index, by_name=bool(outer))
    disabled = block.disabled.positions(index, by_name=bool(outer))
    for position in (position for position in span if position not in disabled):
        step, required = index.steps[position], all_required or position in named
        if outer and level > step.opt_level:
            step = step.replace(opt_level=level)
        if inner := step.inner:
            kept = list(_choose(Index(inner), range(len(inner)), (step.opt_level, required)))
            if [id(each) for _, each, _ in kept] != list(map(id, inner)):
                step = step.with_inner(each for _, each, _ in kept)
            if kept:
                yield position, step, any(is_required for _, _, is_required in kept)
        elif required or step.opt_level <= block.context.opt_level:
            yield position, step, required


def _nests(steps: Iterable[PlannedStep]) -> set[tuple[str, ...]]:
    found = set()
    for planned in steps:
        named = tuple(takewhile(lambda name: name != "any", planned.nesting))
        found |= {named[: depth + 1] for depth in range(len(named))} | _nests(planned.body)
    return found
