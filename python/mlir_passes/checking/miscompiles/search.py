"""One search for a miscompile: is the pipeline's result right, and if not, from which step on?"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any, NamedTuple

from ...display.meter import meter
from ...engine.instrument import PassInfo
from ...host import host_of
from ...model.errors import Error, pipeline_error, quoted
from ...model.ir import IR
from ...model.items import Item
from ...model.targets import WHOLE, Ends
from ...trials import trial
from ...trials.isolation import Death, Isolation
from . import evidence, solving
from .comparison import Tolerance
from .inputs import calls as inputs
from .inputs.arguments import Arguments
from .judging import NO_STEPS, Case, Verdict
from .narrowing import Example, Setting
from .result import Miscompile
from .running.invoking import Call, Unrunnable
from .running.nearby import Nearby, TooHard
from .running.programs import Runner
from .running.remote import Remote, remote
from .running.stages import Stages

_SECONDS_FOR_GENERATED = 30
"""Arguments that nobody chose may keep a program busy for ever."""
_COST_FOR_ONE_JOB = 1000
"""A larger program takes long enough to show its progress, and the forks do not matter."""


@contextmanager
def searching(
    op: IR,
    pipeline: Item | Iterable[Item],
    tolerance: Tolerance,
    isolation: Isolation,
    ends: Ends = WHOLE,
    runner: Runner | None = None,
) -> Iterator[Search]:
    """Starts the other process."""
    for name, value in (("rtol", tolerance.rtol), ("atol", tolerance.atol)):
        if value is not None and not (isinstance(value, numbers.Real) and float(value) >= 0):
            raise ValueError(f"{name} must be a number that is not negative, got {quoted(value)}")
    if runner is not None and not callable(runner):
        raise TypeError(
            f"runner must be a function (module, function, arguments), got {quoted(runner)}"
        )
    copy, steps, selected = trial.prepare(op, pipeline, ends)
    span = range(min(selected), max(selected) + 1) if selected else NO_STEPS
    stages = Stages(steps, selected, trial.Rules.current(), runner, isolation)
    with meter() as show, remote(copy, stages, show) as process:
        yield Search(copy, span, Setting(stages, tolerance), process)


class _Sampled(NamedTuple):
    """What the input and the pipeline's result make of some calls."""

    changes: list[PassInfo]
    runnable: list[PassInfo]
    """Those up to the last whose result can be run."""
    obstacle: Error | None
    """Why the others' cannot."""
    trusted: list[str]
    cases: list[Case]
    verdict: Verdict | None


def _sample_nearby(
    span: range, tolerance: Tolerance, calls: Sequence[Call], is_given: bool, process: Nearby
) -> _Sampled:
    search = Search(process.before, span, Setting(process.stages, tolerance), process)
    return search.sample(calls, is_given=is_given)


class Search:
    """A program, and the steps in `span` that change it."""

    def __init__(self, op: Any, span: range, setting: Setting, process: Remote | Nearby) -> None:
        self.op, self._span, self._setting, self._process = op, span, setting, process
        self._judge = setting.judge(process, op)

    @cached_property
    def changes(self) -> list[PassInfo]:
        """The steps that change the IR."""
        return self._process.changes(self.op, self._span)

    def ask(self, question: Callable[[Any, Any], Any]) -> Any:
        """Calls `question(before, after)` with the pipeline's modules, in the other process.

        If that dies, the answer is a `Death`.
        """
        return self._process.ask(self.op, self._span, question)

    def find(self, arguments: Arguments, function: str | None, expected: Any) -> Miscompile | None:
        """As `find_miscompile`."""
        profile, is_given = self._judge.profile, bool(arguments) or expected is not None
        if is_given:
            calls = inputs.given_calls(self.op, profile, function, arguments)
        else:
            names = inputs.function_names(self.op, function)
            calls = self._setting.generated_calls(self.op, profile, function)
            inputs.check_all_are_called(names, calls)
        if expected is not None:
            return self._find_against(calls[0], expected)
        if self._setting.stages.runner is not None:
            calls = [call for call in calls if not call.earlier]

        self.changes, runnable, obstacle, trusted, cases, verdict = self.sample(
            calls, is_given=is_given
        )
        if verdict is not None:
            return self._blame(runnable, verdict)
        evidence.check_some_ran(cases, calls, is_given=is_given)
        if obstacle is not None:
            raise obstacle
        evidence.check_compared(cases, profile, self._setting.tolerance, is_given=is_given)
        evidence.check_independent(self.changes, trusted)
        return None

    def sample(self, calls: Sequence[Call], *, is_given: bool) -> _Sampled:
        """Makes the calls, and those that the solver adds. A small program takes only one job."""
        stages, tolerance = self._setting
        is_easy = stages.runner is None and self._judge.profile.cost <= _COST_FOR_ONE_JOB
        if is_easy and isinstance(self._process, Remote):
            task = partial(_sample_nearby, self._span, tolerance, calls, is_given)
            with suppress(TooHard):
                return self._process.attempt(self.op, self._span, task)
        changes = list(self.changes)
        cases = self._reference(calls, None if is_given else _SECONDS_FOR_GENERATED)
        trusted = self._process.trusted
        verdict, obstacle = self._last_verdict(changes, cases)
        if verdict is None and not is_given and obstacle is None and changes:
            cases += (solved := self._solved(cases))
            verdict = self._judge.first_wrong(self._through(changes[-1]), solved)
        return _Sampled(self.changes, changes, obstacle, trusted, cases, verdict)

    def replay(self, function: str, arguments: Arguments) -> Miscompile | None:
        """The step that gets this call wrong. `None` also if the input cannot be run on it."""
        changes = list(self.changes)
        try:
            cases = self._judge.cases([Call(function, arguments)])
        except Unrunnable:
            return None
        verdict, _ = self._last_verdict(changes, cases)
        return verdict and self._blame(changes, verdict)

    def _find_against(self, call: Call, expected: Any) -> Miscompile | None:
        case, broken = self._judge.promised(call, inputs.expected_outputs(self.op, call, expected))
        changes = list(self.changes)
        verdict, obstacle = self._last_verdict(changes, [case])
        if broken and (verdict or not changes):
            raise pipeline_error(
                "the input program already fails to give what is expected", None, *broken.lines
            )
        if verdict is not None:
            return self._blame(changes, verdict)
        if obstacle is not None:
            raise obstacle
        if not changes and not case.is_inputs:
            raise pipeline_error("the program cannot be run, and no step changes it")
        return None

    def _reference(self, calls: Sequence[Call], seconds: float | None) -> list[Case]:
        try:
            return self._judge.cases(calls, seconds)
        except Unrunnable as error:
            raise pipeline_error(
                "the input program cannot be run, so nothing says what it should compute",
                None,
                str(error),
                "give its operations a meaning with @semantics, give arguments with expected=, "
                "or give a runner= that can run it",
            ) from None

    def _solved(self, cases: Sequence[Case]) -> list[Case]:
        """The cases for which a solver thinks that the result is wrong."""
        names = list(dict.fromkeys(case.call.function for case in cases if case.steps is not None))
        if not names or not solving.is_worth_asking(self._judge.profile):
            return []
        calls = self.ask(solving.Question(names, self._setting.tolerance.fast_math))
        return [] if isinstance(calls, Death) or not calls else self._judge.cases(calls)

    def _through(self, last: PassInfo) -> range:
        return range(self._span.start, last.index + 1)

    def _last_verdict(
        self, changes: list[PassInfo], cases: Sequence[Case]
    ) -> tuple[Verdict | None, Error | None]:
        """Judges the last IR that can be run, and cuts `changes` to it. Says why not the rest."""
        obstacle = None
        while changes:
            try:
                return self._judge.first_wrong(self._through(changes[-1]), cases), obstacle
            except Unrunnable as error:
                obstacle = pipeline_error(
                    f"the program cannot be run from {changes.pop().label!r} on, "
                    "and is right until then",
                    None,
                    str(error),
                    "end the pipeline earlier, or give a runner= that can run its result",
                )
        return None, obstacle

    def _blame(self, changes: list[PassInfo], verdict: Verdict) -> Miscompile:
        """A step that turns right into wrong, by bisection among those whose result can be run."""
        good, bad = -1, len(changes) - 1
        skipped: set[int] = set()
        while open_ := [position for position in range(good + 1, bad) if position not in skipped]:
            middle = open_[len(open_) // 2]
            try:
                found = self._judge.first_wrong(self._through(changes[middle]), [verdict.case])
            except Unrunnable:
                skipped.add(middle)
                continue
            good, bad, verdict = (good, middle, found) if found else (middle, bad, verdict)
        step, unchecked = changes[bad], changes[good + 1 : bad]
        whole = Example(self.op, self._through(step), verdict.case.call)
        assert isinstance(self._process, Remote)
        packed, diff = self._process.effect(self.op, whole.steps)
        before = packed.unpack(host_of(self.op), self.op.context)
        return Miscompile(self._setting, whole, step, unchecked, verdict, before, diff)
