"""Shrinking a pipeline to the steps that a failure needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ...host.internals import wording
from ...model.editing.step_list import StepList
from ...model.errors import PipelineError, pipeline_error
from ...model.ir import IR
from ...model.items import Item
from ...model.pipeline import Pipeline, public_pipeline
from ...model.targets import WHOLE, Ends, is_positional
from ...trials import trial
from ...trials.isolation import Death, Emit, Isolation, Setup
from ...trials.trial import Activity, Finding, Predicate, Rules

Positions = tuple[int, ...]


def reduce(
    op: IR,
    pipeline: Item | Iterable[Item],
    is_bad: Predicate | None = None,
    *,
    isolate: bool = False,
    timeout: float | None = None,
    setup: Setup | None = None,
) -> Pipeline:
    """A part of `pipeline` that still goes wrong, and from which no single step can be dropped.

    Without `is_bad`, going wrong is failing as the whole pipeline does, in the same pass and on the
    same kind of operation: dropping steps breaks most pipelines somewhere else, and that is another
    problem. With it, the pipeline must succeed and `is_bad(module)` must hold for the result.

    Args:
        op: A module, an operation or an op view. It is left as it is.
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name.
        is_bad: Gets the result of each trial, which it may lower and execute.
        isolate: Run in another process. Passes that miss their predecessors may well crash.
        timeout: With `isolate`, the seconds after which a step or `is_bad` counts as hung.
        setup: With `isolate`, called with the other process's context, to register dialects.

    Raises:
        PipelineError: The pipeline is wrong, or nothing goes wrong when it runs.
    """
    return shrink(op, pipeline, is_bad, Isolation.asked(isolate, timeout, setup))


def shrink(
    op: IR,
    pipeline: Item | Iterable[Item],
    is_bad: Predicate | None,
    isolation: Isolation | None,
    ends: Ends = WHOLE,
    progress: Callable[[int, int], object] = lambda trials, steps: None,
) -> Pipeline:
    """`reduce`. `progress` gets the number of trials so far, and of the steps that are left."""
    trial.check_predicate("is_bad", is_bad)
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
    with trial.runner(copy, _Trial(steps, is_bad, rules), steps, isolation, quiet=True) as run:

        def outcome(positions: Positions) -> Finding | bool:
            stages = [Activity(None)]
            result: Finding | Death | bool = run(positions, stages.append)
            if not isinstance(result, Death):
                return result
            info, testing = stages[-1]
            return testing if info is None else Finding(info, str(result))

        kept = tuple(position - span.start for position in selected)
        progress(0, len(kept))
        original = outcome(kept)
        _check_goes_wrong(original, has_test=is_bad is not None)
        if isinstance(original, Finding):
            kept = kept[: original.info.index + 1]
        verdicts: dict[Positions, bool] = {}

        def still_wrong(positions: Positions, size: int) -> bool:
            if positions not in verdicts:
                progress(len(verdicts) + 1, size)
                try:
                    verdicts[positions] = _symptom(outcome(positions)) == _symptom(original)
                except _Unrunnable:
                    verdicts[positions] = False
            return verdicts[positions]

        return public_pipeline(_subset(steps, _minimise(kept, still_wrong)))


def _check_goes_wrong(original: Finding | bool, *, has_test: bool) -> None:
    if original is False:
        why = "the test finds nothing wrong with its result" if has_test else "it does not fail"
        raise pipeline_error(f"there is nothing to reduce the pipeline to: {why}")
    if isinstance(original, Finding) and has_test:
        raise pipeline_error(
            f"the pipeline leaves no result to test: {original.info.label!r} {original.what}",
            None,
            original.detail,
            "to reduce that failure, leave the test out",
        )


def _symptom(outcome: Finding | bool) -> object:
    if not isinstance(outcome, Finding):
        return outcome
    # A conversion also fails on whatever the dropped steps would have lowered.
    return outcome.info.name, outcome.what, wording.failed_operation(outcome.detail)


def _minimise(kept: Positions, still_wrong: Callable[[Positions, int], bool]) -> Positions:
    """Drops ever shorter runs of steps, and then single ones until none can go.

    It works from the end, because a late step needs the early ones and not the other way round.
    """
    size = len(kept)
    while kept:
        size, before = (size + 1) // 2, kept
        for stop in range(len(kept), 0, -size):
            candidate = kept[: max(0, stop - size)] + kept[stop:]
            if still_wrong(candidate, len(kept)):
                kept = candidate
        if size == 1 and kept == before:
            break
    return kept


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

    def __call__(self, op: IR, positions: Positions, emit: Emit) -> Finding | bool:
        return self.rules.call(lambda: self._run(op, _subset(self.pipeline, positions), emit))

    def _run(self, op: IR, pipeline: StepList, emit: Emit) -> Finding | bool:
        try:
            finding = trial.run_watched(op, pipeline, emit)
        except PipelineError as error:
            raise _Unrunnable(str(error)) from None
        if finding is not None or self.is_bad is None:
            return finding or False
        emit(Activity(None, testing=True))
        try:
            return trial.ask("is_bad", self.is_bad, op)
        except Exception as error:
            error.add_note(f"in is_bad, on the result of {pipeline}")
            raise
