"""Which new value took the place of an old one whose definition was rewritten.

The uses suggest an answer, but a wrong rewrite suggests a wrong one. So it is believed only if the
definitions agree: they read the same, or stand at the same place and in the same order.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from itertools import accumulate
from typing import NamedTuple


class Site(NamedTuple):
    """A definition among neighbouring changed lines."""

    gap: int
    """The same for the old lines and the new ones that stand in their place."""
    rank: int
    among: int
    text: Hashable
    is_argument: bool
    unused: int
    """How many of those definitions have no use."""


def _may_replace(left: Site, right: Site) -> bool:
    if left.among == right.among:
        return left.rank == right.rank
    if left.is_argument and right.is_argument:
        # New ones are appended, and only those without a use can be dropped.
        dropped = left.among - right.among
        return left.rank == right.rank or 0 < dropped <= left.unused
    # A value that is left without a use may be the one that was meant.
    return right.unused <= left.unused


def replacements(
    uses: Iterable[tuple[int, int]], old: Mapping[int, Site], new: Mapping[int, Site]
) -> dict[int, int]:
    """The believable ones among (old value, new value) pairs, one to one."""
    became: dict[int, int] = {}
    taken: set[int] = set()
    gaps: dict[int, list[tuple[int, int, int]]] = {}
    for before, after in uses:
        if before in became or after in taken:
            continue
        left, right = old.get(before), new.get(after)
        if left and right and left.gap == right.gap:
            if not _may_replace(left, right):
                continue
            gaps.setdefault(left.gap, []).append((left.rank, right.rank, before))
        elif (left and left.text) != (right and right.text):  # It has not merely moved.
            continue
        became[before] = after
        taken.add(after)

    for believed in gaps.values():
        believed.sort()
        ranks = [rank for _, rank, _ in believed]
        highest, lowest = accumulate(ranks, max), reversed(list(accumulate(ranks[::-1], min)))
        for (_, rank, before), high, low in zip(believed, highest, lowest, strict=True):
            if not high == rank == low:  # It has changed places with another.
                del became[before]
    return became
