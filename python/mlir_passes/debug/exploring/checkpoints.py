"""The explorer's snapshots, within a memory budget."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from ...trials.snapshot import ClonedSnapshot


class Checkpoints:
    """The IR after each number of steps, for some numbers. Position 0, the input, always stays.

    Positions between which nothing changed share one snapshot, which is counted once.
    """

    def __init__(self, start: ClonedSnapshot, budget: int) -> None:
        self.budget = budget
        self._held = {0: start}

    def __setitem__(self, position: int, snapshot: ClonedSnapshot) -> None:
        self._held[position] = snapshot

    def copy(self) -> Checkpoints:
        """Another store of the same snapshots."""
        other = Checkpoints(self._held[0], self.budget)
        other._held.update(self._held)
        return other

    def nearest(self, position: int) -> tuple[int, ClonedSnapshot]:
        """The last checkpoint that is not after `position`."""
        while position not in self._held:
            position -= 1
        return position, self._held[position]

    def truncate(self, position: int) -> None:
        """Forgets everything after `position`."""
        self._held = {at: held for at, held in self._held.items() if at <= position}

    @property
    def memory(self) -> int:
        """The estimated bytes of all snapshots but the input."""
        return sum(held.memory for held in set(self._held.values()) - {self._held[0]})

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
        self._held = {at: held for at, held in self._held.items() if held in kept}
