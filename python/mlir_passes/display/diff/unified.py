"""A comparison as a unified diff."""

from __future__ import annotations

from collections.abc import Iterator

from .compare import Listing, Run, compare

INVISIBLE = "Only locations, names of values or elided constants changed."

_CONTEXT = 3


def unified(old: Listing, new: Listing) -> str:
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
    return "\n".join(lines) or INVISIBLE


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
