"""The explorer's snapshots, within a memory budget."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from ...trials.snapshot import ClonedSnapshot


class Checkpoints:
    """The IR after each number of steps, for some numbers. Position 0, the input, always stays.

    Positions between which nothing changed share one snapshot, which is counted once.
    """

    def __init__(self, start: ClonedSnapshot, budget: int) -> None:
        self.budget = budget
        self.memory = 0
        """The estimated bytes of all snapshots but the input."""
        self._held = {0: start}
        self._uses = Counter([start])
        self._last = 0

    def __setitem__(self, position: int, snapshot: ClonedSnapshot) -> None:
        self._drop(position)
        self._held[position], self._last = snapshot, max(position, self._last)
        self.memory += 0 if self._uses[snapshot] else snapshot.memory
        self._uses[snapshot] += 1

    def _drop(self, position: int) -> None:
        if snapshot := self._held.pop(position, None):
            self._uses[snapshot] -= 1
            if not self._uses[snapshot]:
                del self._uses[snapshot]
                self.memory -= snapshot.memory

    def copy(self) -> Checkpoints:
        """Another store of the same snapshots."""
        other = copy.copy(self)
        other._held, other._uses = self._held.copy(), self._uses.copy()
        return other

    def nearest(self, position: int) -> tuple[int, ClonedSnapshot]:
        """The last checkpoint that is not after `position`."""
        while position not in self._held:
            position -= 1
        return position, self._held[position]

    def truncate(self, position: int) -> None:
        """Forgets everything after `position`."""
        while self._last > position:
            self._drop(self._last)
            self._last -= 1

    def trim(self, keep: int, seconds: Sequence[float]) -> None:
        """Drops snapshots until the rest fit, but not the one at `keep`.

        `seconds` is each step's time. The first to go is the one whose neighbours are closest in
        time, which spreads the rest evenly and so bounds the wait for any position.
        """
        excess = self.memory - self.budget
        clock = [0.0, *accumulate(seconds)]
        first_at: dict[ClonedSnapshot, int] = {}
        for position in sorted(self._held):
            first_at.setdefault(self._held[position], position)
        order = list(first_at)
        while excess > 0:
            times = [*(clock[first_at[held]] for held in order), clock[-1]]
            spare = [i for i in range(1, len(order)) if order[i] is not self._held.get(keep)]
            if not spare:
                break
            _, index = min((times[i + 1] - times[i - 1], i) for i in spare)
            excess -= order.pop(index).memory
        kept = set(order)
        for position in [at for at, held in self._held.items() if held not in kept]:
            self._drop(position)
