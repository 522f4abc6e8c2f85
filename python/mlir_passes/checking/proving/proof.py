"""What `prove` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from ..miscompiles.result import Miscompile


@dataclass(frozen=True, repr=False)
class Proof:
    """Whether a pipeline keeps what a program computes, for all arguments. It is true if proved.

    Attributes:
        verdict: `"proved"`, `"refuted"` or `"unknown"`.
        miscompile: If it is refuted, the step at fault and arguments that show it; else `None`.
        reason: If it is unknown, why, and what was shown all the same. If it is proved, `None`,
            unless that says little: no step changed the program, or it is never defined.
    """

    __module__ = "mlir_passes"

    verdict: Literal["proved", "refuted", "unknown"]
    miscompile: Miscompile | None = None
    reason: str | None = None
    _scope: str = field(default="", compare=False)
    """What was proved."""

    def __bool__(self) -> bool:
        """Whether it is proved."""
        return self.verdict == "proved"

    def __repr__(self) -> str:
        """The verdict, and what it rests on."""
        lines = [str(each) for each in (self._scope, self.reason, self.miscompile) if each]
        return f"{self.verdict}: " + "\n".join(lines)
