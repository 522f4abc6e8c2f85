"""Shrinking a program on which a step gives wrong numbers."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from ...debug.searching.cutting.shrinker import Shrinker
from ...debug.searching.shrinking import effort
from ...host import host_of
from ...ir.structure import as_module
from ...model.editing.step_list import StepList
from ...model.errors import pipeline_error
from ...model.steps.data import unconditional
from .comparison import Tolerance
from .inputs.calls import EDGES, generated_calls
from .inputs.profile import Profile
from .judging import Judge, Verdict
from .running.invoking import Call
from .running.nearby import Nearby, TooHard
from .running.remote import Remote, remote
from .running.stages import Stages

_SECONDS_FOR_A_CUT = 30
"""A cut may leave what has no lowering, and a search for one takes long to fail."""


class Setting(NamedTuple):
    """How the user wants programs run and compared."""

    stages: Stages
    tolerance: Tolerance

    def judge(self, process: Remote | Nearby, op: Any) -> Judge:
        """The judge of `op`."""
        profile, timeout = Profile.of(as_module(op)), self.stages.isolation.timeout
        return Judge(partial(process.execute, op), profile, self.tolerance, timeout)

    def generated_calls(self, op: Any, profile: Profile, function: str | None = None) -> list[Call]:
        """A runner does not notice undefined behaviour, so it gets no edge values."""
        edges = EDGES if self.stages.runner is None else 0
        return generated_calls(
            op, profile, function, edges=edges, fast_math=self.tolerance.fast_math
        )


class Example(NamedTuple):
    """IR, and the steps that get it wrong."""

    op: Any
    steps: range
    call: Call | None
    """`None` if generated arguments show it."""


class TestCase(NamedTuple):
    """An example that has been seen to go wrong."""

    example: Example
    steps: StepList
    verdict: Verdict
    interrupt: KeyboardInterrupt | None
    """What ended the shrinking early."""


class _Trial(NamedTuple):
    """Asks whether the last of some steps gets a program wrong. It pickles."""

    tolerance: Tolerance
    steps: range
    call: Call | None
    needs_edges: bool
    seconds: float | None

    def verdict(self, process: Remote | Nearby, stages: Stages, op: Any) -> Verdict | None:
        if self.steps[-1] not in [info.index for info in process.changes(op, self.steps)]:
            return None  # Most cuts end here, with nothing run.
        setting = Setting(stages, self.tolerance)
        judge = setting.judge(process, op)
        calls = [self.call] if self.call else setting.generated_calls(op, judge.profile)
        calls = [each for each in calls if self.needs_edges or not each.is_edge]
        return judge.first_wrong(self.steps, judge.cases(calls, self.seconds)) if calls else None

    def nearby(self, process: Nearby) -> Verdict | None:
        return self.verdict(process, process.stages, process.before)


def smallest(
    setting: Setting,
    examples: Sequence[Example],
    wrong: Verdict,
    *,
    shrink: bool,
    timeout: float | None = None,
) -> TestCase:
    """The first example that shows the bug with itself as the reference, cut down if asked."""
    root = examples[0].op.operation
    empty = host_of(root).ir.Module.create(root.location)
    with remote(empty, setting.stages, lambda *progress: None, like=root) as process:
        is_easy = setting.stages.runner is None and getattr(wrong.ending, "steps", 0) is not None

        def verdict_of(example: Example) -> Verdict | None:
            op, steps, call = example
            trial = _Trial(
                setting.tolerance, steps, call, wrong.case.call.is_edge, wrong.case.seconds
            )
            with suppress(Exception):  # A step may refuse what a cut has left, in any way.
                if is_easy:
                    with suppress(TooHard):
                        return process.attempt(op, steps, trial.nearby)
                return trial.verdict(process, setting.stages, op)
            return None

        # Generated arguments let the signature change, and with it the program shrinks further.
        for example, call in product(examples, (None, wrong.case.call)):
            best = example._replace(call=call)
            if (verdict := verdict_of(best)) and verdict.fault == wrong.fault:
                break
        else:
            raise pipeline_error(
                "cannot make a test case of this miscompile: the program does not run before the "
                "step, so nothing says what a part of it should compute"
            )
        found = TestCase(best, _steps(setting.stages, best.steps), verdict, None)

        def still_wrong(candidate: Any) -> bool:
            nonlocal found
            spent.tests += 1
            process.timeout = min(spent.check(), _SECONDS_FOR_A_CUT + (wrong.case.seconds or 0))
            example = best._replace(op=candidate)
            new = verdict_of(example)
            if new is None or new.symptom != found.verdict.symptom:
                return False
            found = found._replace(example=example, verdict=new)
            return True

        with effort(timeout) as spent:
            if shrink:
                Shrinker(best.op, still_wrong, spent.check).run()
        return found._replace(interrupt=spent.interrupt)


def _steps(stages: Stages, positions: range) -> StepList:
    steps = stages.pipeline.steps
    return stages.pipeline.with_steps(
        [unconditional(steps[position]) for position in positions if position in stages.selected]
    )
