"""What `Explorer.suggest` returns. Stored pickles name this module."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from itertools import groupby
from typing import NamedTuple

from ..display import formats
from ..display.tables import Row, Table
from ..model.errors import listing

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

    def _table(self) -> Table:
        rows = []
        for changes, same in groupby(self, lambda each: each.changes):
            first, *others = (each.name for each in same)
            what = formats.describe_changes(changes, 4) or "(the same operations)"
            folded = formats.html_details(f"{len(others)} others", escape(", ".join(others)))
            cells = [first, f"{sum(changes.values()):+,}", what, listing(others, 2)]
            rows.append(Row(cells, markup={3: folded} if len(others) > 2 else None))
        return Table(_HEADS, rows)

    def __rich__(self) -> Table | str:
        return self._table() if self else _NONE

    def __repr__(self) -> str:
        return str(self.__rich__())

    def _repr_html_(self) -> str:
        return self._table().html() if self else _NONE
