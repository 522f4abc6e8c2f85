"""Fitting a pipeline to a host and an operation, before any IR changes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...host import Host
from ...model.errors import PipelineError, pipeline_error
from ...model.items import is_stale, reread
from ...model.pipeline import Pipeline
from ...model.registered import registry
from ...model.registered.definition import Definition
from ...model.step import Step, print_nested
from ...model.steps.actions import Fixpoint, Group, PythonPass, Registered
from ...model.steps.nesting import MODULE, nest, settle
from ...model.syntax.options import Option
from ...model.targets import inner_steps
from ..body import PassBody
from ..running.calls import check_may_run
from . import checks


class Bound(NamedTuple):
    """A step that is known to be runnable."""

    step: Step
    nesting: tuple[str, ...]
    """From the operation that is run on, and with the nest that a restricted pass adds itself."""
    text: str = ""
    """What the host parses, for a native step."""
    body: tuple[Bound, ...] = ()
    """What a fixpoint repeats."""


def refreshed(pipeline: Pipeline) -> Pipeline:
    """The pipeline, with the names that were registered only after it was made read again."""
    if pipeline._checked.get("current") == registry.generation:
        return pipeline
    if any(map(is_stale, pipeline)):
        return pipeline._with(reread(pipeline))
    pipeline._checked["current"] = registry.generation
    return pipeline


def definition_of(step: Step) -> Definition:
    """The pass that is now registered under a step's name."""
    definition = registry.lookup(step.name)
    if not isinstance(definition, Definition):
        raise pipeline_error(
            f"the Python pass {step.name!r} is not registered in this process",
            checks.name_place(step),
            "import or run the code that defines it first",
        )
    return definition


def check_names(host: Host, steps: Iterable[Step]) -> None:
    """The checks that need no context."""
    for outer in steps:
        for step in (outer, *inner_steps(outer)):
            if step._action is None and not any(checks.pipelines_in_options(host, step._options)):
                checks.native_text(host, step)


class Binder:
    """Checks steps against one context. Loads dialects, so it is not for use inside a run."""

    def __init__(self, host: Host, context: Any, root: Any = None, *, strict: bool = False) -> None:
        self.host = host
        self.context = context
        self.root = root
        self.strict = strict
        """Whether a pass that is restricted to another operation is an error."""
        self.anchors: set[str] = set()
        self._earlier: list[str] = []

    def bind(self, steps: Iterable[Step], parent: str) -> tuple[Bound, ...]:
        """Binds steps that a manager for the operation `parent` holds."""
        return tuple(self._bind(s if parent == "any" else settle(s, parent), parent) for s in steps)

    def remember(self, pipeline: Pipeline, name: str, span: range, bound: Sequence[Bound]) -> None:
        """Saves the next run on an operation of this name from binding the pipeline again."""
        key = self.host, name, span, registry.generation
        pipeline._checked["bound"] = key, bound, tuple(self.anchors)

    def check_anchor(self, op_name: str, step: Step) -> None:
        """Refuses an anchor that no pass can run on."""
        if op_name == "any":
            return
        if not checks.is_registered(self.context, op_name):
            # Earlier passes may bring the dialect with them.
            while self._earlier:
                self.host.probes.try_scheduling(self.context, self._earlier.pop(), MODULE)
        checks.check_anchor(self.host, self.context, op_name, step, self.root)
        self.anchors.add(op_name)

    def _bind(self, step: Step, parent: str) -> Bound:
        for op_name in (parent, *step.nesting):
            if op_name not in self.anchors:
                self.check_anchor(op_name, step)
        match step._action:
            case PythonPass(run):
                if isinstance(run, PassBody):
                    run.check(self.host, self.context, self.root)
                return Bound(step, step.nesting)
            case Registered():
                return self._bind_registered(step, parent)
            case Group(steps):
                members = self.bind(steps, "any")
                return Bound(step, step.nesting, print_nested((m.nesting, m.text) for m in members))
            case Fixpoint(steps):
                body: Sequence[Step] = steps
                for op_name in reversed(step.nesting):
                    body = nest(body, op_name)
                return Bound(step, step.nesting, body=self.bind(body, parent))
        if step._options:
            self._check_values(step._options, step)
        text = checks.native_text(self.host, step)
        self._earlier.append(text)
        runs_on = step.nesting[-1] if step.nesting else parent
        if runs_on == "any" or self._accepts(step, text, runs_on):
            return Bound(step, step.nesting, text)
        return Bound(step, (*step.nesting, self._own_nest(step, text, runs_on)), text)

    def _bind_registered(self, step: Step, parent: str) -> Bound:
        definition = definition_of(step)
        definition.signature.read(step._options, step._place)
        if kind := self.host.kind_of(step.name):
            raise pipeline_error(
                f"the Python pass {step.name!r} has the name of a native {kind} of "
                f"{self.host.package}; register it under another"
            )
        if isinstance(definition.target, PassBody):
            definition.target.check(self.host, self.context, self.root)
        wanted, runs_on = definition.op_name, step.nesting[-1] if step.nesting else parent
        if wanted in ("", "any", runs_on) or (runs_on, step.nesting) == ("any", ()):
            return Bound(step, step.nesting)
        # It was defined again, for another operation, after this step was made.
        if step.nesting or wanted == MODULE:
            raise pipeline_error(
                f"the Python pass {step.name!r} now runs on {wanted!r}, "
                f"but this pipeline has it on {runs_on!r}; build the pipeline again"
            )
        self.check_anchor(wanted, step)
        return Bound(step, (wanted,))

    def _check_values(self, options: tuple[Option, ...], owner: Step) -> None:
        for anchor, step in checks.pipelines_in_options(self.host, options):
            self.check_anchor(anchor, owner)
            text = checks.native_text(self.host, step)
            if not self._accepts(step, text, anchor):
                wanted = self._wanted(step, text)
                raise self._misplaced(step._with(_place=owner._place), anchor, wanted)

    def _accepts(self, step: Step, text: str, op_name: str) -> bool:
        answer = self.host.probes.can_schedule(self.context, text, op_name)
        if isinstance(answer, bool):
            return answer
        if self.host.kind_of(step.name) == "pass":
            # It fails to initialise, which the run will report as any other failure.
            return self.host.restriction(step.name) in (None, op_name)
        raise pipeline_error(f"the pipeline {step.name!r} cannot be set up", step._place, answer)

    def _wanted(self, step: Step, text: str) -> str | None:
        """The operation that a step needs. `any` stands for those with some interface."""
        if self.host.kind_of(step.name) == "pass":
            return self.host.restriction(step.name) or "any"
        candidates = (n for n in checks.COMMON_ANCHORS if checks.is_registered(self.context, n))
        accepted = [name for name in candidates if self._accepts(step, text, name)]
        return "any" if len(accepted) > 1 and MODULE not in accepted else next(iter(accepted), None)

    def _own_nest(self, step: Step, text: str, runs_on: str) -> str:
        """The nest that a step adds for itself, as it would as a flag of `mlir-opt`."""
        wanted = self._wanted(step, text)
        # A module is hardly ever found further in, and a pipeline is where its user put it.
        put_there = bool(step.nesting) and self.host.kind_of(step.name) == "pipeline"
        if self.strict or put_there or wanted is None or wanted == MODULE:
            raise self._misplaced(step, runs_on, wanted)
        return wanted

    def _misplaced(self, step: Step, runs_on: str, wanted: str | None) -> PipelineError:
        advice = f"write {wanted}({step.name})"
        if wanted is None:
            advice = "nest it under the operation that its passes are restricted to"
        elif wanted == MODULE:
            advice = f"it runs on {MODULE!r}: move it out of {runs_on}(...)"
        elif wanted == "any":
            advice = f"nest it under the operation that it is for, or {advice}"
        return pipeline_error(
            f"the {self.host.kind_of(step.name)} {step.name!r} cannot run on {runs_on!r}",
            checks.name_place(step),
            advice,
        )


def bind(host: Host, root: Any, pipeline: Pipeline, span: range) -> tuple[Bound, ...]:
    """Binds a range of a pipeline to the operation that it is about to run on."""
    name, context = root.name, root.context
    if cached := pipeline._checked.get("bound"):
        key, bound, anchors = cached
        if key == (host, name, span, registry.generation) and all(
            map(context.is_registered_operation, anchors)
        ):
            return bound  # type: ignore[no-any-return]
    check_may_run(root)  # The checks run small pipelines.
    steps: Sequence[Step] = pipeline._steps[span.start : span.stop]
    if pipeline.anchor not in ("any", name):
        steps = nest(steps, pipeline.anchor)
    binder = Binder(host, context, root)
    bound = binder.bind(steps, name)
    binder.remember(pipeline, name, span, bound)
    return bound
