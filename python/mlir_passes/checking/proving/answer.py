"""What the solver says of one function. Importing this does not load the solver."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

Arguments = tuple[Any, ...]

IN_TIME = "in the time that it had"
"""Stands in a reason for the limit of seconds, of which this function may have had a share."""


@dataclass(frozen=True)
class Refinement:
    """Whether a function's result refines it."""

    verdict: Literal["proved", "candidate", "unknown"]
    arguments: Arguments = ()
    """Those of a candidate. An array that stands twice in them has to stay one array."""
    reason: str = ""
    """Why it is unknown, or would be if a candidate is not confirmed. For a proof, a caveat."""
    is_approximate: bool = False
    """Whether a candidate's replay has to allow for rounding.

    It does if the input leaves the order of its arithmetic open, or calls a function such as `exp`.
    """

    @property
    def is_out_of_time(self) -> bool:
        """Whether more time might decide it."""
        return IN_TIME in self.reason
