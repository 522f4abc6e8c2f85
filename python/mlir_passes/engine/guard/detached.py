"""IR that a Python handle owns, and frees when it goes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from ...host.changing.handles import is_last_reference


@dataclass
class Detached:
    """An operation that is in no block, or a module, which the guard keeps from being freed."""

    owner: Any
    """The `ir.Module`, or the one `ir.Operation` that knows that it is detached."""
    how: Literal["built", "detached", "module"]
    line: str
    """The file and line of the user's code that built or detached it."""

    @property
    def op(self) -> Any:
        """The detached operation itself, or the module's."""
        return self.owner.operation

    @property
    def is_dropped(self) -> bool:
        """Whether the pass has let go of it, so that without the guard it would be gone."""
        return is_last_reference(vars(self), "owner")

    @property
    def story(self) -> str:
        """The part of a message that says how it came to be in no block."""
        return f"was {self.how} at {self.line} and never inserted"

    @property
    def advice(self) -> str:
        """What to do about an operation that is used."""
        if self.how == "built":
            return "build it inside `with ir.InsertionPoint(op):`"
        return "insert it again, or replace its uses and erase it"
