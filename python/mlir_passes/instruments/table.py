"""Reports that are plain text in a terminal and a table in a notebook."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ..engine.instrument import PassInstrument


def one_line(text: str) -> str:
    """`text` with control characters escaped. A Python pass may be called anything."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def html_bar(share: float, width: str) -> str:
    """A bar filled to `share`. Styles are inline, in colours for light and dark themes."""
    fill = f"linear-gradient(90deg,#4e8fe0 {share:.1%},#8883 0)"
    return f'<span style="display:inline-block;width:{width};height:.7em;background:{fill}"></span>'


class Row(NamedTuple):
    """A line of a report."""

    cells: Sequence[str]
    depth: int = 0
    is_heading: bool = False
    share: float | None = None
    """Shown as a bar in a notebook."""


class Report(str):
    """Text that shows as itself at a prompt, and as a table in a notebook."""

    _html = ""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._html or f"<pre>{html.escape(self)}</pre>"


def table(columns: Sequence[tuple[str, str]], rows: Sequence[Row]) -> Report:
    """A report, given each column's head and alignment, `<` or `>`."""
    rows = [Row([head for head, _ in columns], is_heading=True), *rows]
    cells = [[one_line(cell) for cell in row.cells] for row in rows]
    aligns = [align for _, align in columns]

    grid = [["  " * row.depth + line[0], *line[1:]] for row, line in zip(rows, cells, strict=True)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    formats = "  ".join(f"{{:{align}{width}}}" for align, width in zip(aligns, widths, strict=True))
    report = Report("\n".join(formats.format(*line).rstrip() for line in grid))

    head, *body = (
        _html_row("td" if number else "th", row, line, aligns)
        for number, (row, line) in enumerate(zip(rows, cells, strict=True))
    )
    report._html = f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
    return report


def _html_row(tag: str, row: Row, cells: Sequence[str], aligns: Sequence[str]) -> str:
    parts = []
    for column, (cell, align) in enumerate(zip(cells, aligns, strict=True)):
        style = "white-space:nowrap;text-align:" + ("left" if align == "<" else "right")
        indent = 0.5 + 1.25 * row.depth * (column == 0)
        style += f";padding:.15em .5em .15em {indent}em"
        parts.append(f'<{tag} style="{style}">{html.escape(cell)}</{tag}>')
    if row.share is not None:
        parts.append(f"<td>{html_bar(row.share, '8em')}</td>")
    weight = ' style="font-weight:bold"' if row.is_heading else ""
    return f"<tr{weight}>{''.join(parts)}</tr>"


class ReportingInstrument(PassInstrument, ABC):
    """An instrument that displays as its report."""

    @abstractmethod
    def render(self) -> Report:
        """The report."""

    def __repr__(self) -> str:
        return str(self.render())

    def _repr_html_(self) -> str:
        return self.render()._repr_html_()
