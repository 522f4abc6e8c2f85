"""Refusing a program that would be lowered wrongly."""

from __future__ import annotations

from typing import Any

from ..model.diagnostic import file_positions
from ..model.errors import PipelineError


def place_of(location: Any) -> str:
    """A location as `file:line:column`, if it holds one."""
    position = next(file_positions(location), None)
    return str(location) if position is None else ":".join(map(str, position))


def refusal(op: Any, reason: str) -> PipelineError:
    """The error for an operation that no other pass would lower rightly, so that none is tried."""
    error = PipelineError(f"cannot lower {op.operation.name} at {place_of(op.location)}: {reason}")
    error.is_final = True  # type: ignore[attr-defined]
    return error


def is_final(error: BaseException | None) -> bool:
    """Whether an error came from `refusal`."""
    return getattr(error, "is_final", False)
