"""The loop over programs: batches of them in another process, which starts again when it dies."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...display.meter import Meter
from ...engine.instrument import PassInfo
from ...host import host_of
from ...trials.isolation import Death, Emit, Sandbox
from ...trials.packed import Packed
from .causes import SECONDS_OF_A_KNOWN_HANG, Cause, Triage
from .examining import SECONDS, Examiner, Outcome, Symptom
from .patterns import Place
from .sources import Programs, Sources

_BATCH = 500
"""A context never frees its types and attributes, so a process ends after this many programs."""
_MOST_DEATHS = {"hang": 6, "crash": 100}


@dataclass
class Knowledge:
    """What earlier programs have shown, which saves work on later ones."""

    idle: set[Place]
    """The patterns that have not applied yet."""
    causes: list[Cause] = field(default_factory=list)
    meaningless: Counter[str] = field(default_factory=Counter)


class _Begun(NamedTuple):
    number: int


class _Done(NamedTuple):
    outcome: Outcome
    idle: set[Place]
    meaningless: Counter[str]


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

    def batch(self, context: Any, emit: Emit, numbers: range, known: Knowledge) -> None:
        """Emits `_Begun`, the steps and `_Done` for each program, up to one with a new symptom."""
        causes, programs = known.causes, Programs(self.sources, context)
        has_hung = any(each.symptom.kind == "hang" for each in causes)
        seconds = SECONDS_OF_A_KNOWN_HANG if has_hung else SECONDS
        examiner = replace(self.examiner, seconds=seconds, meaningless=known.meaningless)
        convicted = {c.pattern for c in causes if c.pattern and c.symptom.kind == "miscompile"}
        for number in numbers:
            emit(_Begun(number))
            if (module := programs.make(number)) is None:
                continue
            outcome = examiner.examine(module, emit, convicted)
            if outcome.is_changed:
                known.idle -= {each for each in known.idle if examiner.applies(each, module, emit)}
            if outcome.symptom and _is_explained(examiner, outcome.symptom, module, causes):
                outcome = outcome._replace(symptom=None)
            emit(_Done(outcome, known.idle, known.meaningless))
            if outcome.symptom:
                return

    def triage(
        self,
        context: Any,
        emit: Emit,
        program: int | Packed,
        symptom: Symptom,
        known: Sequence[Cause],
        is_fatal: bool,
    ) -> bool:
        """Emits ever smaller forms of a new `Cause`. Returns whether the symptom repeats."""
        if isinstance(program, Packed):
            module = program.unpack_anyhow(host_of(context), context)
        else:
            module = Programs(self.sources, context).make(program)
        triage = Triage(self.examiner, symptom, is_fatal=is_fatal)
        if not triage.repeats(module):
            return False
        if (module := triage.unexplained(module, known)) is not None:
            triage.shrink(module, emit, cuts=self.sources.mutates)
        return True


def _is_explained(
    examiner: Examiner, symptom: Symptom, module: Any, known: Sequence[Cause]
) -> bool:
    if all(each.symptom.key != symptom.key for each in known):
        return False
    return Triage(examiner, symptom, is_fatal=False).unexplained(module, known) is None


class Stop(Exception):
    """Ends a campaign early, and says why."""


class Campaign:
    """Tries programs in the order of their numbers, so that a seed gives the same findings.

    Its attributes are whole at any moment, whatever interrupts `run`.
    """

    def __init__(self, count: int, seconds: float | None, patterns: set[Place]) -> None:
        self.known = Knowledge(patterns)
        self.programs = self.changed = 0
        self.refusals: list[str] = []
        self.uncompared = Counter[str]()
        self.unrepeated: list[Symptom] = []
        """What did not happen again when the program was run by itself."""
        self._count, self._deadline = count, time.monotonic() + (seconds or math.inf)
        self._deaths = Counter[str]()

    def run(self, sandbox: Sandbox, show: Meter) -> None:
        """Raises `Stop` if it does not get through them all."""
        self._sandbox, self._show = sandbox, show
        number = 0
        while number < self._count:
            number, symptom = self._batch(range(number, min(number + _BATCH, self._count)))
            if symptom is not None:
                self._triage(number, symptom)
                self._deaths[symptom.kind] += 1
                if self._deaths[symptom.kind] == _MOST_DEATHS.get(symptom.kind):
                    raise Stop(
                        f"{self._deaths[symptom.kind]} programs have ended in a {symptom.kind}"
                    )
            number += 1

    def _batch(self, numbers: range) -> tuple[int, Symptom | None]:
        """The last program that was begun, and what went wrong with it."""
        number, is_open = numbers.start, False
        step: PassInfo | None = None
        symptom: Symptom | None = None

        def receive(message: _Begun | _Done | PassInfo | None) -> None:
            nonlocal number, is_open, step, symptom
            if isinstance(message, _Begun):
                number = message.number
                self._progress("fuzzing")
                if time.monotonic() > self._deadline and self.programs:
                    raise Stop("out of time")
            elif isinstance(message, _Done):
                outcome, self.known.idle, self.known.meaningless = message
                symptom, is_open = self._count_in(outcome), False
            else:
                step, is_open = message, True

        ending = self._sandbox.run(("batch", numbers, self.known), receive)
        # Before the pipeline, it is a verifier that has crashed on a mutant.
        if isinstance(ending, Death) and is_open:
            lost = Outcome(is_changed=True, uncompared=f"the comparison {ending}")
            symptom = self._count_in(Outcome(Symptom.of(ending, step)) if step else lost)
        return number, symptom

    def _count_in(self, outcome: Outcome) -> Symptom | None:
        self.programs += 1
        self.changed += outcome.is_changed
        if outcome.refusal:
            self.refusals.append(outcome.refusal)
        elif outcome.uncompared:
            self.uncompared[outcome.uncompared] += 1
        return outcome.symptom

    def _progress(self, activity: str) -> None:
        found = len(self.known.causes)
        text = f"{activity}: {self.programs:,} programs, {self.changed:,} changed, {found} found"
        self._show(text, self.programs, self._count)

    def _triage(self, number: int, symptom: Symptom) -> None:
        causes = self.known.causes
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
            self.unrepeated += [symptom] * (ending is False)
        elif twins := [n for n, each in enumerate(known) if each.is_like(causes[-1])]:
            new = causes.pop()
            if new.operations < known[twins[0]].operations:
                causes[twins[0]] = new
