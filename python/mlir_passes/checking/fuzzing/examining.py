"""Running the pipeline on one program, and saying what went wrong. It may end the process."""

from __future__ import annotations

import re
import signal
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from ...engine.instrument import PassInfo, PassInstrument
from ...engine.run import run_pipeline
from ...engine.running.native import Settings
from ...host import host_of
from ...ir.changes import fingerprint
from ...ir.defined.verifier import verify
from ...model.editing.step_list import StepList
from ...model.errors import Error, PassFailure, user_traceback
from ...model.targets import Ends
from ...trials.isolation import Death, Emit
from ...trials.trial import Found, Rules
from ..miscompiles.judging import Verdict
from . import patterns
from .comparing import Comparison
from .patterns import Place

Kind = Literal["miscompile", "invalid IR", "exception", "crash", "hang"]

SECONDS = 10.0
"""The CPU time after which a step counts as hung. One that only waits gets twice as long."""
_SECONDS_TO_COMPARE = 30


class Symptom(NamedTuple):
    """How a step went wrong."""

    kind: Kind
    step: PassInfo
    detail: str
    mark: str = ""
    """What tells it from others of its kind, whatever the program: a signal, or a line of code."""
    needs_solver: bool = False
    assertion: str = ""
    """The native one that failed. It is read only when the program is run by itself."""

    @classmethod
    def of(cls, death: Death, step: PassInfo, assertion: str = "") -> Symptom:
        """That of a process that ended within this step."""
        if death.status in (None, -signal.SIGPROF, -signal.SIGALRM):
            return cls("hang", step, "it does not finish")
        detail = f"it {death}\n{assertion}".rstrip()
        return cls("crash", step, detail, str(death), assertion=assertion)

    @property
    def key(self) -> tuple[str, int, str, str]:
        """What shrinking preserves."""
        return self.kind, self.step.index, self.mark, self.assertion

    @property
    def has_a_place(self) -> bool:
        """Whether its key names the line of code that failed."""
        return self.kind == "exception" or bool(self.assertion)


class Outcome(NamedTuple):
    """What became of a program."""

    symptom: Symptom | None = None
    is_changed: bool = False
    refusal: str = ""
    """What a pass said that failed with a diagnostic."""
    uncompared: str = ""
    """Why no numbers were compared, although it changed."""


@dataclass(frozen=True)
class Examiner:
    """Checks each step's result by the verifier, and the last by the interpreter and the solver."""

    pipeline: StepList
    ends: Ends
    rules: Rules
    fast_math: bool
    seconds: float = SECONDS
    solves: bool = True
    compares: bool = True
    meaningless: Counter[str] = field(default_factory=Counter)
    """As for `Comparison`."""

    def examine(self, module: Any, emit: Emit, convicted: Collection[Place] = ()) -> Outcome:
        """Emits each step's `PassInfo` before it runs, and `None` when none is running.

        What the `convicted` patterns do to the numbers is known, and is left out.
        """
        stages, outcome = self._run(module, emit)
        if stages and convicted and outcome == Outcome(is_changed=True):
            rest = replace(self, pipeline=patterns.without(self.pipeline, convicted))
            stages, _ = rest._run(module, emit)
        if not (stages and self.compares) or outcome.symptom or outcome.refusal:
            return outcome
        try:
            with _limited(_SECONDS_TO_COMPARE):
                return outcome._replace(symptom=self._miscompile(module, stages))
        except Exception as error:  # The user's `evaluate` may raise anything.
            reason = str(error) if isinstance(error, Error) else user_traceback(error)
            return outcome._replace(uncompared=reason)

    def alone(self, place: Place) -> Examiner:
        """With this pattern as the only one of its step."""
        return replace(self, pipeline=patterns.only(self.pipeline, place))

    def applies(self, place: Place, module: Any, emit: Emit) -> bool:
        """Whether this pattern does anything to the program."""
        stages, outcome = self.alone(place)._run(module, emit)
        steps = [info for info, _ in stages] + ([outcome.symptom.step] if outcome.symptom else [])
        return any(info.index == place[0] for info in steps)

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

        watcher = PassInstrument(
            "the fuzzer", run_before_pass=before, run_after_pass=after, run_after_pass_failed=failed
        )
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
        names = {info.name for info, _ in stages}
        comparison = Comparison(module, names, self.meaningless, fast_math=self.fast_math)

        def check(step: PassInfo, output: Any) -> Symptom | None:
            if verdict := comparison.sampled(output):
                return _wrong(step, verdict)
            verdict = comparison.solved(output) if self.solves else None
            return verdict and _wrong(step, verdict)._replace(needs_solver=True)

        obstacle = last = None
        try:
            if (last := check(*stages[-1])) is None:
                comparison.check_has_numbers()
                return None
        except Error as error:  # An earlier step's result may still be run.
            obstacle = error
        for stage in stages[:-1]:
            with suppress(Error):
                if earlier := check(*stage):
                    return earlier
        if obstacle is not None:
            raise obstacle
        return last


def _limit(seconds: float) -> None:
    """Ends the process after this much CPU time, which a busy machine does not stretch."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds and max(2 * seconds, 1.5))


@contextmanager
def _limited(seconds: float) -> Iterator[None]:
    _limit(seconds)
    try:
        yield
    finally:
        _limit(0)


def _invalid(step: PassInfo, error: Exception) -> Symptom:
    message = re.search(r'error: (?:"[^"]*"[:\d]*: |unknown: )?(.*)', str(error))
    return Symptom("invalid IR", step, message[1] if message else str(error))


def _raised(step: PassInfo, error: BaseException) -> Symptom:
    text = user_traceback(error)
    places = re.findall(r'(?m)^  File ".*", line \d+', text)
    return Symptom("exception", step, text, places[-1] if places else type(error).__name__)


def _wrong(step: PassInfo, verdict: Verdict) -> Symptom:
    call = verdict.case.call
    texts = [np.array2string(np.asarray(a), separator=", ", threshold=16) for a in call.arguments]
    arguments = " ".join(", ".join(texts).split())
    return Symptom(
        "miscompile", step, "\n".join([f"in @{call.function}({arguments})", *verdict.lines])
    )
