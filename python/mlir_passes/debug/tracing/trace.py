"""The public `Trace`, and how it looks in a terminal and in a notebook."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from html import escape
from typing import TYPE_CHECKING, Any

from ...display import formats
from ...display.formats import html_bar
from ...display.tables import Row, Style, Table
from ...model.errors import did_you_mean, listing, quoted
from .record import Record, TraceStep

if TYPE_CHECKING:
    from rich.console import RenderableType

_HEADS = ("Step", "Result", ">Time", ">Ops", "Operations")


class Trace(Record):
    """What each step of a run did. `trace` makes one.

    It prints as a table. `t[label]` and `t[index]` give a step, and iterating gives them all.

    Attributes:
        steps: The steps that ran, in order, the one that failed included. Passes that ran inside
            a step come before it.
        error: What the run raised, or `None`.
    """

    __module__ = "mlir_passes"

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

    def _table(self, markup: Callable[[TraceStep], Mapping[int, str]] | None = None) -> Table:
        styles: dict[str, Style] = {"failed": "bold red", "changed": "", "unchanged": "dim"}
        rows = [Row(["(input)", "", "", f"{self._start.size:,}"], "dim")]
        for depth, title, step in self._outline():
            if step is None:
                rows.append(Row([title], "bold", depth))
                continue
            time, changes = (
                formats.duration(step.seconds),
                formats.describe_changes(step._op_changes),
            )
            cells = [title, step._result, time, f"{step._after.size:,}", changes]
            rows.append(Row(cells, styles[step._result], depth, markup(step) if markup else None))
        return Table(_HEADS, rows)

    def __rich__(self) -> RenderableType:
        from rich.console import Group
        from rich.text import Text

        error = [] if self.error is None else [Text(self._error_text(), "red")]
        return Group(self._table(), Text(self._summary()), *error)

    def __repr__(self) -> str:
        return f"{self._table()}\n{self._summary()}\n{self._error_text()}".rstrip()

    def _repr_html_(self) -> str:
        longest = max((step.seconds for step in self.steps), default=0) or 1
        budget = formats.NOTEBOOK_OPS

        def markup(step: TraceStep) -> dict[int, str]:
            nonlocal budget
            cells = {
                2: f"{formats.duration(step.seconds)} {html_bar(step.seconds / longest, '4em')}"
            }
            if step.changed and (budget := budget - step._before.size - step._after.size) >= 0:
                changes = escape(formats.describe_changes(step._op_changes)) or "diff"
                cells[4] = formats.html_details(changes, step.diff()._repr_html_())
            return cells

        table = self._table(markup).html()
        more = ". For the diffs left out here, use diff() or save_html()." if budget < 0 else ""
        error = formats.html_text(self._error_text(), formats.BAD) if self.error is not None else ""
        return f"{table}<p>{self._summary()}{more}</p>{error}"


class _LabelError(KeyError):
    """A `KeyError` whose message is shown as text, not as the `repr` of a key."""

    __str__: Any = Exception.__str__


def _write(path: str | os.PathLike[str], text: str) -> None:
    with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.write(text)
