"""What names steps of a pipeline."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, SupportsIndex, TypeAlias

from .errors import quoted
from .steps.actions import name_of
from .steps.data import StepBase

Target: TypeAlias = str | int | StepBase | Callable[..., object]
"""A pass name or ID, a stage's name, a label, an index, a `Step` or a callable."""


def is_positional(target: Target) -> bool:
    """Whether a target is an index or a numbered label, which mean nothing in another pipeline."""
    return isinstance(target, SupportsIndex) or (isinstance(target, str) and "#" in target)


def describe_target(target: Target) -> str:
    """A target, quoted for a message."""
    if isinstance(target, str | StepBase):
        return quoted(str(target))
    return repr(name_of(target)) if callable(target) else repr(target)


class Ends(NamedTuple):
    """The ends of a range, each of which may be open."""

    from_: Target | None = None
    to: Target | None = None
    after: Target | None = None
    before: Target | None = None


WHOLE = Ends()


def range_start(from_: Target | None, keywords: dict[str, Target | None]) -> Target | None:
    """Reads `from_`, which may also be given as `**{"from": x}`."""
    for keyword, target in keywords.items():
        if keyword != "from":
            raise TypeError(
                f"unexpected keyword argument {keyword!r}; a range has from_, to, after and before"
            )
        if from_ is not None:
            raise TypeError("got both 'from' and 'from_'")
        from_ = target
    return from_
