"""Saying how far a lowering got."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any, NamedTuple

from ..ir.walk import find
from ..model.errors import Error, PipelineError, listing, pipeline_error
from ..model.pipeline import Pipeline
from .goal import Goal
from .refusal import place_of
from .route import foreign

_BYSTANDERS = ".unrealized_conversion_cast", ".return", ".yield", ".to_buffer", ".to_tensor"
"""The ends of the names of what is left only because of another operation."""
_NAMES = 12
_PLACES = 3


class Shortfall(NamedTuple):
    """What is left after some steps. It holds only text, so it can leave the search's process."""

    distance: tuple[int, ...]
    """The nearer to the target, the less."""
    steps: str
    operations: list[str]
    failure: str

    def error(self, goal: Goal, *reasons: str) -> PipelineError:
        """The refusal, with this as the nearest that was found."""
        return pipeline_error(
            f"found no lowering to {goal}",
            None,
            "these operations are left:" if self.operations else "",
            *(f"  {line}" for line in self.operations),
            f"the nearest pipeline is:\n  {self.steps}",
            self.failure and f"after it, {self.failure}",
            *reasons,
        )


def _line(name: str, found: list[Any]) -> str:
    places = list(dict.fromkeys(place_of(each.location) for each in found[:100]))
    return f"{name} at {listing(places, _PLACES)}" if found else name


def _blamed(found: list[Any], error: Error | None) -> list[Any]:
    """Those that an error is about. All that one operation was lowered to share its location."""
    errors = getattr(error, "error_diagnostics", ())
    places = {str(each.location) for each in errors}
    there = [each for each in found if str(each.location) in places] if places else []
    # A message, or else its note, starts with the operation. Those inside it may follow.
    text = " ".join(str(each) for each in errors) + str(error)
    named = re.findall(r"""['"]([a-z]\w*\.[\w.]+)['"]""", text)
    name = next((name for name in named if any(each.name == name for each in there)), None)
    return [each for each in there if name in (None, each.name)]


def culprits(op: Any, goal: Goal, error: Error | None) -> list[Any]:
    """The operations outside the target that the others only wait for."""
    left = goal.left_in(op)
    found = find(op, *(foreign(left) or left)) if left else []
    suspects = _blamed(found, error) or found
    return [each for each in suspects if not each.name.endswith(_BYSTANDERS)] or suspects


def shortfall(op: Any, goal: Goal, steps: Pipeline, error: Error | None, routed: bool) -> Shortfall:
    """`op` is what `steps` made, and then a step that raised `error`, if there is one."""
    left, by_name = goal.left_in(op), defaultdict(list)
    for each in culprits(op, goal, error):
        by_name[each.name].append(each)
    names = sorted(by_name or left)
    lines = [_line(name, by_name[name]) for name in names[:_NAMES]]
    lines += [f"and {len(names) - _NAMES} more kinds"] if len(names) > _NAMES else []
    # The failure of a recipe says more than any step that leaves as much to do.
    has_failed = error is not None
    distance = len(foreign(left)), not (routed or has_failed), routed, has_failed, len(left)
    return Shortfall(distance, str(steps), lines, str(error or ""))
