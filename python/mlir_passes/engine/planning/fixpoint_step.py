"""The step that repeats others."""

from __future__ import annotations

from dataclasses import replace
from typing import Self

from ...ir.changes import fingerprint
from ...model.errors import listing, warn
from ...model.steps.data import Fixpoint, StepData
from ...model.steps.nesting import nest_along
from ..running.state import Run
from .kind import PlannedStep, Site


class FixpointStep(PlannedStep):
    """Runs its body until the IR stops changing."""

    @classmethod
    def check(cls, site: Site, step: StepData, parent: str) -> Self:
        return cls(
            step, step.nesting, body=site.check(nest_along(step.inner, step.nesting), parent)
        )

    def instance(self) -> PlannedStep:
        return replace(self, body=tuple(step.instance() for step in self.body))

    def run(self, run: Run) -> None:
        assert isinstance(self.step.action, Fixpoint)
        rounds = self.step.action.max_iterations
        run.flush()
        run.keep_managers()
        states = [fingerprint(run.root)]
        for _ in range(rounds):
            run.run(self.body)
            states.append(fingerprint(run.root))
            if states[-1] == states[-2]:
                return
        names = listing([inner.step.name for inner in self.body])
        cycle = "; it goes round in a cycle, so more would not help" * (states[-1] in states[:-1])
        warn(f"until_fixpoint({names}) was still changing the IR at max_iterations={rounds}{cycle}")
