"""What a trace holds, as the renderers take it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any

from ...display import formats
from ...host.changing.handles import handed_out
from ...model.errors import PassFailure, user_traceback
from ...trials.snapshot import Snapshot
from ..diff import Diff, difference


@dataclass(frozen=True, eq=False, repr=False)
class TraceStep:
    """One step of a trace, or one pass that ran inside a step.

    Attributes:
        label: Its name in the trace: `cse#2`, or `sparsifier/cse#2` inside a step.
        stages: The stages that it is in, outermost first, and then the step that it is inside.
        seconds: How long it ran, without Python's imports.
        failed: Whether it failed. Its IR is then whatever the pass left.
    """

    __module__ = "mlir_passes"

    label: str
    stages: tuple[str, ...]
    seconds: float
    failed: bool
    _text: str
    _before: Snapshot
    _after: Snapshot
    _inner: tuple[TraceStep, ...] = field(default=())

    @cached_property
    def changed(self) -> bool:
        """Whether it changed the IR, locations included."""
        if self.failed:  # Invalid IR has no bytecode to compare.
            return self._before.short_text() != self._after.short_text()
        return self._after.differs_from(self._before)

    @property
    def op_counts(self) -> Counter[str]:
        """How many operations of each name there are after it."""
        return Counter(self._after.op_counts)

    @property
    def ir(self) -> str:
        """The text of the IR after it. It is printed anew each time."""
        return self._after.text()

    @property
    def module(self) -> Any:
        """A new copy of the IR after it, which is yours to change."""
        return handed_out(self._after.copy())

    def diff(self) -> Diff:
        """What it changed, as a unified diff that ignores the renumbering of values."""
        return difference(self._before, self._after) if self.changed else Diff()

    @property
    def _result(self) -> str:
        return "failed" if self.failed else "changed" if self.changed else "unchanged"

    @property
    def _op_changes(self) -> dict[str, int]:
        return formats.op_changes(self._before.op_counts, self._after.op_counts)

    def __repr__(self) -> str:
        return f"<TraceStep {self.label}: {self._result}, {formats.duration(self.seconds)}>"

    def _repr_html_(self) -> str:
        time = formats.duration(self.seconds)
        return f"<p><b>{escape(self.label)}</b>: {self._result}, {time}</p>" + (
            self.diff()._repr_html_() if self.changed else ""
        )


class Record:
    """The steps of one run."""

    steps: tuple[TraceStep, ...]
    error: Exception | None

    def __init__(
        self, title: str, start: Snapshot, steps: list[TraceStep], error: Exception | None
    ) -> None:
        self.steps = tuple(each for step in steps for each in (*step._inner, step))
        self.error = error
        self._title = title
        self._start = start
        self._outer = steps

    def _summary(self) -> str:
        parts = [formats.plural(len(self._outer), "step")]
        if inner := len(self.steps) - len(self._outer):
            parts[0] += f" with {formats.plural(inner, 'pass run')} inside"
        parts.append(
            f"{sum(step.changed for step in self.steps if not step._inner)} changed the IR"
        )
        parts.append(formats.duration(sum(step.seconds for step in self._outer)))
        return ", ".join(parts)

    def _error_text(self) -> str:
        """The failure with its diagnostics, or the traceback of the user's exception."""
        if self.error is None:
            return ""
        if isinstance(self.error, PassFailure):
            text = "\n".join([str(self.error), *getattr(self.error, "__notes__", ())])
            unsaid = [str(d) for d in self.error.diagnostics if d.message not in text]
            return "\n".join([text, *unsaid])
        return user_traceback(self.error)

    def _outline(self) -> Iterator[tuple[int, str, TraceStep | None]]:
        """The rows as (depth, title, step). A stage's heading has no step."""
        opened: tuple[str, ...] = ()
        for outer in self._outer:
            for step in (*outer._inner, outer):
                stages = (*step.stages, step.label) if step._inner else step.stages
                for depth, stage in enumerate(stages):
                    if stages[: depth + 1] != opened[: depth + 1]:
                        yield depth, stage, None
                opened = stages
                if step is not outer:
                    yield len(stages), step.label.removeprefix(f"{outer.label}/"), step
                else:
                    yield len(stages), "(all together)" if step._inner else step.label, step
