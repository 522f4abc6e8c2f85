"""The steps that an instrument was asked to look at."""

from __future__ import annotations

from collections.abc import Iterable

from ..engine.instrument import PassInfo
from ..engine.running.observed import current_run
from ..model.errors import did_you_mean, quoted, warn
from ..model.step import Step
from ..model.steps.actions import name_of
from ..model.targets import Index, Target


class Selection:
    """All steps, none, or some targets; it remembers which targets never matched."""

    def __init__(self, argument: str, targets: bool | Target | Iterable[Target]) -> None:
        self._argument = argument
        self._is_all = targets is True
        self._targets: tuple[Target, ...] = ()
        if isinstance(targets, Iterable) and not isinstance(targets, str):
            self._targets = tuple(targets)
        elif not isinstance(targets, bool):
            self._targets = (targets,)
        for target in self._targets:
            Index(()).matches(target)  # Raises if it is not a target.
        self._matched: set[int] = set()
        self._seen: set[str] = set()
        self._holders: dict[int, str] = {}
        """For a target's number, the label of a step that has it inside."""

    def __contains__(self, info: PassInfo) -> bool:
        if not self._targets:
            return self._is_all
        run = current_run()
        if self not in run.state:
            index = run.pipeline._index
            self._seen.update(index.passes, index.stages)
            positions: set[int] = run.state.setdefault(self, set())
            for number, target in enumerate(self._targets):
                for span in index.matches(target):
                    self._matched.add(number)
                    positions.update(range(span.start, span.stop))
                if number not in self._matched and (holders := index.holders(target)):
                    self._holders[number] = index.labels[holders[0]]
        return info.index in run.state[self]

    def warn_of_unmatched(self) -> None:
        """Warns of each target that no pipeline since the last call had, if there was any."""
        matched, seen, holders = self._matched, self._seen, self._holders
        self._matched, self._seen, self._holders = set(), set(), {}
        for number, target in enumerate(self._targets if seen else ()):
            if number not in matched:
                shown = target if isinstance(target, str | int | Step) else name_of(target)
                advice = did_you_mean(str(shown), seen)
                if holder := holders.get(number):
                    advice = f"It is inside {holder!r}, which is one step."
                warn(f"{self._argument}: {quoted(shown)} matched no step. {advice}".strip())
