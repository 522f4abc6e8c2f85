"""Running the pipeline on one program, and saying what went wrong. It may end the process."""

from __future__ import annotations

import re
import signal
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from ...engine.instrument import PassInfo, PassInstrument
from ...engine.run import run_pipeline
from ...engine.running.state import Settings
from ...execution.interpreted.errors import Uninterpretable
from ...host import host_of
from ...ir.changes import fingerprint
from ...ir.defined.verifier import verify
from ...model.editing.step_list import StepList
from ...model.errors import PassFailure, user_traceback
from ...model.steps.actions import PythonPass
from ...model.steps.data import StepData
from ...model.targets import Ends
from ...rewriting.greedy.pairs import as_pattern
from ...rewriting.greedy.step import Patterns
from ...rewriting.pattern import Pattern
from ...trials.isolation import Death, Emit
from ...trials.trial import Found, Rules
from ..miscompiles.judging import Verdict
from ..miscompiles.local import first_difference
from ..miscompiles.running.invoking import Unrunnable

Kind = Literal["miscompile", "invalid IR", "exception", "crash", "hang"]
Place = tuple[int, int]
"""Of a pattern: the position of its step, and its own among that step's patterns."""

SECONDS = 10.0
"""The CPU time after which a step counts as hung. One that only waits gets three times as long."""
_EDGES = 24


class Symptom(NamedTuple):
    """How a step went wrong."""

    kind: Kind
    step: PassInfo
    detail: str
    mark: str = ""
    """The part of `detail` that does not depend on the program."""

    @classmethod
    def of(cls, death: Death, step: PassInfo) -> Symptom:
        """That of a process that ended within this step."""
        if death.status in (None, -signal.SIGPROF, -signal.SIGALRM):
            return cls("hang", step, "it does not finish")
        return cls("crash", step, f"it {death}", str(death))

    @property
    def key(self) -> tuple[str, int, str]:
        """What shrinking preserves."""
        return self.kind, self.step.index, self.mark


class Outcome(NamedTuple):
    """What became of a program."""

    symptom: Symptom | None = None
    is_changed: bool = False
    refusal: str = ""
    """What a pass said that failed with a diagnostic."""
    uncompared: str = ""
    """Why no numbers were compared, although it changed."""


def patterns_of(step: StepData) -> list[Pattern]:
    """Those of a step that `pattern_pass` made."""
    body = step.action.run if isinstance(step.action, PythonPass) else None
    return list(map(as_pattern, body.patterns)) if isinstance(body, Patterns) else []


@dataclass(frozen=True)
class Examiner:
    """Checks each step's result by the verifier, and the last by the interpreter and the solver."""

    pipeline: StepList
    ends: Ends
    rules: Rules
    fast_math: bool
    seconds: float = SECONDS

    def examine(self, module: Any, emit: Emit, convicted: Collection[Place] = ()) -> Outcome:
        """Emits each step's `PassInfo` before it runs, and `None` when none is running.

        What the `convicted` patterns do to the numbers is known, and is left out.
        """
        stages, outcome = self._run(module, emit)
        if stages and convicted and outcome == Outcome(is_changed=True):
            stages, _ = self._without(convicted)._run(module, emit)
        if not stages or outcome.symptom or outcome.refusal:
            return outcome
        try:
            with _limited(6 * SECONDS):
                return outcome._replace(symptom=self._miscompile(module, stages))
        except (Uninterpretable, Unrunnable) as error:
            return outcome._replace(uncompared=str(error))

    def alone(self, place: Place) -> Examiner:
        """With this pattern as the only one of its step, and no folding there."""
        index, position = place
        pattern = patterns_of(self.pipeline.steps[index])[position]
        return self._with(index, patterns=(pattern,), fold=False)

    def _without(self, places: Collection[Place]) -> Examiner:
        examiner = self
        for index in {index for index, _ in places}:
            patterns = enumerate(patterns_of(self.pipeline.steps[index]))
            kept = tuple(each for position, each in patterns if (index, position) not in places)
            examiner = examiner._with(index, patterns=kept)
        return examiner

    def _with(self, index: int, **fields: Any) -> Examiner:
        steps = list(self.pipeline.steps)
        action: Any = steps[index].action
        steps[index] = steps[index].replace(
            action=replace(action, run=replace(action.run, **fields))
        )
        return replace(self, pipeline=self.pipeline.with_steps(steps))

    def _run(self, module: Any, emit: Emit) -> tuple[list[tuple[PassInfo, Any]], Outcome]:
        """The module after each step that changes it."""
        host = host_of(module)
        op, seen = host.clone(module), [fingerprint(module)]
        stages: list[tuple[PassInfo, Any]] = []
        failures: list[Outcome] = []

        def before(root: Any, info: PassInfo) -> None:
            emit(info)
            _limit(self.seconds)

        def after(root: Any, info: PassInfo) -> None:
            try:
                verify(root)
            except host.ir.MLIRError as error:
                raise Found(_invalid(info, error)) from None
            seen.append(fingerprint(root))
            if seen[-1] != seen[-2]:
                stages.append((info, host.clone(op)))

        def failed(root: Any, info: PassInfo, error: BaseException) -> None:
            if isinstance(error, PassFailure):
                failures.append(Outcome(refusal=str(error)))
            else:
                failures.append(Outcome(_raised(info, error)))

        hooks = {"run_before_pass": before, "run_after_pass": after}
        watcher = PassInstrument("the fuzzer", run_after_pass_failed=failed, **hooks)
        # With MLIR's verifier on, invalid IR would look like a refusal.
        run = partial(run_pipeline, ends=self.ends, settings=Settings(verify=False), private=True)
        try:
            with _limited(self.seconds):
                self.rules.call(lambda: run(op, self.pipeline, instruments=[watcher]))
        except Found as found:
            failures.append(Outcome(found.args[0], is_changed=True))
        except (Exception, SystemExit):
            if not failures:
                raise
        emit(None)
        return stages, failures[0] if failures else Outcome(is_changed=bool(stages))

    def _miscompile(self, module: Any, stages: Sequence[tuple[PassInfo, Any]]) -> Symptom | None:
        compare = partial(first_difference, edges=_EDGES, fast_math=self.fast_math, solve=True)
        verdict, cases = compare(module, stages[-1][1])
        if verdict is None:
            if all(case.fault for case in cases):
                raise Unrunnable("the program is undefined for all the arguments that were tried")
            return None
        for info, stage in stages[:-1]:
            try:
                if earlier := compare(module, stage)[0]:
                    return _wrong(info, earlier)
            except (Uninterpretable, Unrunnable):
                continue
        return _wrong(stages[-1][0], verdict)


def _limit(seconds: float) -> None:
    """Ends the process after this much CPU time, which a busy machine does not stretch."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds and max(3 * seconds, 3))


@contextmanager
def _limited(seconds: float) -> Iterator[None]:
    _limit(seconds)
    try:
        yield
    finally:
        _limit(0)


def _invalid(step: PassInfo, error: Exception) -> Symptom:
    text = str(error)
    message = re.search(r"error: (?:\"[^\"]*\"[:\d]*: |unknown: )?(.*)", text)
    detail = message[1] if message else text
    words = re.findall(r"(?<![\w@%#])[A-Za-z]+\b", re.sub(r"'[^']*'|\(.*", "", detail))
    return Symptom("invalid IR", step, detail, " ".join(words[:5]))


def _raised(step: PassInfo, error: BaseException) -> Symptom:
    text = user_traceback(error)
    places = re.findall(r'(?m)^  File ".*", line \d+', text)
    return Symptom("exception", step, text, "".join([type(error).__name__, *places[-1:]]))


def _wrong(step: PassInfo, verdict: Verdict) -> Symptom:
    call = verdict.case.call
    texts = [np.array2string(np.asarray(a), separator=", ", threshold=16) for a in call.arguments]
    arguments = " ".join(", ".join(texts).split())
    return Symptom(
        "miscompile", step, "\n".join([f"in @{call.function}({arguments})", *verdict.lines])
    )
