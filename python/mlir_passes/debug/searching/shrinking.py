"""Shrinking a program to the operations that a bug needs."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ...display.meter import Meter, meter, note
from ...model.ir import IR
from ...model.items import Item
from ...model.targets import WHOLE, Ends
from ...trials.isolation import Isolation, Setup
from ...trials.trial import Predicate
from .bug import Bug, reproduced
from .cutting.shrinker import Shrinker


def shrink(
    op: IR,
    pipeline: Item | Iterable[Item] = (),
    is_bad: Predicate | None = None,
    *,
    isolate: bool = False,
    timeout: float | None = None,
    setup: Setup | None = None,
) -> Any:
    """A smaller valid module on which `pipeline` still goes wrong, in the sense of `reduce`.

    The result is the same each time. After Ctrl-C or at the time limit, it is the smallest so far.

    Args:
        op: A module, an operation or an op view. It is left as it is.
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name.
        is_bad: Gets the pipeline's result for each candidate, or with no pipeline, a copy of the
            candidate itself. No candidate is invalid, and none comes twice.
        isolate: Run in another process, so that the bug can be a crash or a hang.
        timeout: The seconds to spend. With `isolate`, if the input itself takes longer, then the
            bug is a hang, and each candidate gets that long.
        setup: With `isolate`, called with the other process's context, to register dialects.

    Raises:
        PipelineError: The pipeline is wrong, or nothing goes wrong when it runs.
    """
    Isolation(timeout)  # Checks the number.
    isolation = Isolation.asked(isolate, timeout if isolate else None, setup)
    if is_bad is None and not pipeline:
        raise TypeError("shrink() needs a pipeline that fails, or is_bad, a function of the module")
    return shrunk_bug(op, pipeline, is_bad, isolation, timeout)[0].op


def shrunk_bug(
    op: IR,
    pipeline: Item | Iterable[Item],
    is_bad: Predicate | None,
    isolation: Isolation | None,
    timeout: float | None,
    ends: Ends = WHOLE,
    *,
    steps_too: bool = False,
) -> tuple[Bug, Effort]:
    """`shrink`, and with `steps_too`, `reduce` in turn until neither gets further."""
    with reproduced(op, pipeline, is_bad, isolation, ends, ir_varies=True) as bug:
        with effort(None if bug.is_hang else timeout) as spent:

            def before_trial() -> float | None:
                spent.tests += 1
                left = spent.check()
                # A cut can make a pass or the test hang, which must not hold up the search.
                return None if bug.is_hang else min(left, 10 + 20 * bug.seconds)

            def still_wrong(candidate: Any) -> bool:
                if shows := bug.shows_on(candidate, before_trial()):
                    bug.op = candidate
                return shows

            shrinker, count = Shrinker(bug.op, still_wrong, spent.check), None
            while True:
                if steps_too:
                    bug.drop_steps(before_trial)
                if count == len(bug.pipeline.steps):
                    break
                count = len(bug.pipeline.steps)
                shrinker.run()
        return bug, spent


class _OutOfTime(Exception):
    """Ends a search."""


class Effort:
    """How far a search has come, and whether it may go on."""

    def __init__(self, seconds: float | None, show: Meter) -> None:
        self.tests = 0
        self.interrupt: KeyboardInterrupt | None = None
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self._show = show
        self._size = ""

    def check(self, operations: int | None = None) -> float:
        """Shows the progress, and returns the seconds that are left. With none left, it stops."""
        if operations is not None:
            self._size = f", {operations:,} operations left"
        self._show(f"shrinking: {self.tests:,} tests{self._size}", 0, None)
        if (left := self._deadline - time.monotonic()) <= 0:
            raise _OutOfTime
        return left


@contextmanager
def effort(seconds: float | None) -> Iterator[Effort]:
    """A block that Ctrl-C and the time limit end without an exception."""
    try:
        with meter() as show:
            yield (spent := Effort(seconds, show))
    except (_OutOfTime, KeyboardInterrupt) as stop:
        spent.interrupt = stop if isinstance(stop, KeyboardInterrupt) else None
        why = "interrupted" if spent.interrupt else "out of time"
        # A warning could be set to raise, and the result would be lost.
        note("note", f"{why} after {spent.tests:,} tests: the result is the smallest so far")
