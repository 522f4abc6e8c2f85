"""Shrinking a program on which a step gives wrong numbers."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

from ...debug.searching.cutting.shrinker import Shrinker
from ...debug.searching.shrinking import effort
from ...host import host_of
from ...model.editing.step_list import StepList
from ...model.errors import pipeline_error
from ...model.steps.data import unconditional
from ...trials.isolation import Isolation
from .calls import generated_calls
from .comparison import Tolerance
from .invoking import Call
from .judging import Judge, Verdict
from .running import Machine, Remote, remote


class Setting(NamedTuple):
    """How the user wants programs run and compared."""

    machine: Machine
    isolation: Isolation
    tolerance: Tolerance

    def judge(self, process: Remote, op: Any) -> Judge:
        """The judge of `op`."""
        return Judge(process, op, self.tolerance, self.machine.timeout, self.machine.runner is None)

    @property
    def oblong(self) -> bool:
        """Whether dynamic sizes may differ: only `jit`'s checks notice those that must not."""
        return self.machine.runner is None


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


def smallest(
    setting: Setting, examples: Sequence[Example], wrong: Verdict, *, shrink: bool
) -> TestCase:
    """The first example that shows the bug with itself as the reference, cut down if asked."""
    root = examples[0].op.operation
    empty = host_of(root).ir.Module.create(root.location)
    with remote(empty, setting.machine, setting.isolation) as process:

        def verdict_of(example: Example, checks: bool) -> Verdict | None:
            op, steps, call = example
            judge = setting.judge(process, op)
            calls = [call] if call else generated_calls(op, oblong=setting.oblong)
            try:
                if steps[-1] not in [info.index for info in process.changes(op, steps)]:
                    return None  # Most cuts end here, with nothing compiled.
                cases = judge.cases(calls, wrong.case.seconds) if calls else []
                return judge.first_wrong(steps, cases, checks=checks)
            except Exception:  # A step may refuse what a cut has left, in any way.
                return None

        # Generated arguments let the signature change, and with it the program shrinks further.
        for checks, example, call in product((True, False), examples, (None, wrong.case.call)):
            best = example._replace(call=call)
            verdict = verdict_of(best, checks)
            if verdict and verdict.fault == wrong.fault:
                break
        else:
            raise pipeline_error(
                "cannot make a test case of this miscompile: the program does not run before the "
                "step, so nothing says what a part of it should compute"
            )
        found = TestCase(best, _steps(setting.machine, best.steps), verdict, None)

        def still_wrong(candidate: Any) -> bool:
            nonlocal found
            spent.tests += 1
            example = best._replace(op=candidate)
            new = verdict_of(example, checks)
            if new is None or new.symptom != found.verdict.symptom:
                return False
            found = found._replace(example=example, verdict=new)
            return True

        process.routes = process.routes._replace(search=None)  # Many cuts have no lowering.
        with effort(None) as spent:
            if shrink:
                Shrinker(best.op, still_wrong, spent.check).run()
        return found._replace(interrupt=spent.interrupt)


def _steps(machine: Machine, positions: range) -> StepList:
    steps = machine.pipeline.steps
    return machine.pipeline.with_steps(
        [unconditional(steps[position]) for position in positions if position in machine.selected]
    )
