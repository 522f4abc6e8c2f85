"""Running only the first steps."""

from __future__ import annotations

import operator
from typing import SupportsIndex

from ..engine.instrument import PassInfo, PassInstrument
from ..model.errors import quoted
from ..model.interrupts import InterruptSafeLock
from ..model.ir import Operation


def check_count(what: str, value: object) -> int:
    """Returns a valid count."""
    if isinstance(value, bool) or not isinstance(value, SupportsIndex):
        raise TypeError(f"{what} must be an int, got {quoted(value)}")
    if (count := operator.index(value)) < 0:
        raise ValueError(f"{what} must be 0 or more, got {count}")
    return count


class PassLimit(PassInstrument):
    """Skips every step after the `n`th, like LLVM's `-opt-bisect-limit`.

    Steps are counted over all the runs of a block, from zero each time the instrument enters.
    A step in `required_pass` always runs, and is not counted.

    Attributes:
        last: The `PassInfo` of the last step within the limit, or `None`.
        skipped: The `PassInfo` of each step beyond it.
    """

    def __init__(self, n: int) -> None:
        super().__init__()
        self._limit = check_count("PassLimit's n", n)
        self._lock = InterruptSafeLock()
        self._count = 0
        self.last: PassInfo | None = None
        self.skipped: list[PassInfo] = []

    def __repr__(self) -> str:
        return f"PassLimit({self._limit})"

    def enter_pass_ctx(self) -> None:
        """Starts counting from zero."""
        self._count, self.last, self.skipped = 0, None, []

    def should_run(self, op: Operation, info: PassInfo) -> bool:
        """Whether the step is within the limit."""
        with self._lock:
            self._count += 1
            if self._count > self._limit:
                self.skipped.append(info)
                return False
            self.last = info
            return True
