"""Telling wrong numbers from rounding, and from what was undefined to begin with."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from . import probes
from .arguments import nudged
from .comparison import Difference, Outputs, Tolerance, differences, rounding, slopes
from .invoking import Call, Fault, Ran
from .running import NO_STEPS, Remote, Unrunnable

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


Ended = Sequence[tuple[Case, Ran | Fault]]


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
    compiles_once: bool
    """Whether many calls cost little more than one. A runner may compile for each."""

    def cases(self, calls: Sequence[Call], seconds: float | None) -> list[Case]:
        """What the input gives. A call that it cannot finish in `seconds` gets a `fault`."""
        endings = self.remote.execute(self.op, NO_STEPS, calls, self.timeout or seconds)
        # The first call in a process may pay for imports, and any call may come to be the first.
        patience = max((self._patience(e) for e in endings if isinstance(e, Ran)), default=None)
        return [
            Case(call, ending.outputs, patience)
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
        self._allow_for_rounding(self._doubtful([(case, ending)]))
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
            endings = self._run(steps, [case.call for case in pending], pending)
            ended, pending = list(zip(pending, endings, strict=False)), pending[len(endings) :]
            for group in [ended] if self.compiles_once else [[pair] for pair in ended]:
                # Each excuse takes more runs, so it is looked for only if it is needed.
                self._allow_for_rounding(self._doubtful(group))
                self._allow_for_undefined([case for case, _ in self._doubtful(group)], checks)
                for case, ending in group:
                    if case.fault is None and (verdict := self._verdict(case, ending)):
                        return verdict
        return None

    def _run(
        self,
        steps: range,
        calls: Sequence[Call],
        cases: Sequence[Case],
        probe: probes.Probe | None = None,
    ) -> list[Ran | Fault]:
        seconds = max((case.seconds or 0 for case in cases), default=0)
        return self.remote.execute(self.op, steps, calls, seconds * (20 if probe else 1), probe)

    def _doubtful(self, ended: Ended) -> Ended:
        return [pair for pair in ended if pair[0].is_inputs and self._verdict(*pair)]

    def _verdict(self, case: Case, ending: Ran | Fault) -> Verdict | None:
        if isinstance(ending, Fault):
            return Verdict(case, ending, ())
        found = list(differences(case.expected, ending.outputs, self.tolerance, case.slack))
        return Verdict(case, ending, found) if found else None

    def _allow_for_rounding(self, ended: Ended) -> None:
        """Where terms cancel, a result is only as exact as it is steady under tiny changes."""
        cases, calls = [], []
        for case, ending in ended if self.tolerance == (None, None) else ():
            got = ending.outputs.values() if isinstance(ending, Ran) else ()
            if error := max((rounding(each.dtype) for each in got), default=0):
                for seed in range(_NUDGES):
                    cases.append(case)
                    pair = nudged(case.call.arguments, error, seed)
                    calls += [case.call._replace(arguments=each) for each in pair]
        with contextlib.suppress(Unrunnable):
            endings = self._run(NO_STEPS, calls, cases)
            for case, up, down in zip(cases, endings[::2], endings[1::2], strict=False):
                if isinstance(up, Ran) and isinstance(down, Ran):
                    for name, slack in slopes(case.expected, up.outputs, down.outputs):
                        case.slack[name] = np.maximum(slack, case.slack.get(name, 0))

    def _allow_for_undefined(self, cases: Sequence[Case], checks: bool) -> None:
        for mark in probes.MARKS:
            probe, checks = probes.Probe(mark, checks), False
            cases = [case for case in cases if case.fault is None]
            with contextlib.suppress(Unrunnable):
                endings = self._run(NO_STEPS, [case.call for case in cases], cases, probe)
                for case, ending in zip(cases, endings, strict=False):
                    self._note_undefined(case, ending)

    def _note_undefined(self, case: Case, probed: Ran | Fault) -> None:
        if isinstance(probed, Fault):
            case.fault = probed
            return
        for name, expected in case.expected.items():
            slack, got = case.slack.get(name, 0), probed.outputs.get(name)
            if got is None or got.shape != expected.shape:
                case.slack[name] = np.array(np.inf)
            else:
                undefined = self.tolerance.exceeded(expected, got, slack)
                case.slack[name] = np.where(undefined, np.inf, slack)
