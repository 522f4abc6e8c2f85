"""A diff that displays itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..display import formats
from ..display.diff.compare import Listing
from ..display.diff.unified import unified
from ..trials.snapshot import Snapshot, form_for

if TYPE_CHECKING:
    from rich.text import Text


class Diff(str):
    """A unified diff in which renumbered values and blocks are no change.

    It is a string, empty if nothing changed, that notebooks and `rich` show in colour. Large
    constants are elided.
    """

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self) or "(no change)"

    def __rich__(self) -> Text:
        from rich.text import Text

        styles = {"+": "green", "-": "red", "@": "cyan"}
        lines = repr(self).split("\n")
        return Text("\n").join(Text(line, styles.get(line[:1], "")) for line in lines)

    def _repr_html_(self) -> str:
        return formats.html_ir(repr(self).split("\n"), is_diff=True)


def difference(before: Snapshot, after: Snapshot) -> Diff:
    """The diff between two snapshots that are known to differ."""
    form = form_for(before, after)
    return Diff(unified(Listing(before.short_text(form)), Listing(after.short_text(form))))
