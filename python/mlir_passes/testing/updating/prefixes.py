"""Chooses the prefix for each function's directives, when several RUN lines check one file."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..checks.directives import Directive, format_directives
from .errors import CannotUpdate
from .run_lines import Run

_UNUSED = Directive("-NOT", "(FileCheck needs a line for each prefix)")


class Conflict(Exception):
    """Runs that want different lines have no prefixes by which to tell those apart."""

    def __init__(self, indices: set[int]) -> None:
        self.indices = indices


def prefixes_of(runs: Sequence[Run]) -> list[str]:
    """The prefixes of `runs`, each once, in order."""
    return list(dict.fromkeys(prefix for run in runs for prefix in run.prefixes))


def sharing(runs: Sequence[Run], prefixes: Collection[str]) -> list[Run]:
    """The runs that have one of `prefixes`, or share a prefix with such a run, and so on."""
    found = [run for run in runs if not set(run.prefixes).isdisjoint(prefixes)]
    more = set(prefixes_of(found)).difference(prefixes)
    return sharing(runs, more.union(prefixes)) if more else found


def assign(
    runs: Sequence[Run], placed: Sequence[dict[int, list[Directive]]]
) -> dict[int, list[str]]:
    """The CHECK lines for each row, such that each run sees exactly the directives `placed` for it.

    Runs that agree on a function share its lines, if they have a prefix in common.

    Raises:
        Conflict: It names runs that must get the same lines.
    """
    users = {
        prefix: {index for index, run in enumerate(runs) if prefix in run.prefixes}
        for prefix in prefixes_of(runs)
    }
    lines: dict[int, list[str]] = {}
    unused = dict.fromkeys(users)
    for row in sorted({row for each in placed for row in each}):
        wanted = [tuple(each.get(row, ())) for each in placed]
        agreed = {p: users[p] for p in users if len({wanted[index] for index in users[p]}) == 1}
        needed = {index for index, each in enumerate(wanted) if each}
        chosen = _cover(needed, agreed)
        if chosen is None:
            raise Conflict(_narrowest_dispute(needed, users, agreed))
        for prefix in sorted(chosen, key=list(users).index):
            lines.setdefault(row, []).extend(format_directives(wanted[min(users[prefix])], prefix))
            unused.pop(prefix, None)
    for prefix in unused:
        lines.setdefault(max(lines, default=0), []).extend(format_directives([_UNUSED], prefix))
    return lines


def _cover(needed: set[int], users: dict[str, set[int]]) -> list[str] | None:
    """Prefixes of which each `needed` run has exactly one. The most widely shared come first."""
    if not needed:
        return []
    first = min(needed, key=lambda index: (sum(index in each for each in users.values()), index))
    for prefix in sorted(users, key=lambda prefix: -len(users[prefix])):
        if first in users[prefix] and users[prefix] <= needed:
            rest = _cover(needed - users[prefix], users)
            if rest is not None:
                return [prefix, *rest]
    return None


def _narrowest_dispute(
    needed: set[int], users: dict[str, set[int]], agreed: dict[str, set[int]]
) -> set[int]:
    """The fewest runs that disagree on a prefix, best those of which one has no other prefix."""
    stranded = needed.difference(*agreed.values())
    disputes = [users[prefix] for prefix in users if prefix not in agreed]
    if not disputes:
        raise CannotUpdate("the prefixes of its RUN lines overlap; give each a prefix of its own")
    return min(disputes, key=lambda indices: (indices.isdisjoint(stranded), len(indices)))
