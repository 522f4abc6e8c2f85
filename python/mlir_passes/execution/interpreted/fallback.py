"""Lowering what has no meaning, until it has one."""

from __future__ import annotations

from collections.abc import Callable

from ...model.ir import IR
from .errors import Uninterpretable


def lower_until(
    module: IR, refusals: list[Uninterpretable], translate: Callable[[IR], list[Uninterpretable]]
) -> tuple[IR, list[str]]:
    """A module that `translate` accepts, and the passes that made it."""
    raise refusals[0]
