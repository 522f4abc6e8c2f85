"""The order in which `reduce` drops steps, and `shrink` drops parts of the IR."""

from __future__ import annotations

from collections.abc import Callable


def minimise(count: Callable[[], int], drop: Callable[[slice], bool]) -> None:
    """Drops ever shorter runs of items, and then single ones until none can go.

    `count` says how many are left. `drop` removes a run if the bug survives that, and says whether
    it did. If few items are needed, the number of calls grows with the logarithm of the count.

    It works from the end, because a late item needs the early ones and not the other way round.
    """
    size = count()
    while stop := count():
        size, dropped = (size + 1) // 2, False
        while stop:
            start = max(0, stop - size)
            dropped |= drop(slice(start, stop))
            stop = min(start, count())
        if size == 1 and not dropped:
            break
