"""Telling wrong numbers from rounding, and from what was undefined to begin with."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from . import probes
from .arguments import nudged
from .comparison import Difference, Outputs, Tolerance, differences, rounding, widened
from .running import NO_STEPS, Call, Fault, Probe, Ran, Remote, Unrunnable

_NUDGES = 4
_SECONDS_UNKNOWN = 60


@dataclass
class Case:
    """A call, and what it should give."""

    call: Call
    expected: Outputs
    seconds: float | None
    """After which it counts as hung."""
    slack: Outputs = field(default_factory=dict)
    """By how much more an element may be off: infinite where it is undefined."""
    fault: Fault | None = None
    """Why the input program turned out not to be fit for this call."""
    is_inputs: bool = True
    """Whether the input program gives `expected`, and so can tell how exact that is."""

    @property
    def is_defined(self) -> bool:
        """Whether no output depends on memory that was never written."""
        return not any(np.isinf(each).any() for each in self.slack.values())


class Verdict(NamedTuple):
    """How a case went wrong."""

    case: Case
    ending: Ran | Fault
    differences: Sequence[Difference]

    @property
    def lines(self) -> list[str]:
        """What went wrong, for the user."""
        if isinstance(self.ending, Fault):
            return [f"the function {self.ending.what}", *self.ending.detail.splitlines()]
        return [difference.text for difference in self.differences]

    @property
    def fault(self) -> str | None:
        """How the call ended, if it did not return."""
        return self.ending.what if isinstance(self.ending, Fault) else None

    @property
    def symptom(self) -> object:
        """What `shrink` preserves."""
        return self.fault, any(each.is_finite for each in self.differences), self.case.is_defined


@dataclass
class Judge:
    """Compares what `op` computes with what it computes after some steps."""

    remote: Remote
    op: Any
    tolerance: Tolerance
    timeout: float | None

    def cases(self, calls: Sequence[Call], seconds: float | None) -> list[Case]:
        """What the input gives. A call that it cannot finish in `seconds` gets a `fault`."""
        endings = self.remote.execute(self.op, NO_STEPS, calls, self.timeout or seconds)
        return [
            Case(call, ending.outputs, self._patience(ending))
            if isinstance(ending, Ran)
            else Case(call, {}, None, fault=ending)
            for call, ending in zip(calls, endings, strict=False)
        ]

    def promised(self, call: Call, expected: Outputs) -> tuple[Case, Verdict | None]:
        """A case with the user's outputs, and how the input misses them, if it can be run."""
        try:
            (ending,) = self.remote.execute(self.op, NO_STEPS, [call], self.timeout)
        except Unrunnable:
            return Case(call, expected, self.timeout or _SECONDS_UNKNOWN, is_inputs=False), None
        case = Case(call, expected, self._patience(ending))
        if isinstance(ending, Ran) and self._verdict(case, ending):
            self._allow_for_rounding(case, ending)
        verdict = self._verdict(case, ending)
        case.is_inputs = verdict is None
        return case, verdict

    def _patience(self, ending: Ran | Fault) -> float:
        """How long a call may take, given how the input's went."""
        usual = 2 + 30 * ending.seconds if isinstance(ending, Ran) else _SECONDS_UNKNOWN
        return self.timeout or usual

    def again(self, steps: range, case: Case) -> Verdict | None:
        """How a case goes wrong after these steps, if it does."""
        return self._verdict(case, *self.remote.execute(self.op, steps, [case.call], case.seconds))

    def first_wrong(self, steps: range, cases: Sequence[Case], *, checks: bool) -> Verdict | None:
        """The first case that goes wrong through no fault of the input's.

        With `checks`, the input must also stay within its arrays, and not divide by zero.
        """
        pending = [case for case in cases if case.fault is None]
        while pending:
            seconds = max(case.seconds or 0 for case in pending)
            endings = self.remote.execute(self.op, steps, [case.call for case in pending], seconds)
            for ending in endings:
                case = pending.pop(0)
                # Each excuse takes more runs, so it is looked for only if it is needed.
                if case.is_inputs and isinstance(ending, Ran) and self._verdict(case, ending):
                    self._allow_for_rounding(case, ending)
                if case.is_inputs and self._verdict(case, ending):
                    self._allow_for_undefined(case, checks)
                if case.fault is None and (verdict := self._verdict(case, ending)):
                    return verdict
        return None

    def _verdict(self, case: Case, ending: Ran | Fault) -> Verdict | None:
        if isinstance(ending, Fault):
            return Verdict(case, ending, ())
        found = list(differences(case.expected, ending.outputs, self.tolerance, case.slack))
        return Verdict(case, ending, found) if found else None

    def _allow_for_rounding(self, case: Case, ran: Ran) -> None:
        """Where terms cancel, a result is only as exact as it is steady under tiny changes."""
        errors = {name: rounding(each.dtype) for name, each in ran.outputs.items()}
        floats = {name: each for name, each in case.expected.items() if errors.get(name)}
        if not floats or self.tolerance != (None, None):
            return
        error = max(errors[name] for name in floats)
        sets = [
            each for seed in range(_NUDGES) for each in nudged(case.call.arguments, error, seed)
        ]
        calls = [case.call._replace(arguments=each) for each in sets]
        with contextlib.suppress(Unrunnable), np.errstate(all="ignore"):
            endings = self.remote.execute(self.op, NO_STEPS, calls, case.seconds)
            for pair in zip(endings[::2], endings[1::2], strict=False):
                for name, expected in floats.items():
                    near = [each.outputs[name] for each in pair if isinstance(each, Ran)]
                    if [each.shape for each in near] != [expected.shape] * 2:
                        continue
                    up, down = (widened(each) - widened(expected) for each in near)
                    # A jump, as in `floor`, is to one side only, and excuses nothing.
                    is_slope = np.isfinite(up * down) & ((up * down.conj()).real < 0)
                    slack = np.where(is_slope, np.minimum(abs(up), abs(down)), 0)
                    case.slack[name] = np.maximum(slack, case.slack.get(name, 0))

    def _allow_for_undefined(self, case: Case, checks: bool) -> None:
        seconds = case.seconds and 20 * case.seconds  # The checks are slow.
        for mark in probes.MARKS:
            probe, checks = Probe(mark, checks), False
            try:
                (ending,) = self.remote.execute(self.op, NO_STEPS, [case.call], seconds, probe)
            except Unrunnable:
                continue
            if isinstance(ending, Fault):
                case.fault = ending
                return
            for name, expected in case.expected.items():
                slack, got = case.slack.get(name, 0), ending.outputs[name]
                is_alike = got.shape == expected.shape
                undefined = self.tolerance.exceeded(expected, got, slack) if is_alike else True
                case.slack[name] = np.where(undefined, np.inf, slack)
