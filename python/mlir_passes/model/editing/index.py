"""Labels, and finding the steps that a target names."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, SupportsIndex

from ..errors import PipelineError, did_you_mean, listing, pipeline_error, quoted, warn
from ..providers import native_kind
from ..steps.actions import PythonPass, name_of
from ..steps.data import Stage, StepBase, StepData, all_steps
from ..targets import Ends, Target, describe_target, is_positional


class Span(NamedTuple):
    """The steps of one occurrence of a target."""

    start: int
    stop: int
    stage: Stage | None = None
    """The stage, if the target is one."""


def calls_of(steps: Sequence[StepData], target: object) -> list[int]:
    """The positions that run this callable, or else an equal one, as after unpickling."""
    runs = {i: s.action.run for i, s in enumerate(steps) if isinstance(s.action, PythonPass)}
    # A bound method is a new object each time that it is written.
    if not inspect.isroutine(target) and (found := [i for i in runs if runs[i] is target]):
        return found
    return [i for i in runs if _equal(runs[i], target)]


def _equal(first: object, second: object) -> bool:
    try:
        return first is second or (type(first) is type(second) and bool(first == second))
    except (ValueError, RuntimeError):  # It holds an array, which has no truth value.
        return False


class Index:
    """The lookup tables of one pipeline. Each is built on first use, in linear time."""

    def __init__(self, steps: Sequence[StepData]) -> None:
        self.steps = steps

    @cached_property
    def passes(self) -> dict[str, list[Span]]:
        """The occurrences of each pass."""
        passes: dict[str, list[Span]] = {}
        for position, step in enumerate(self.steps):
            passes.setdefault(step.name, []).append(Span(position, position + 1))
        return passes

    @cached_property
    def stages(self) -> dict[str, list[Span]]:
        """The occurrences of each stage."""
        stages: dict[str, list[Span]] = {}
        latest: dict[Stage, int] = {}
        for position, step in enumerate(self.steps):
            for stage in step.stages:
                spans = stages.setdefault(stage.name, [])
                if stage in latest and spans[latest[stage]].stop == position:
                    spans[latest[stage]] = spans[latest[stage]]._replace(stop=position + 1)
                else:
                    latest[stage] = len(spans)
                    spans.append(Span(position, position + 1, stage))
        return stages

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """A name for each step."""
        labels = [step.name for step in self.steps]
        for name, spans in self.passes.items():
            for number, span in enumerate(spans if len(spans) > 1 else (), 1):
                labels[span.start] = f"{name}#{number}"
        return tuple(labels)

    def matches(self, target: Target) -> list[Span]:
        """Every occurrence of a target: passes first, then stages."""
        if isinstance(target, str):
            return self._named(str(target))
        if isinstance(target, StepBase):
            found = [i for i, step in enumerate(self.steps) if step is target._data]
            found = found or [i for i, step in enumerate(self.steps) if step == target._data]
        elif callable(target):
            found = calls_of(self.steps, target)
        elif isinstance(target, SupportsIndex) and not isinstance(target, bool):
            position, size = operator.index(target), len(self.steps)
            found = [position % size] if -size <= position < size else []
        else:
            raise TypeError(
                "a target is a pass name or ID, a callable, a stage's name, a label or an index, "
                f"got {quoted(target)}"
            )
        return [Span(position, position + 1) for position in found]

    def _named(self, text: str) -> list[Span]:
        for name in (text, text.partition("{")[0].strip()):
            if spans := self.passes.get(name, []) + self.stages.get(name, []):
                return spans
        name, _, number = text.rpartition("#")
        spans = self.passes.get(name) or self.stages.get(name, [])
        if number.isdecimal() and len(number) < 12 and int(number) >= 1:
            return spans[int(number) - 1 : int(number)]
        return []

    def all(self, target: Target) -> list[Span]:
        """Every occurrence of a target that exists and is not ambiguous."""
        spans = self.matches(target)
        if not spans:
            raise self._missing(target)
        if spans[0].stage is None and spans[-1].stage is not None:
            raise pipeline_error(
                f"{describe_target(target)} is both a stage and a pass",
                None,
                f"rename the stage, or name one pass by its label: '{spans[-1].stage.name}#1'",
            )
        return spans

    def one(self, target: Target) -> Span:
        """The only occurrence of a target."""
        spans = self.all(target)
        if len(spans) == 1:
            return spans[0]
        labels = [
            f"{span.stage.name}#{number}" if span.stage else self.labels[span.start]
            for number, span in enumerate(spans, 1)
        ]
        raise pipeline_error(
            f"{describe_target(target)} occurs {len(spans)} times in the pipeline",
            None,
            f"choose one of: {listing(labels)}",
        )

    def range(self, ends: Ends) -> range:
        """The positions between two ends."""
        from_, to, after, before = ends
        if from_ is not None and after is not None:
            raise pipeline_error("a range has one start: give from_ or after, not both")
        if to is not None and before is not None:
            raise pipeline_error("a range has one end: give to or before, not both")
        first, last = after if from_ is None else from_, before if to is None else to
        start, stop = 0, len(self.steps)
        if first is not None:
            head = self.one(first)
            start = head.stop if from_ is None else head.start
        if last is not None:
            tail = self.one(last)
            stop = tail.start if to is None else tail.stop
        if first is not None and last is not None and (stop < start or tail.stop <= head.start):
            raise pipeline_error(
                f"the range ends at {describe_target(last)}, "
                f"before it starts at {describe_target(first)}",
                None,
                f"the steps are: {listing(self.labels)}",
            )
        return range(start, stop)

    def holders(self, target: Target) -> list[int]:
        """The `any` nests and fixpoints that have the target inside."""
        if is_positional(target):
            return []
        inner = {i: list(all_steps(step.inner)) for i, step in enumerate(self.steps) if step.action}
        return [i for i, steps in inner.items() if steps and Index(steps).matches(target)]

    def to_edit(self, target: Target) -> list[Span]:
        """As `all`, with a warning about the occurrences that an edit cannot reach."""
        spans = self.all(target)
        if not isinstance(target, StepBase) and (holders := self.holders(target)):
            edited = {position for span in spans for position in range(span.start, span.stop)}
            if labels := [self.labels[position] for position in holders if position not in edited]:
                warn(
                    f"the edit does not reach {describe_target(target)} inside {listing(labels)}, "
                    "which is one step: replace that step, or name the others by their labels"
                )
        return spans

    def _missing(self, target: Target) -> PipelineError:
        advice = []
        if isinstance(target, str):
            name = target.partition("{")[0]
            advice.append(did_you_mean(name, [*self.labels, *self.stages]))
        if holders := self.holders(target):
            advice = [f"it is inside {self.labels[holders[0]]!r}, which is one step"]
        advice.append(f"the steps are: {listing(self.labels)}" if self.steps else "it is empty")
        if self.stages:
            advice.append(f"the stages are: {listing(list(self.stages))}")
        native = dict.fromkeys(step.name for step in self.steps if step.action is None)
        if opaque := [name for name in native if native_kind(name) == "pipeline"]:
            advice.append(
                f"a pipeline that the host registered is one step ({listing(opaque)}); "
                "to reach inside, use expand(pipeline, check_on=module)"
            )
        what = f"step {describe_target(target)}"
        if isinstance(target, int):
            what += f" (it has {len(self.steps)})"
        return pipeline_error(f"the pipeline has no {what}", None, *advice)


def as_targets(targets: Target | Iterable[Target] | None) -> tuple[Target, ...]:
    """Reads an argument that is a list of targets, or just one."""
    if targets is None:
        return ()
    listed = (
        (targets,)
        if isinstance(targets, str) or not isinstance(targets, Iterable)
        else tuple(targets)
    )
    for target in listed:
        Index(()).matches(target)  # Raises if it is not a target.
    return listed


@dataclass
class Watchlist:
    """Targets that are looked up in many pipelines, with a warning for those that none had."""

    argument: str
    targets: tuple[Target, ...]
    seen: set[str] = field(default_factory=set)
    matched: set[int] = field(default_factory=set)
    holders: dict[int, str] = field(default_factory=dict)
    """For a target's number, the label of a step that has it inside."""

    def positions(self, index: Index, *, by_name: bool = False) -> set[int]:
        """The steps that the targets name. `by_name` leaves out labels and indices."""
        found: set[int] = set()
        for number, target in enumerate(self.targets):
            self.seen.update(index.passes, index.stages)
            for span in () if by_name and is_positional(target) else index.matches(target):
                self.matched.add(number)
                found.update(range(span.start, span.stop))
            if number not in self.matched and (holders := index.holders(target)):
                self.holders[number] = index.labels[holders[0]]
        return found

    def warn_of_unmatched(self) -> None:
        """Warns of each target that no pipeline had."""
        for number, target in enumerate(self.targets):
            if number not in self.matched:
                shown = target if isinstance(target, str | int | StepBase) else name_of(target)
                advice = did_you_mean(str(shown), self.seen)
                if holder := self.holders.get(number):
                    advice = f"It is inside {holder!r}, which is one step."
                warn(f"{self.argument}: {quoted(shown)} matched no step. {advice}".strip())
