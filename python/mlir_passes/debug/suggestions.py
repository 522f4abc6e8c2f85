"""What `Explorer.suggest` returns. Stored pickles name this module."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from ..display import formats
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

    def _groups(self) -> Iterator[tuple[str, list[str], str, str]]:
        """The first pass, the others, the change in size and the changes."""
        for changes, same in groupby(self, lambda each: each.changes):
            first, *others = (each.name for each in same)
            what = formats.describe_changes(changes, 4) or "(the same operations)"
            yield first, others, f"{sum(changes.values()):+,}", what

    def __rich__(self) -> RenderableType:
        rows = [
            ([first, size, what, listing(others, 2)], "")
            for first, others, size, what in self._groups()
        ]
        return formats.text_table(_HEADS, rows) if rows else _NONE

    def __repr__(self) -> str:
        return formats.plain(self)

    def _repr_html_(self) -> str:
        rows = []
        for first, others, size, what in self._groups():
            alike = escape(", ".join(others))
            if len(others) > 2:
                alike = formats.html_details(f"{len(others)} others", alike)
            rows.append(([escape(first), size, escape(what), alike], ""))
        return formats.html_table(_HEADS, rows) if rows else _NONE
