"""Checking `requires` and `followed_by`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import did_you_mean, pipeline_error
from ..steps.actions import PythonPass, name_of
from ..steps.data import Rule, StepData, all_steps
from .index import Index, Span, calls_of


class _Extent(NamedTuple):
    """Where a rule's subject first ends and last starts."""

    first_stop: int
    last_start: int


class _Rules:
    """Looks each distinct subject up once, so that checking is linear."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.extents: dict[str | int, _Extent | None] = {}
        self.inner: dict[str, list[Span]] = defaultdict(list)
        self.calls: dict[str, list[tuple[StepData, Span]]] = defaultdict(list)
        for position, step in enumerate(index.steps):
            span = Span(position, position + 1)
            for part in all_steps([step]):
                if part is not step:
                    for name in (part.name, *part.stage_names):
                        self.inner[name].append(span)
                if isinstance(part.action, PythonPass):
                    self.calls[name_of(part.action.run)].append((part, span))

    def extent(self, rule: Rule) -> _Extent | None:
        key = rule if isinstance(rule, str) else id(rule)
        if key not in self.extents:
            if isinstance(rule, str):
                spans = self.index.matches(rule) + self.inner.get(rule, [])
            else:
                calls = self.calls[name_of(rule)]
                spans = [calls[i][1] for i in calls_of([step for step, _ in calls], rule)]
            self.extents[key] = (
                _Extent(min(s.stop for s in spans), max(s.start for s in spans)) if spans else None
            )
        return self.extents[key]

    def of(
        self, position: int, *, strict: bool = False
    ) -> Iterator[tuple[StepData, Rule, bool, bool]]:
        """(owner, rule, whether it looks back, whether it holds) for the rules at a position.

        With `strict`, what was cut off the pipeline does not count.
        """
        step = self.index.steps[position]
        parts = list(all_steps([step]))
        for offset, part in enumerate(parts):
            for earlier, rules in ((True, part.requires), (False, part.followed_by)):
                for rule in rules:
                    extent = self.extent(rule)
                    holds = extent is not None and (
                        extent.first_stop <= position if earlier else extent.last_start > position
                    )
                    if not holds and offset:
                        siblings = parts[1:offset] if earlier else parts[offset + 1 :]
                        holds = bool(Index(siblings).matches(rule))
                    yield part, rule, earlier, holds or (not strict and rule in step.met)


def has_rules(index: Index) -> bool:
    """Whether any step has a rule."""
    return any(step.requires or step.followed_by for step in all_steps(index.steps))


def check_ordering(index: Index) -> None:
    """Raises one error that lists every broken rule."""
    if not has_rules(index):
        return
    rules = _Rules(index)
    broken: list[str] = []
    for position, label in enumerate(index.labels):
        for owner, rule, earlier, holds in rules.of(position):
            if holds:
                continue
            who = repr(label) if owner is index.steps[position] else f"{owner.name!r} in {label!r}"
            name = rule if isinstance(rule, str) else name_of(rule)
            need = f"requires {name!r} before it" if earlier else f"must be followed by {name!r}"
            if rules.extent(rule) is None:
                # Suggestions cost a sweep each, and a few are enough.
                near = did_you_mean(name, index.passes) if len(broken) < 10 else ""
                why = "which is missing from the pipeline" + (f" ({near})" if near else "")
            else:
                why = f"which is misplaced: it only comes {'later' if earlier else 'earlier'}"
            broken.append(f"  {who} {need}, {why}")
    if broken:
        count = "an ordering rule" if len(broken) == 1 else f"{len(broken)} ordering rules"
        raise pipeline_error(f"the pipeline breaks {count}:", None, *broken)


def cut(index: Index, positions: range) -> list[StepData]:
    """The steps at these positions. Rules that the steps left out satisfied stay satisfied."""
    steps = [index.steps[position] for position in positions]
    if not has_rules(index) or positions.step < 0:
        return steps
    rules = _Rules(index)
    for offset, position in enumerate(positions):
        met = []
        for _, rule, earlier, holds in rules.of(position):
            if holds and (extent := rules.extent(rule)):
                before = extent.first_stop <= positions.start
                if before if earlier else extent.last_start >= positions.stop:
                    met.append(rule)
        if met:
            steps[offset] = steps[offset].replace(met=(*steps[offset].met, *met))
    return steps


def rejoin(steps: list[StepData]) -> list[StepData]:
    """Undoes `cut` for the rules that these steps satisfy again, so that edits can break them."""
    if not any(step.met for step in steps):
        return steps
    rules = _Rules(Index(steps))

    def unmet(position: int) -> tuple[Rule, ...]:
        broken = (rule for _, rule, _, holds in rules.of(position, strict=True) if not holds)
        return tuple(rule for rule in broken if rule in steps[position].met)

    return [step.replace(met=unmet(i)) if step.met else step for i, step in enumerate(steps)]
