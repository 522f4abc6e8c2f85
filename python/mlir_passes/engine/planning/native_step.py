"""The steps that the host runs: its passes and pipelines."""

from __future__ import annotations

from functools import partial
from typing import Self

from ...ir.defined.table import operations_in
from ...model.errors import PipelineError, pipeline_error
from ...model.steps.data import StepData, print_nested
from ...model.steps.nesting import MODULE
from ...model.syntax.options import Option
from ..running.state import Run
from . import checks
from .kind import PlannedStep, Site


class NativeStep(PlannedStep):
    """One of the host's passes or pipelines."""

    @classmethod
    def check(cls, site: Site, step: StepData, parent: str) -> Self:
        _check_values(site, step.options, step)
        text = checks.native_text(site.host, step)
        checks.warn_of_brackets(step, partial(checks.takes_list, site.host, step.name))
        site.earlier.append(text)
        for anchor in (parent, *step.nesting):
            if anchor in operations_in(site.context) and not checks.is_registered(
                site.context, anchor
            ):
                raise pipeline_error(
                    f"MLIR cannot nest {step.name!r} under {anchor!r}, which is defined in Python",
                    checks.name_place(step),
                    "run it on the enclosing function or module, from where it goes inside",
                )
        runs_on = step.nesting[-1] if step.nesting else parent
        if runs_on == "any" or _accepts(site, step, text, runs_on):
            return cls(step, step.nesting, text)
        return cls(step, (*step.nesting, _own_nest(site, step, text, runs_on)), text)

    def run(self, run: Run) -> None:
        run.queue(self)


class AnyNest(NativeStep):
    """Several of them, on the operations that they all accept."""

    @classmethod
    def check(cls, site: Site, step: StepData, parent: str) -> Self:
        members = site.check(step.inner, "any")
        return cls(step, step.nesting, print_nested((m.nesting, m.text) for m in members))


def _check_values(site: Site, options: tuple[Option, ...], owner: StepData) -> None:
    for anchor, step in checks.pipelines_in_options(site.host, options):
        site.check_anchor(anchor, owner)
        text = checks.native_text(site.host, step)
        if not _accepts(site, step, text, anchor):
            wanted = _wanted(site, step, text)
            raise _misplaced(site, step.replace(place=owner.place), anchor, wanted)


def _accepts(site: Site, step: StepData, text: str, op_name: str) -> bool:
    answer = site.host.probes.can_schedule(site.context, text, op_name)
    if isinstance(answer, bool):
        return answer
    if site.host.kind_of(step.name) == "pass":
        # It fails to initialise, which the run will report as any other failure.
        return site.host.restriction(step.name) in (None, op_name)
    raise pipeline_error(f"the pipeline {step.name!r} cannot be set up", step.place, answer)


def _wanted(site: Site, step: StepData, text: str) -> str | None:
    """The operation that a step needs. `any` stands for those with some interface."""
    if site.host.kind_of(step.name) == "pass":
        return site.host.restriction(step.name) or "any"
    candidates = (n for n in checks.COMMON_ANCHORS if checks.is_registered(site.context, n))
    accepted = [name for name in candidates if _accepts(site, step, text, name)]
    return "any" if len(accepted) > 1 and MODULE not in accepted else next(iter(accepted), None)


def _own_nest(site: Site, step: StepData, text: str, runs_on: str) -> str:
    """The nest that a step adds for itself, as it would as a flag of `mlir-opt`."""
    wanted = _wanted(site, step, text)
    # A module is hardly ever found further in, and a pipeline is where its user put it.
    put_there = bool(step.nesting) and site.host.kind_of(step.name) == "pipeline"
    if site.strict or put_there or wanted is None or wanted == MODULE:
        raise _misplaced(site, step, runs_on, wanted)
    site.adds_nests = True
    return wanted


def _misplaced(site: Site, step: StepData, runs_on: str, wanted: str | None) -> PipelineError:
    advice = f"write {wanted}({step.name})"
    if wanted is None:
        advice = "nest it under the operation that its passes are restricted to"
    elif wanted == MODULE:
        advice = f"it runs on {MODULE!r}: move it out of {runs_on}(...)"
    elif wanted == "any":
        advice = f"nest it under the operation that it is for, or {advice}"
    return pipeline_error(
        f"the {site.host.kind_of(step.name)} {step.name!r} cannot run on {runs_on!r}",
        checks.name_place(step),
        advice,
    )
