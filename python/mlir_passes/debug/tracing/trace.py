"""What a trace holds, and how it looks in a terminal and in a notebook."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

from ...display import formats
from ...instruments.table import html_bar
from ...model.errors import PassFailure, did_you_mean, listing, quoted
from ...trials.snapshot import Snapshot
from ..diff import Diff, difference

if TYPE_CHECKING:
    from rich.console import RenderableType

_HEADS = ("Step", "Result", ">Time", ">Ops", "Operations")


@dataclass(frozen=True, eq=False, repr=False)
class TraceStep:
    """One step of a trace, or one pass that ran inside a step.

    Attributes:
        label: Its name in the trace: `cse#2`, or `sparsifier/cse#2` inside a step.
        stages: The stages that it is in, outermost first, and then the step that it is inside.
        seconds: How long it ran.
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


class Trace:
    """What each step of a run did. `trace` makes one.

    It prints as a table. `t[label]` and `t[index]` give a step, and iterating gives them all.

    Attributes:
        steps: The steps that ran, in order, the one that failed included. Passes that ran inside
            a step come before it.
        error: What the run raised, or `None`.
    """

    __module__ = "mlir_passes"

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

    def __len__(self) -> int:
        return len(self.steps)

    def __iter__(self) -> Iterator[TraceStep]:
        return iter(self.steps)

    def __contains__(self, label: str) -> bool:
        return bool(self._named(label))

    def __getitem__(self, key: str | int) -> TraceStep:
        """The step with a label, a pass ID or an index."""
        if not isinstance(key, str):
            return self.steps[key]
        found = self._named(key)
        if len(found) == 1:
            return found[0]
        labels = [step.label for step in found or self.steps]
        if found:
            raise _LabelError(f"{quoted(key)} ran {len(found)} times; choose: {listing(labels)}")
        lines = [
            f"no step {quoted(key)} ran",
            did_you_mean(key, labels),
            f"the steps are: {listing(labels)}" if labels else "the trace is empty",
        ]
        raise _LabelError("\n".join(filter(None, lines)))

    def _named(self, key: str) -> list[TraceStep]:
        for name in (key, key.removesuffix("#1"), key.partition("{")[0]):
            if found := [step for step in self.steps if step.label == name]:
                return found
        return [step for step in self.steps if step.label.rpartition("#")[0] == name]

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Writes a report, as one file that works offline."""
        from .html_report import render

        _write(path, render(self))

    def save_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes the times in the Trace Event format, which Perfetto reads."""
        from .chrome_trace import render

        _write(path, render(self))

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
        return formats.user_traceback(self.error)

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

    def _table(self) -> RenderableType:
        from rich.console import Group
        from rich.text import Text

        styles = {"failed": "bold red", "changed": "", "unchanged": "dim"}
        rows = [(["(input)", "", "", f"{self._start.size:,}"], "dim")]
        for depth, title, step in self._outline():
            cells, style = (_cells(step), styles[step._result]) if step else ([], "bold")
            rows.append((["  " * depth + title, *cells], style))
        return Group(formats.text_table(_HEADS, rows), Text(self._summary()))

    def __rich__(self) -> RenderableType:
        from rich.console import Group
        from rich.text import Text

        table = self._table()
        return table if self.error is None else Group(table, Text(self._error_text(), "red"))

    def __repr__(self) -> str:
        return formats.plain(self)

    def _repr_html_(self) -> str:
        styles = {"failed": formats.BAD, "changed": "", "unchanged": formats.DIM}
        longest = max((step.seconds for step in self.steps), default=0) or 1
        budget = formats.NOTEBOOK_OPS
        rows = [(["(input)", "", "", f"{self._start.size:,}", ""], formats.DIM)]
        for depth, title, step in self._outline():
            name = f'<span style="margin-left:{depth}em;white-space:nowrap">{escape(title)}</span>'
            if step is None:
                rows.append(([name, "", "", "", ""], "font-weight:bold"))
                continue
            result, time, size, changes = map(escape, _cells(step))
            time += f" {html_bar(step.seconds / longest, '4em')}"
            if step.changed and (budget := budget - step._before.size - step._after.size) >= 0:
                changes = formats.html_details(changes or "diff", step.diff()._repr_html_())
            rows.append(([name, result, time, size, changes], styles[step._result]))
        more = ". For the diffs left out here, use diff() or save_html()." if budget < 0 else ""
        error = formats.html_text(self._error_text(), formats.BAD) if self.error is not None else ""
        return f"{formats.html_table(_HEADS, rows)}<p>{self._summary()}{more}</p>{error}"


class _LabelError(KeyError):
    """A `KeyError` whose message is shown as text, not as the `repr` of a key."""

    __str__: Any = Exception.__str__


def _cells(step: TraceStep) -> list[str]:
    time, changes = formats.duration(step.seconds), formats.describe_changes(step._op_changes)
    return [step._result, time, f"{step._after.size:,}", changes]


def _write(path: str | os.PathLike[str], text: str) -> None:
    with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.write(text)
