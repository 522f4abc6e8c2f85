"""The one table: plain text, colour for a terminal, and markup for a notebook."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..model.showing.markup import html_table
from .formats import BAD, DIM, one_line

if TYPE_CHECKING:
    from rich.console import RenderableType

Style = Literal["", "dim", "bold", "bold red"]
_CSS = {"": "", "dim": DIM, "bold": "font-weight:bold", "bold red": BAD}


class Row(NamedTuple):
    """A line of a table. Cells that are left out at its end are empty."""

    cells: Sequence[str]
    style: Style = ""
    depth: int = 0
    """How far the first cell is indented."""
    markup: Mapping[int, str] | None = None
    """What a notebook shows in place of some cells, by column."""


@dataclass(frozen=True)
class Table:
    """A head that starts with `>` is aligned to the right."""

    heads: Sequence[str]
    rows: Sequence[Row]

    def _cells(self, row: Row, indent: str = "  ") -> list[str]:
        first, *rest = map(one_line, row.cells)
        return [indent * row.depth + first, *rest, *[""] * (len(self.heads) - len(row.cells))]

    def __str__(self) -> str:
        grid = [[head.lstrip(">") for head in self.heads], *map(self._cells, self.rows)]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        aligns = [">" if head[:1] == ">" else "<" for head in self.heads]
        line = "  ".join(
            f"{{:{align}{width}}}" for align, width in zip(aligns, widths, strict=True)
        )
        return "\n".join(line.format(*cells).rstrip() for cells in grid)

    def __rich__(self) -> RenderableType:
        from rich import table, text

        shown = table.Table(box=None, pad_edge=False)
        for head in self.heads:
            justify: Literal["left", "right"] = "right" if head[:1] == ">" else "left"
            shown.add_column(head.lstrip(">"), justify=justify, overflow="fold")
        for row in self.rows:
            shown.add_row(*map(text.Text, self._cells(row)), style=row.style)
        return shown

    def html(self) -> str:
        """The table for a notebook."""
        rows = []
        for row in self.rows:
            cells = dict(enumerate(map(escape, self._cells(row, ""))))
            cells[0] = (
                f'<span style="margin-left:{row.depth}em;white-space:nowrap">{cells[0]}</span>'
            )
            rows.append(([*{**cells, **(row.markup or {})}.values()], _CSS[row.style]))
        return html_table(self.heads, rows)
