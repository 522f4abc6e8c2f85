"""Replacing a host's registered pipelines by their passes."""

from __future__ import annotations

from collections.abc import Iterable

from ..host import Host, default_hosts, host_of
from ..model.editing.step_list import StepList
from ..model.errors import PassFailure, PipelineError, pipeline_error
from ..model.ir import IR
from ..model.items import Item, refreshed, steps_of
from ..model.pipeline import Pipeline, as_step_list, public_pipeline
from ..model.steps.data import Stage, StepData, all_steps, unconditional
from ..model.steps.nesting import nest_along
from .context import PassContext
from .planning import checks
from .planning.plan import check_steps
from .run import run_pipeline
from .running.calls import check_may_run

_KEEP = "leave it as one step; trace(op, pipeline, inside=True) still shows its passes"


def _refuse(step: StepData, why: str) -> PipelineError:
    return pipeline_error(f"cannot expand {step.name!r}: {why}", checks.name_place(step), _KEEP)


def _passes_of(host: Host, step: StepData, nesting: tuple[str, ...]) -> list[StepData]:
    """The steps that the host prints for one of its pipelines, as a stage of the same name."""
    printed = host.probes.printed(checks.native_text(host, step))
    try:
        steps = steps_of([printed])
    except PipelineError as error:
        raise _refuse(step, f"the host prints it as text that does not parse: {error}") from None
    for part in all_steps(steps):
        if part.action is not None:
            continue
        if host.kind_of(part.name) != "pass":
            raise _refuse(step, f"it holds the pass {part.name!r}, which cannot be made from text")
        if reason := host.probes.refusal(part.text()):
            raise _refuse(step, f"the options of its pass {part.name!r} do not parse: {reason}")
    steps = nest_along(steps, nesting, soft=step.soft)
    stages = (*step.stages, Stage(step.name))
    steps = [new.replace(stages=stages, place=None, opt_level=step.opt_level) for new in steps]
    if steps:
        steps[0] = steps[0].replace(requires=step.requires, met=step.met)
        steps[-1] = steps[-1].replace(followed_by=step.followed_by, met=step.met)
    return steps


def _run(op: IR, pipeline: StepList, steps: Iterable[StepData]) -> None:
    with PassContext(config=PassContext.current().config, on_diagnostic=lambda diagnostic: None):
        run_pipeline(op, pipeline.with_steps([*map(unconditional, steps)]), private=True)


def _check(host: Host, sample: IR, pipeline: StepList, step: StepData, new: list[StepData]) -> None:
    """Runs both forms from the same IR. Leaves `sample` as the original form does."""
    other = host.clone(sample)
    _run(sample, pipeline, [step])
    try:
        _run(other, pipeline, new)
    except (PassFailure, PipelineError) as error:
        raise _refuse(step, f"the passes that the host prints for it do not run: {error}") from None
    expected, got = (host.operation(op).get_asm().splitlines() for op in (sample, other))
    if expected != got:
        pairs = zip([*expected, "(the end)"], [*got, "(the end)"], strict=False)
        old, rebuilt = next(pair for pair in pairs if pair[0] != pair[1])
        raise _refuse(
            step,
            "the passes that the host prints for it give different IR, so some of their settings "
            "have no text form. The first difference:\n"
            f"- {old.strip()[:200]}\n+ {rebuilt.strip()[:200]}",
        )


def expand(pipeline: Item | Iterable[Item], *, check_on: IR | None) -> Pipeline:
    """Replaces each pipeline that the host registered by a stage of its passes.

    This is how a range or an edit reaches inside a vendor's pipeline. A pipeline's text can lose
    settings, so both forms are run on copies of `check_on`.

    Args:
        pipeline: A `Pipeline`, its text, or a list of items.
        check_on: A typical input of the pipeline, which is left as it is. `None` opts out.

    Raises:
        PipelineError: A pipeline cannot be rebuilt from text, or then gives different IR.
    """
    whole = refreshed(as_step_list(pipeline))
    hosts = default_hosts() if check_on is None else [host_of(check_on)]
    nestings = [step.nesting for step in whole.steps]
    sample = None
    if check_on is not None:
        root = hosts[0].operation(check_on)
        check_may_run(root)
        # A pipeline that nests itself does so as a whole, so its passes take that nest over.
        extra = whole.anchor not in ("any", root.name)
        plan = check_steps(hosts[0], root.context, whole, root.name, root=root)
        for position, planned in plan.steps.items():
            if len(planned.nesting) > len(planned.step.nesting) >= extra:
                nestings[position] += planned.nesting[-1:]
        sample = hosts[0].clone(root)

    steps: list[StepData] = []
    waiting: list[StepData] = []
    for step, nesting in zip(whole.steps, nestings, strict=True):
        host = next((host for host in hosts if host.kind_of(step.name)), hosts[0])
        checks.check_names(host, [step])
        if step.action is not None or host.kind_of(step.name) != "pipeline":
            steps.append(step)
            waiting.append(step)
            continue
        new = _passes_of(host, step, nesting)
        steps += new
        if sample is not None:
            try:
                _run(sample, whole, waiting)
                waiting.clear()
                _check(host, sample, whole, step, new)
            except PassFailure as failure:
                raise pipeline_error(
                    f"cannot check the expansion of {step.name!r}: the pipeline fails on check_on",
                    None,
                    str(failure),
                ) from failure
    return public_pipeline(whole.with_steps(steps))
