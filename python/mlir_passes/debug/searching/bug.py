"""What `reduce` and `shrink` preserve: one way of going wrong."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ...host import host_of
from ...host.internals import wording
from ...model.editing.step_list import StepList
from ...model.errors import PipelineError, pipeline_error
from ...model.ir import IR
from ...model.items import Item
from ...model.targets import Ends, is_positional
from ...trials import trial
from ...trials.isolation import Death, Emit, Isolation, Run
from ...trials.snapshot import text_key
from ...trials.trial import Activity, Finding, Predicate, Rules
from .minimiser import minimise

Positions = tuple[int, ...]
Outcome = Finding | Death | bool
"""How a step went wrong; or how the test died; or whether the test found the result bad."""
Verdicts = dict[bytes, Outcome]
"""What the test said of each result: a pipeline makes the same of many inputs."""


class Bug:
    """IR and steps that go wrong, and a way to ask whether less of either still does."""

    def __init__(
        self, op: Any, steps: StepList, kept: Positions, run: Run, verdicts: Verdicts | None
    ) -> None:
        self.op = op
        """Whoever finds smaller IR that shows the bug puts it here."""
        self._steps, self._run, self._verdicts = steps, run, verdicts
        began = time.monotonic()
        self.original = self._outcome(op, kept, None)
        self.seconds = time.monotonic() - began
        """What one trial took."""
        self._kept = (
            kept[: self.original.info.index + 1] if isinstance(self.original, Finding) else kept
        )

    @property
    def pipeline(self) -> StepList:
        """The steps that are left."""
        return _subset(self._steps, self._kept)

    @property
    def is_hang(self) -> bool:
        """Whether going wrong is running into the time-out."""
        what = self.original.what if isinstance(self.original, Finding) else self.original
        return str(what) == str(Death(None))

    def shows_on(self, op: Any, timeout: float | None = None) -> bool:
        """Whether the steps that are left go wrong on `op` in the same way."""
        return self._shows(op, self._kept, timeout)

    def drop_steps(self, before_trial: Callable[[], float | None]) -> None:
        """Drops steps until none can go. `before_trial` may give a time-out, or raise to stop."""
        needed: set[Positions] = set()

        def drop(chunk: slice) -> bool:
            rest = self._kept[: chunk.start] + self._kept[chunk.stop :]
            if rest in needed or not self._shows(self.op, rest, before_trial()):
                needed.add(rest)
                return False
            self._kept = rest
            return True

        minimise(lambda: len(self._kept), drop)

    def _shows(self, op: Any, positions: Positions, timeout: float | None) -> bool:
        try:
            return _symptom(self._outcome(op, positions, timeout)) == _symptom(self.original)
        except _Unrunnable:
            return False

    def _outcome(self, op: Any, positions: Positions, timeout: float | None) -> Outcome:
        emitted: list[Any] = [Activity(None)]
        result: Outcome = self._run((positions, self._verdicts), emitted.append, op, timeout)
        if not isinstance(last := emitted[-1], Activity):
            if self._verdicts is not None:
                self._verdicts[last] = result
        elif isinstance(result, Death) and last.info:
            return Finding(last.info, str(result))
        return result


@contextmanager
def reproduced(
    op: IR,
    pipeline: Item | Iterable[Item],
    is_bad: Predicate | None,
    isolation: Isolation | None,
    ends: Ends,
    *,
    ir_varies: bool,
) -> Iterator[Bug]:
    """Runs the whole once. Raises `PipelineError` if nothing goes wrong."""
    is_bad = trial.checked_predicate("is_bad", is_bad, op, isolation)
    copy, steps, selected = trial.prepare(op, pipeline, ends)
    # Labels and indices shift from trial to trial, so names take their place.
    rules = Rules.current()
    spans = [span for t in rules.required if is_positional(t) for span in steps.index.matches(t)]
    rules = rules._replace(
        required=[
            *(t for t in rules.required if not is_positional(t)),
            *(step.name for span in spans for step in steps.steps[span.start : span.stop]),
        ],
        disabled=[t for t in rules.disabled if not is_positional(t)],
    )
    span = steps.index.range(ends)
    steps = steps.part(span)
    kept = tuple(position - span.start for position in selected)
    # A context that held the input would rename each candidate's resources.
    resident = host_of(op).ir.Module.create(copy.operation.location) if ir_varies else copy
    with trial.runner(resident, _Trial(steps, is_bad, rules), steps, isolation, quiet=True) as run:
        bug = Bug(copy, steps, kept, run, {} if ir_varies and steps.steps else None)
        if bug.original is False:
            goal = "shrink" if ir_varies else "reduce the pipeline to"
            subject = "its result" if steps.steps else "the IR"
            why = f"the test finds nothing wrong with {subject}" if is_bad else "it does not fail"
            raise pipeline_error(f"there is nothing to {goal}: {why}")
        if isinstance(bug.original, Finding) and is_bad is not None:
            raise pipeline_error(
                "the pipeline leaves no result to test: "
                f"{bug.original.info.label!r} {bug.original.what}",
                None,
                bug.original.detail,
                "to reduce that failure, leave the test out",
            )
        yield bug


def _symptom(outcome: Outcome) -> object:
    """What must stay the same. The rest of a message counts and quotes the IR, which changes."""
    if not isinstance(outcome, Finding):
        return outcome
    # A conversion also fails on whatever the dropped steps would have lowered.
    culprit = wording.failed_operation(outcome.detail)
    if raised_at := re.findall(r'(?m)^  File ".*", line \d+', outcome.detail):
        cause = raised_at[-1:]
    else:
        error = re.search(r"error: ([^:\n]*)", outcome.detail)
        cause = re.findall(r"(?<![\w@%])[A-Za-z]+\b", error[1])[:5] if error else []
    return outcome.info.name, outcome.what, culprit, cause


def _subset(pipeline: StepList, positions: Positions) -> StepList:
    return pipeline.with_steps([pipeline.steps[position] for position in positions])


class _Unrunnable(PipelineError):
    """The steps of a trial break an ordering rule, or miss the pass that brings their dialect."""


@dataclass
class _Trial:
    """The work that may happen in another process."""

    pipeline: StepList
    is_bad: Predicate | None
    rules: Rules

    def __call__(self, op: Any, job: tuple[Positions, Verdicts | None], emit: Emit) -> Outcome:
        positions, known = job
        return self.rules.call(
            lambda: self._run(op, _subset(self.pipeline, positions), known, emit)
        )

    def _run(self, op: Any, pipeline: StepList, known: Verdicts | None, emit: Emit) -> Outcome:
        try:
            finding = trial.run_watched(op, pipeline, emit)
        except PipelineError as error:
            raise _Unrunnable(str(error)) from None
        if finding is not None or self.is_bad is None:
            return finding or False
        key = b"" if known is None else text_key(op)
        if known and key in known:
            return known[key]
        emit(key)
        try:
            return trial.ask("is_bad", self.is_bad, op)
        except Exception as error:
            error.add_note(
                f"in is_bad, on the result of {pipeline}" if pipeline.steps else "in is_bad"
            )
            raise
