"""The loop over programs: batches of them in another process, which starts again when it dies."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...display.meter import Meter
from ...engine.instrument import PassInfo
from ...host import host_of
from ...trials.isolation import Death, Emit, Sandbox
from ...trials.packed import Packed
from .causes import SECONDS_OF_A_KNOWN_HANG, Cause, Triage
from .examining import Examiner, Outcome, Place, Symptom
from .sources import Programs, Sources

_FIRST_BATCH, _LARGEST_BATCH = 16, 256
_MOST_HANGS = 8


class _Begun(NamedTuple):
    number: int


@dataclass(frozen=True)
class Task:
    """The work in the other process. Each job is one call of a method."""

    sources: Sources
    examiner: Examiner

    def __call__(self, op: Any, job: tuple[Any, ...], emit: Emit) -> Any:
        method, *arguments = job
        op.context.enable_multithreading(False)  # Programs are small, and trials fork.
        op.context.load_all_available_dialects()
        with op.operation.location:
            return getattr(self, method)(op.context, emit, *arguments)

    def batch(
        self, context: Any, emit: Emit, numbers: range, convicted: Collection[Place], seconds: float
    ) -> None:
        """Emits `_Begun` for each program, then what `examine` does, and then its `Outcome`."""
        programs, examiner = (
            Programs(self.sources, context),
            replace(self.examiner, seconds=seconds),
        )
        for number in numbers:
            emit(_Begun(number))
            if (module := programs.make(number)) is not None:
                emit(outcome := examiner.examine(module, emit, convicted))
                if outcome.symptom and outcome.symptom.kind == "miscompile" and not convicted:
                    return  # It may convict a pattern, which saves comparing the rest.

    def triage(
        self,
        context: Any,
        emit: Emit,
        program: int | Packed,
        symptom: Symptom,
        known: Sequence[Cause],
        is_fatal: bool,
    ) -> bool:
        """As `Triage.run`."""
        if isinstance(program, Packed):
            module = program.unpack_anyhow(host_of(context), context)
        else:
            module = Programs(self.sources, context).make(program)
        return Triage(self.examiner, symptom, is_fatal=is_fatal).run(module, known, emit)


class Stop(Exception):
    """Ends a campaign early, and says why."""


@dataclass
class Tally:
    """What has been seen so far. It is whole at any moment."""

    programs: int = 0
    changed: int = 0
    causes: list[Cause] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    uncompared: Counter[str] = field(default_factory=Counter)
    unrepeated: list[Symptom] = field(default_factory=list)
    """What did not happen again when the program was run by itself."""


class Campaign:
    """Tries programs in the order of their numbers, so that a seed gives the same findings."""

    def __init__(self, sandbox: Sandbox, task: Task, tally: Tally, show: Meter) -> None:
        self._sandbox, self._tally, self._show = sandbox, tally, show
        self._seconds, self._hangs = task.examiner.seconds, 0
        self._count, self._deadline = 0, math.inf

    def run(self, count: int, seconds: float | None) -> None:
        """Raises `Stop` if it does not get through them all."""
        self._count, self._deadline = count, time.monotonic() + (seconds or math.inf)
        start = 0
        while start < count:
            size = min(max(start, _FIRST_BATCH), _LARGEST_BATCH)
            failures: list[tuple[int, Symptom]] = []
            try:
                start = self._batch(range(start, min(start + size, count)), failures)
            except Stop:  # What was found in time is still reported.
                self._triage_all(failures)
                raise
            self._triage_all(failures)
            if self._hangs >= _MOST_HANGS:
                raise Stop(f"the pipeline hung {self._hangs} times")

    def _batch(self, numbers: range, failures: list[tuple[int, Symptom]]) -> int:
        """Returns the number to go on with."""
        number, step, is_made = numbers.start, None, False

        def receive(message: _Begun | PassInfo | Outcome | None) -> None:
            nonlocal number, step, is_made
            if isinstance(message, _Begun):
                number, is_made = message.number, False
                self._progress("fuzzing")
                if time.monotonic() > self._deadline and self._tally.programs:
                    raise Stop("out of time")
            elif isinstance(message, Outcome):
                self._count_in(message)
                failures.extend([(number, message.symptom)] if message.symptom else [])
            else:
                step, is_made = message, True

        causes = self._tally.causes
        convicted = {c.pattern for c in causes if c.pattern and c.symptom.kind == "miscompile"}
        ending = self._sandbox.run(("batch", numbers, convicted, self._seconds), receive)
        if isinstance(ending, Death) and step is not None:
            receive(Outcome(Symptom.of(ending, step)))
        elif isinstance(ending, Death) and is_made:
            receive(Outcome(is_changed=True, uncompared=f"the comparison {ending}"))
        return number + 1

    def _count_in(self, outcome: Outcome) -> None:
        tally = self._tally
        tally.programs += 1
        tally.changed += outcome.is_changed
        if outcome.refusal:
            tally.refusals.append(outcome.refusal)
        if outcome.uncompared:
            tally.uncompared[outcome.uncompared] += 1

    def _progress(self, activity: str) -> None:
        tally = self._tally
        text = f"{tally.programs:,} programs, {tally.changed:,} changed, {len(tally.causes)} found"
        self._show(f"{activity}: {text}", tally.programs, self._count)

    def _triage_all(self, failures: Sequence[tuple[int, Symptom]]) -> None:
        for number, symptom in failures:
            is_familiar = any(each.symptom.key == symptom.key for each in self._tally.causes)
            if symptom.kind == "hang":
                self._seconds, self._hangs = SECONDS_OF_A_KNOWN_HANG, self._hangs + 1
            if not is_familiar or (
                symptom.kind != "exception" and time.monotonic() < self._deadline
            ):
                self._triage(number, symptom)

    def _triage(self, number: int, symptom: Symptom) -> None:
        causes = self._tally.causes
        known = list(causes)

        def receive(cause: Cause) -> None:
            causes[len(known) :] = [cause]
            self._progress("shrinking")

        is_fatal = symptom.kind in ("crash", "hang")
        ending = self._sandbox.run(("triage", number, symptom, known, is_fatal), receive)
        if isinstance(ending, Death) and not is_fatal:  # A cut has run into another bug.
            program = causes[-1].program if len(causes) > len(known) else number
            ending = self._sandbox.run(("triage", program, symptom, known, True), receive)
        if len(causes) == len(known):
            self._tally.unrepeated += [symptom] * (ending is False)
        elif twins := [n for n, each in enumerate(known) if each.is_like(causes[-1])]:
            new = causes.pop()
            if new.operations < known[twins[0]].operations:
                causes[twins[0]] = new
