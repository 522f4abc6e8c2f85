"""Comparing two modules in this process, by the interpreter and the solver alone."""

from __future__ import annotations

from typing import Any

from ...execution.interpreted.errors import Uninterpretable
from . import solving
from .comparison import Tolerance
from .inputs.calls import generated_calls
from .inputs.profile import Profile
from .judging import Case, Judge, Verdict
from .running.conventions import Conventions
from .running.invoking import Ending
from .running.programs import Interpreted
from .running.stages import Request

_AFTER = range(1)


def first_difference(
    before: Any, after: Any, *, edges: int, fast_math: bool, solve: bool
) -> tuple[Verdict | None, list[Case]]:
    """How `after` fails to refine `before`, if it does, and the cases that were tried.

    Raises `Uninterpretable` or `Unrunnable` if either cannot be run.
    """
    conventions, profile = Conventions(before), Profile.of(before)
    conventions.note(after)

    def execute(request: Request) -> list[Ending]:
        program = Interpreted(after if request.steps else before, conventions, request.calls)
        if request.is_reference:
            return list(program.references(request.calls, request.operations, None))
        return [program.run(call, request.operations) for call in request.calls]

    judge = Judge(execute, profile, Tolerance(fast_math=fast_math))
    if not (calls := generated_calls(before, profile, edges=edges, fast_math=fast_math)):
        raise Uninterpretable("it has no public function whose arguments can be made")
    cases = judge.cases(calls)
    verdict = judge.first_wrong(_AFTER, cases)
    if verdict is None and solve and solving.is_worth_asking(profile):
        names = list(dict.fromkeys(call.function for call in calls))
        if calls := solving.Question(names, fast_math)(before, after):
            cases += (solved := judge.cases(calls))
            verdict = judge.first_wrong(_AFTER, solved)
    return verdict, cases
