"""The data of a pipeline."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ..registered.records import Records, dump_steps, load_steps
from ..steps.data import StepData, print_steps
from ..steps.nesting import MODULE, needs_module, nest, settle
from .index import Index
from .ordering import check_ordering, cut, has_rules
from .splicing import splice


class StepList:
    """The steps of a pipeline, its name and its anchor. None of them ever changes."""

    def __init__(
        self, steps: Sequence[StepData], name: str | None = None, anchor: str = "any"
    ) -> None:
        if anchor == "any" and any(map(needs_module, steps)):
            anchor = MODULE
        self.steps = tuple(steps if anchor == "any" else [settle(step, anchor) for step in steps])
        self.name = name
        self.anchor = anchor
        self.index = Index(self.steps)
        self.generation = -1
        """That of the registry when no step was last found to be stale."""
        self.plans: dict[Any, Any] = {}
        """The engine's, for that generation."""
        self._is_ordered = False

    def __len__(self) -> int:
        return len(self.steps)

    def __str__(self) -> str:
        return f"{self.anchor}({print_steps(self.steps)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_list, (*dump_steps(self.steps), self.name, self.anchor)

    @cached_property
    def anchors(self) -> set[str]:
        """The operations that it names."""
        return {self.anchor, *(name for step in self.steps for name in step.nesting)} - {"any"}

    def with_steps(self, steps: Sequence[StepData]) -> StepList:
        """Other steps under the same name and anchor."""
        return StepList(steps, self.name, self.anchor)

    def inserted(self, position: int, new: Sequence[StepData]) -> StepList:
        """The list with `new` at `position`. The steps before it are not looked at again."""
        tail = self.steps[position:]
        rest = self.with_steps(splice(Index(tail), 0, new, "before") if tail else new)
        if rest.anchor != self.anchor:
            return self.with_steps([*self.steps[:position], *rest.steps])
        whole = self.with_steps(())
        whole.steps = self.steps[:position] + rest.steps
        whole.index = Index(whole.steps)
        # More steps break no rule of the others.
        whole._is_ordered = self._is_ordered and not has_rules(rest.index)
        return whole

    def part(self, positions: range) -> StepList:
        """A slice. It keeps the ordering rules that the steps left out have met."""
        return self.with_steps(cut(self.index, positions))

    def check_order(self) -> None:
        """Raises if an ordering rule is broken."""
        if not self._is_ordered:
            check_ordering(self.index)
            self._is_ordered = True


def _load_list(version: int, records: Records, name: str | None, anchor: str) -> StepList:
    return StepList(load_steps(version, records), name, anchor)


def anchor_as_nest(pipeline: StepList) -> StepList:
    """The same steps, for a run on the operation around the pipeline's own."""
    return StepList(nest(pipeline.steps, pipeline.anchor), pipeline.name)
