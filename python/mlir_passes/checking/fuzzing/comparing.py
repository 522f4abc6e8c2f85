"""Comparing a program with a step's result in this process, by `find_miscompile`'s rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from typing import Any

from ...execution.interpreted.errors import Uninterpretable
from ...execution.interpreted.machine import Machine
from ...host import host_of
from ...host.jit import has_engine
from ...ir.walk import find, op_counts
from ...lowering.finding import SECONDS
from ...lowering.goal import dialect_of
from ...trials.isolation import Isolation
from ..miscompiles import solving
from ..miscompiles.comparison import Tolerance
from ..miscompiles.inputs.calls import generated_calls
from ..miscompiles.inputs.profile import Profile
from ..miscompiles.judging import Judge, Verdict
from ..miscompiles.running.conventions import Conventions
from ..miscompiles.running.invoking import Ending, Unrunnable
from ..miscompiles.running.programs import Compiled, Interpreted
from ..miscompiles.running.stages import Request

_AFTER = range(1)
_SEARCH = Isolation(SECONDS)
_STEPS = 100_000
"""An input that needs more operations than this is not worth the time."""
_LARGEST = 1 << 16
_MOST_FAILED_LOWERINGS = 4


class Comparison:
    """One program, and what it computes. It raises `Unrunnable` where it can compare nothing.

    Args:
        steps: The names of the passes under test, which must not help to run the input.
        meaningless: How often a dialect could not be run. It is kept up to date.
    """

    def __init__(
        self,
        module: Any,
        steps: Collection[str],
        meaningless: Counter[str],
        *,
        fast_math: bool,
        edges: int = 24,
    ) -> None:
        self._module, self._meaningless, self._fast_math = module, meaningless, fast_math
        self._conventions, self._profile = Conventions(module), Profile.of(module)
        if self._profile.largest > _LARGEST:
            raise Unrunnable(f"the program has a value of more than {_LARGEST:,} elements")
        self._calls = generated_calls(module, self._profile, edges=edges, fast_math=fast_math)
        if not self._calls:
            raise Unrunnable("the program has no public function whose arguments can be made")
        self._input = self._interpreted(module)
        if own := [name for name in self._input.trusted if name in steps]:
            raise Unrunnable(f"running the input takes {own[0]!r} too, which cannot judge itself")
        self._judge = Judge(
            self._execute, self._profile, Tolerance(fast_math=fast_math, heeds_assertions=True)
        )
        self._cases = self._judge.cases(self._calls)

    def sampled(self, output: Any) -> Verdict | None:
        """How `output` fails on ordinary and edge arguments, if it does."""
        self._conventions.note(output)
        try:
            interpreted = self._interpreted(output)
        except Unrunnable:
            if not (has_engine(host_of(output)) and find(output, "llvm.*")):
                raise
            state = self._profile.has_state
            return self.judged(Compiled(output, self._conventions, _SEARCH, has_state=state))
        return self.judged(interpreted)

    def judged(self, output: Interpreted | Compiled) -> Verdict | None:
        """`sampled`, for an output that is ready to run."""
        self._output = output
        return self._judge.first_wrong(_AFTER, self._cases)

    def solved(self, output: Any) -> Verdict | None:
        """How the output that was just `sampled` fails on arguments that the solver finds."""
        if not solving.is_worth_asking(self._profile):
            return None
        names = list(dict.fromkeys(call.function for call in self._calls))
        calls = solving.Question(names, self._fast_math)(self._module, output)
        return self._judge.first_wrong(_AFTER, self._judge.cases(calls)) if calls else None

    def check_has_numbers(self) -> None:
        """Agreement means nothing if the input is undefined or poison for all arguments."""
        tolerance = self._judge.tolerance
        if not any(case.fault is None and case.has_numbers(tolerance) for case in self._cases):
            raise Unrunnable("the program gives no number for the arguments that were tried")

    def _execute(self, request: Request) -> list[Ending]:
        if request.steps and isinstance(self._output, Compiled):
            return [self._output.run(call, request.seconds) for call in request.calls]
        if request.steps:
            return [self._output.run(call, request.operations) for call in request.calls]
        if request.is_reference:
            return list(self._input.references(request.calls, _STEPS, None))
        noisy = Interpreted(self._input.module, self._conventions, request.calls)
        return [noisy.run(call, request.operations) for call in request.calls]

    def _interpreted(self, module: Any) -> Interpreted:
        try:
            # Looking for a lowering may take seconds, so a dialect gets only a few chances.
            failures = (self._meaningless[dialect_of(name)] for name in op_counts(module))
            if max(failures, default=0) >= _MOST_FAILED_LOWERINGS:
                Machine(module, lower=False)
            program = Interpreted(module, self._conventions, self._calls)
        except Uninterpretable as error:
            self._meaningless[dialect_of(error.operation or "")] += 1
            raise Unrunnable(str(error)) from None
        if program.trusted:  # Each success earns more chances.
            for dialect in set(map(dialect_of, op_counts(module))):
                self._meaningless[dialect] -= _MOST_FAILED_LOWERINGS
        return program
