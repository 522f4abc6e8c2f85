"""What `Explorer.suggest` returns. Stored pickles name this module."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from itertools import groupby
from textwrap import indent
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from ..display import formats
from ..display.tables import Row, Table
from ..model.errors import listing

if TYPE_CHECKING:
    from rich.console import RenderableType

_HEADS = ("Pass", ">Ops", "Operations", "The same effect")
_NONE = "No pass would change the IR."


class Suggestion(NamedTuple):
    """A pass that would change the IR."""

    name: str
    """What to give to `Explorer.apply`."""
    changes: Mapping[str, int]
    """By how much each operation's count would change. It is empty if only details would."""


class Suggestions(list[Suggestion]):
    """A list that shows as a table, with one row for all the passes that have the same effect.

    Dozens of passes fold and remove dead code on the side, and would bury the rest.
    """

    failures: Mapping[str, str] = MappingProxyType({})
    """How each pass that was asked for by name went wrong."""

    def _table(self) -> Table:
        rows = []
        for changes, same in groupby(self, lambda each: each.changes):
            first, *others = (each.name for each in same)
            what = formats.describe_changes(changes, 4) or "(the same operations)"
            folded = formats.html_details(f"{len(others)} others", escape(", ".join(others)))
            cells = [first, f"{sum(changes.values()):+,}", what, listing(others, 2)]
            rows.append(Row(cells, markup={3: folded} if len(others) > 2 else None))
        return Table(_HEADS, rows)

    def _notes(self) -> list[str]:
        """What stands below the table, or in its place."""
        notes = [indent(f"{name!r} {how}", "  ").lstrip() for name, how in self.failures.items()]
        return notes or ([] if self else [_NONE])

    def __rich__(self) -> RenderableType:
        from rich import console, text

        return console.Group(*([self._table()] if self else []), *map(text.Text, self._notes()))

    def __repr__(self) -> str:
        return "\n".join([str(self._table()), *self._notes()] if self else self._notes())

    def _repr_html_(self) -> str:
        notes = "".join(f"<pre>{escape(note)}</pre>" for note in self._notes())
        return (self._table().html() if self else "") + notes
