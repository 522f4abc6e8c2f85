"""What a step did to the IR, as a unified diff."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from . import display
from .compare import Listing, Run, compare

if TYPE_CHECKING:
    from rich.text import Text

INVISIBLE = "Only locations, names of values or elided constants changed."

_CONTEXT = 3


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
        return display.html_ir(repr(self).split("\n"), is_diff=True)


def unified(old: Listing, new: Listing) -> Diff:
    """The diff between two listings of IR that is known to have changed."""
    lines = []
    symbols = iter(new.sections)
    upcoming, enclosing = next(symbols, None), []
    for hunk in _hunks(compare(old, new)):
        first = next(run.new for run in hunk if run.kind != "same")
        while upcoming and upcoming.start <= first:
            enclosing.append(upcoming)
            upcoming = next(symbols, None)
        while enclosing and enclosing[-1].stop <= first:
            enclosing.pop()
        i, j = hunk[0].old, hunk[0].new
        lines.append(
            f"@@ -{i + 1},{hunk[-1].old_stop - i} +{j + 1},{hunk[-1].new_stop - j} @@"
            + (f" @{enclosing[-1].name}" if enclosing else "")
        )
        added: list[str] = []
        for run in hunk:
            if run.kind == "same":
                lines += added + [f" {line}" for line in new.lines[run.new : run.new_stop]]
                added = []
            else:
                lines += [f"-{line}" for line in old.lines[run.old : run.old_stop]]
                added += [f"+{line}" for line in new.lines[run.new : run.new_stop]]
        lines += added
    return Diff("\n".join(lines) or INVISIBLE)


def _hunks(runs: list[Run]) -> Iterator[list[Run]]:
    """Neighbouring changes, with some unchanged lines around them."""
    hunk: list[Run] = []
    for index, run in enumerate(runs):
        size, last = run.old_stop - run.old, index == len(runs) - 1
        if run.kind != "same" or (hunk and not last and size <= 2 * _CONTEXT):
            hunk.append(run)
            continue
        keep = min(size, _CONTEXT)
        if hunk:
            yield [*hunk, run._replace(old_stop=run.old + keep, new_stop=run.new + keep)]
        hunk = [] if last else [run._replace(old=run.old_stop - keep, new=run.new_stop - keep)]
    if hunk:
        yield hunk
