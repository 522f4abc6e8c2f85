"""Pairing the equal lines of two texts, in about linear time.

This is patience diff over several *tiers* of keys. `difflib` alone is quadratic on IR, whose lines
repeat endlessly once the values' names are left out.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

Keys = Sequence[Hashable]
Pair = tuple[int, int]

_SMALL = 10_000  # The largest product of two lengths that is left to difflib.
_MAX_DEPTH = 12


def align(tiers: Sequence[tuple[Keys, Keys]]) -> list[Pair]:
    """Increasing pairs of indices whose keys are equal.

    Each tier holds a key for every old and new line. The strictest tier comes first, and the next
    one only sees the gaps that it leaves.
    """
    pairs: list[Pair] = []

    def visit(i: int, i_stop: int, j: int, j_stop: int, tier: int, depth: int) -> None:
        old, new = tiers[tier]
        while i < i_stop and j < j_stop and old[i] == new[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        while i < i_stop and j < j_stop and old[i_stop - 1] == new[j_stop - 1]:
            i_stop, j_stop = i_stop - 1, j_stop - 1
            pairs.append((i_stop, j_stop))
        if i == i_stop or j == j_stop:
            return
        last = tier == len(tiers) - 1
        left, right = old[i:i_stop], new[j:j_stop]
        if last and len(left) * len(right) <= _SMALL:
            for a, b, size in SequenceMatcher(None, left, right, False).get_matching_blocks():
                pairs.extend((i + a + k, j + b + k) for k in range(size))
            return
        anchors = _anchors(left, right, desperate=last) if depth < _MAX_DEPTH else []
        if not anchors:
            if not last:
                visit(i, i_stop, j, j_stop, tier + 1, 0)
            return
        anchors = [(i + a, j + b) for a, b in anchors]
        pairs.extend(anchors)
        for a, b in [*anchors, (i_stop, j_stop)]:
            if i < a and j < b:
                visit(i, a, j, b, tier, depth + 1)
            i, j = a + 1, b + 1

    visit(0, len(tiers[0][0]), 0, len(tiers[0][1]), 0, 0)
    return sorted(pairs)


def _anchors(old: Keys, new: Keys, *, desperate: bool) -> list[Pair]:
    """Pairs the nth with the nth occurrence of keys that are as frequent on both sides."""
    places: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, keys in enumerate((old, new)):
        for index, key in enumerate(keys):
            places[key][side].append(index)
    usable = [(a, b) for a, b in places.values() if len(a) == len(b)]
    if desperate and not usable:
        usable = list(places.values())
    return _longest_increasing(sorted(pair for a, b in usable for pair in zip(a, b, strict=False)))


def _longest_increasing(pairs: list[Pair]) -> list[Pair]:
    """The longest subsequence of `pairs` whose second indices increase too."""
    tails: list[int] = []
    tail_at: list[int] = []
    previous: list[int] = []
    for at, (_, j) in enumerate(pairs):
        length = bisect_left(tails, j)
        previous.append(tail_at[length - 1] if length else -1)
        tails[length : length + 1] = [j]
        tail_at[length : length + 1] = [at]
    chain = []
    at = tail_at[-1] if tail_at else -1
    while at >= 0:
        chain.append(pairs[at])
        at = previous[at]
    return chain[::-1]
