"""Telling wrong numbers from rounding, and from what was undefined to begin with."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..numbers import Array, is_float, widened
from .comparison import Difference, Outputs, Tolerance, differences, rounding
from .inputs.profile import Profile
from .running import probes
from .running.invoking import UNFIT, Call, Ending, Fault, Ran, Unrunnable
from .running.noise import Noise
from .running.programs import STEPS
from .running.stages import Request

NO_STEPS = range(0)
_ROUNDS_OF_NOISE = 4
_SECONDS_UNKNOWN = 60
_STEPS_WITH_NOISE = 20_000
_LARGEST_GROUP = 32


@dataclass
class Case:
    """A call, and what it should give."""

    call: Call
    expected: Outputs
    seconds: float | None = None
    """After which it counts as hung."""
    steps: int | None = None
    """What the interpreter took for it, or `None` if it was not used."""
    slack: Outputs = field(default_factory=dict)
    """By how much more an element may be off: infinite where it is undefined."""
    fault: Fault | None = None
    """Why the input program turned out not to be fit for this call."""
    is_inputs: bool = True
    """Whether the input program gives `expected`, and so can tell how exact that is."""
    own: Outputs | None = None
    """What the input gives, where `expected` is the user's."""
    is_defined: bool = True
    """Whether no output is poison."""

    @classmethod
    def of(cls, call: Call, ending: Ending, seconds: float | None) -> Case:
        """The case that a call of the input program makes."""
        if isinstance(ending, Fault):
            return cls(call, {}, seconds, fault=ending)
        slack = {name: np.where(mask, np.inf, 0) for name, mask in ending.poison.items()}
        return cls(call, ending.outputs, seconds, ending.steps, slack, is_defined=not slack)

    def allow(self, name: str, slack: Array) -> None:
        """Lets an output be off by this much too."""
        self.slack[name] = np.maximum(slack, self.slack.get(name, 0))

    def has_numbers(self, tolerance: Tolerance) -> bool:
        """Whether any element of its outputs is neither poison nor NaN."""
        for name, values in self.expected.items():
            counts = np.broadcast_to(~np.isinf(self.slack.get(name, 0)), values.shape)
            if is_float(values.dtype):
                wide = widened(values)
                counts = counts & (np.isfinite(wide) if tolerance.fast_math else ~np.isnan(wide))
            if counts.any():
                return True
        return False


class Verdict(NamedTuple):
    """How a case went wrong."""

    case: Case
    ending: Ending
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

    @property
    def is_widespread(self) -> bool:
        """Whether so many elements are wrong that more noise will not excuse them all."""
        return any(each.wrong_elements >= max(16, each.elements // 8) for each in self.differences)


Ended = Sequence[tuple[Case, Ending]]


@dataclass
class Judge:
    """Compares what a program computes with what it computes after some steps."""

    execute: Callable[[Request], list[Ending]]
    profile: Profile
    tolerance: Tolerance
    timeout: float | None = None

    def cases(self, calls: Sequence[Call], seconds: float | None = None) -> list[Case]:
        """What the input gives. A call that it cannot finish in `seconds` gets a `fault`."""
        endings = self.execute(Request(NO_STEPS, calls, self.timeout or seconds, is_reference=True))
        # The first call in a process may pay for imports, and any call may come to be the first.
        patience = max((self._patience(e) for e in endings if isinstance(e, Ran)), default=None)
        return [Case.of(*pair, patience) for pair in zip(calls, endings, strict=False)]

    def promised(self, call: Call, expected: Outputs) -> tuple[Case, Verdict | None]:
        """A case with the user's outputs, and how the input misses them, if it can be run."""
        try:
            (ending,) = self.execute(Request(NO_STEPS, [call], self.timeout, is_reference=True))
        except Unrunnable:
            return Case(call, expected, self.timeout or _SECONDS_UNKNOWN, is_inputs=False), None
        # Nobody who types the expected numbers means the sign of a zero.
        slack = {
            n: np.array(np.finfo(float).tiny) for n, v in expected.items() if is_float(v.dtype)
        }
        case = Case(call, expected, self._patience(ending), getattr(ending, "steps", None), slack)
        case.own = getattr(ending, "outputs", None)
        self._allow_for_rounding([(case, ending)])
        verdict = self._verdict(case, ending)
        case.is_inputs = verdict is None
        return case, verdict

    def first_wrong(self, steps: range, cases: Sequence[Case]) -> Verdict | None:
        """The first case that goes wrong through no fault of the input's."""
        pending = [case for case in cases if case.fault is None or self._must_fail(case)]
        while pending:
            endings = self._run(steps, [case.call for case in pending], pending)
            ended, pending = list(zip(pending, endings, strict=False)), pending[len(endings) :]
            for case, ending in ended:
                if ending == UNFIT:
                    case.fault = UNFIT
            # Each excuse takes more runs, so it is looked for only if it is needed.
            doubtful, size = [pair for pair in ended if self._verdict(*pair)], 1
            while group := doubtful[:size]:
                doubtful, size = doubtful[size:], min(4 * size, _LARGEST_GROUP)
                self._allow_for_rounding(group)
                self._allow_for_undefined([case for case, _ in self._doubtful(group)])
                if verdict := next(filter(None, (self._verdict(*pair) for pair in group)), None):
                    return verdict
        return None

    def _must_fail(self, case: Case) -> bool:
        """With other roundings, an assertion might hold."""
        if not (case.fault and case.fault.is_assertion and self.tolerance.heeds_assertions):
            return False
        return not (self.profile.roundings or self.profile.reduces)

    def _patience(self, ending: Ending) -> float:
        """How long a call may take, given how the input's went."""
        usual = 2 + 30 * ending.seconds if isinstance(ending, Ran) else _SECONDS_UNKNOWN
        if self.profile.largest > 4096:  # As loops, a product takes far longer than in NumPy.
            usual += _SECONDS_UNKNOWN
        return self.timeout or usual

    def _run(
        self, steps: range, calls: Sequence[Call], cases: Sequence[Case], mark: int | None = None
    ) -> list[Ending]:
        seconds = max(case.seconds or 0 for case in cases) * (1 if mark is None else 20)
        operations = max(STEPS, *(4 * (case.steps or 0) for case in cases))
        if not steps and cases[0].steps is None:  # The interpreter has already given the input up.
            operations = 0
        return self.execute(Request(steps, calls, seconds, operations, mark=mark))

    def _doubtful(self, ended: Ended) -> Ended:
        return [pair for pair in ended if pair[0].is_inputs and self._verdict(*pair)]

    def _verdict(self, case: Case, ending: Ending) -> Verdict | None:
        if self._must_fail(case) and getattr(ending, "what", None) != "failed":
            lost = Difference("the function returns, where the input fails an assertion")
            return Verdict(case, ending, [lost] if isinstance(ending, Ran) else ())
        if case.fault is not None:
            return None
        if isinstance(ending, Fault):
            return Verdict(case, ending, ())
        outputs = case.expected, ending.outputs, ending.poison
        found = list(differences(*outputs, self.tolerance, case.slack))
        return Verdict(case, ending, found) if found else None

    def _allow_for_rounding(self, ended: Ended) -> None:
        """A result is only as exact as it is steady under other roundings."""
        for seed in range(_ROUNDS_OF_NOISE if self.profile.has_floats else 0):
            ended = [pair for pair in self._doubtful(ended) if isinstance(pair[1], Ran)]
            if seed:
                verdicts = [(pair, self._verdict(*pair)) for pair in ended]
                ended = [
                    pair for pair, verdict in verdicts if verdict and not verdict.is_widespread
                ]
            if not ended:
                return
            runs = [
                (case, noise)
                for case, ending in ended
                for noise in self._noises(case, ending, seed)
            ]
            calls = [
                case.call._replace(noise=noise._replace(sign=sign))
                for case, noise in runs
                for sign in (1, -1)
            ]
            with contextlib.suppress(Unrunnable):
                endings = self._run(NO_STEPS, calls, [case for case, _ in ended])
                for (case, noise), up, down in zip(runs, endings[::2], endings[1::2], strict=False):
                    if isinstance(up, Ran) and isinstance(down, Ran):
                        middle = case.own or case.expected
                        for name, slack in noise.slack(middle, up.outputs, down.outputs):
                            case.allow(name, slack)

    def _noises(self, case: Case, ending: Ending, seed: int) -> list[Noise]:
        rtol, atol, fast_math, _ = self.tolerance
        outputs = ending.outputs.values() if isinstance(ending, Ran) else ()
        usual = max((rounding(each.dtype) for each in outputs), default=0)
        size = (usual or rounding(np.dtype("f4"))) if rtol is None else rtol
        is_short = case.steps is not None and case.steps <= _STEPS_WITH_NOISE
        jumps = Noise(
            size if atol is None else 0,
            seed,
            sign=1,
            spares_exact=True,
            moves_inputs=self.profile.reduces or not is_short,
            moves_results=is_short,
            fast_math=fast_math,
        )
        slopes = jumps._replace(spares_exact=False, moves_inputs=True)
        return [jumps, slopes] if jumps.size and usual else [jumps]

    def _allow_for_undefined(self, cases: Sequence[Case]) -> None:
        """Without the interpreter, two runs show which outputs come from unwritten memory."""
        for mark in probes.MARKS:
            if not (cases := [c for c in cases if c.fault is None and c.steps is None]):
                return
            with contextlib.suppress(Unrunnable):
                endings = self._run(NO_STEPS, [case.call for case in cases], cases, mark)
                for case, ending in zip(cases, endings, strict=False):
                    self._note_undefined(case, ending)

    def _note_undefined(self, case: Case, probed: Ending) -> None:
        if isinstance(probed, Fault):
            case.fault = probed
            return
        for name, expected in case.expected.items():
            got, undefined = probed.outputs.get(name), np.array(True)
            if got is not None and got.shape == expected.shape:
                undefined = self.tolerance.exceeded(expected, got, case.slack.get(name, 0))
            case.allow(name, np.where(undefined, np.inf, 0))
            case.is_defined &= not undefined.any()
