"""What the explorer has computed along its pipeline, and how much of that still holds."""

from __future__ import annotations

import contextvars
import copy
import time
from typing import NamedTuple

from ...display import formats
from ...engine.context import PassContext
from ...engine.planning.kind import PlannedStep
from ...engine.planning.plan import check_pipeline
from ...engine.planning.python_step import definition_of
from ...engine.run import run_pipeline
from ...model.editing.step_list import StepList
from ...model.ir import IR
from ...model.items import refreshed
from ...model.registered import registry
from ...model.steps.actions import Registered
from ...model.steps.data import all_steps
from ...model.targets import WHOLE, Ends
from ...trials.snapshot import ClonedSnapshot
from .checkpoints import Checkpoints


class Result(NamedTuple):
    """What one step did. It stays when the step's checkpoint is dropped."""

    seconds: float
    changed: bool | None
    """`None` until `History.settle`, if the operation counts do not tell."""
    size: int
    op_changes: dict[str, int]
    pass_context: PassContext
    variables: contextvars.Context
    """In which a dropped checkpoint is computed again, so that it comes out the same."""


def _key(planned: PlannedStep) -> object:
    """Equal for steps that do the same. A pass that was defined again does not."""
    registered = (step for step in all_steps([planned.step]) if isinstance(step.action, Registered))
    return planned.step, planned.nesting, [*map(definition_of, registered)]


class History:
    """The results of the first steps of a pipeline."""

    def __init__(self, op: IR, budget: int) -> None:
        self.start = ClonedSnapshot.of(op)
        self.checkpoints = Checkpoints(self.start, budget)
        self.results: list[Result] = []
        self.pipeline = StepList(())
        self._keys: list[object] = []
        self._generation = registry.generation

    def follow(self, pipeline: StepList | None = None, known: int = 0) -> None:
        """Takes a new pipeline, or new definitions, and forgets what they make out of date.

        The first `known` steps of the new pipeline are those of the old one, and are up to date.
        """
        if pipeline is None and self._generation == registry.generation:
            return
        pipeline = refreshed(self.pipeline if pipeline is None else pipeline, known)
        rest = Ends(after=known - 1) if known else WHOLE
        keys = [*map(_key, check_pipeline(self.start.op.operation, pipeline, rest).steps.values())]
        pairs = zip(self._keys[known:], keys, strict=False)
        same = known + next((i for i, (a, b) in enumerate(pairs) if a != b), len(keys))
        self._keys = self._keys[:known] + keys
        self.pipeline, self._generation = pipeline, registry.generation
        self._truncate(same)

    def _truncate(self, position: int) -> None:
        del self.results[position:]
        self.checkpoints.truncate(position)

    def fork(self) -> History:
        """A history that can go another way, and leaves this one as it is."""
        other = copy.copy(self)
        other.results, other.checkpoints = self.results.copy(), self.checkpoints.copy()
        return other

    def advance(self, position: int) -> None:
        """Makes sure that the step at `position` has run, under the current `PassContext`."""
        context = PassContext.current()
        if position < len(self.results) and self.results[position].pass_context is context:
            return
        before = self.snapshot(position)
        op = before.copy()
        began = time.perf_counter()
        # An edit would move the steps, and only a private run is without it.
        private = context.edit is not None
        run_pipeline(op, self.pipeline, ends=Ends(position, position), private=private)
        seconds = time.perf_counter() - began
        after = ClonedSnapshot(op)
        changes = formats.op_changes(before.op_counts, after.op_counts)
        self._truncate(position)
        variables = contextvars.copy_context()
        changed = True if changes else None
        self.results.append(Result(seconds, changed, after.size, changes, context, variables))
        self._keep(position + 1, after)

    def snapshot(self, position: int) -> ClonedSnapshot:
        """The IR after `position` steps, which have all run before."""
        known, snapshot = self.checkpoints.nearest(position)
        # A step that changed nothing need not run again.
        if again := [at for at in range(known, position) if self.results[at].changed is not False]:
            op = snapshot.copy()
            for at in again:
                run = self.results[at].variables.copy().run
                run(run_pipeline, op, self.pipeline, ends=Ends(at, at), private=True)
            snapshot = ClonedSnapshot(op)
        if known != position:
            self._keep(position, snapshot)
        return snapshot

    def settle(self) -> list[Result]:
        """The results, with every `changed` worked out, and no second copy of unchanged IR.

        That takes longer than a cheap pass, so it waits until someone looks or memory is short.
        """
        for at, result in enumerate(self.results):
            if result.changed is None:
                before, after = (self.checkpoints.nearest(each)[1] for each in (at, at + 1))
                changed = after.differs_from(before)
                self.results[at] = result._replace(changed=changed)
                if not changed:
                    self.checkpoints[at + 1] = before
        return self.results

    def _keep(self, position: int, snapshot: ClonedSnapshot) -> None:
        self.checkpoints[position] = snapshot
        self.trim(position)

    def trim(self, keep: int) -> None:
        """Brings the checkpoints under their budget."""
        if self.checkpoints.memory > self.checkpoints.budget:
            self.checkpoints.trim(keep, [result.seconds for result in self.settle()])
