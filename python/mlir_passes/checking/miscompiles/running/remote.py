"""The caller's side of `Stages`, which notices when the other process dies, and in what."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ....debug.diff import Diff
from ....display.meter import Meter
from ....engine.instrument import PassInfo
from ....host import host_of
from ....ir.walk import op_counts
from ....model.errors import pipeline_error
from ....trials.isolation import Death, Sandbox
from ....trials.packed import Packed
from .invoking import HANG, Ending, Fault, Unrunnable
from .nearby import Nearby, TooHard, in_one_job
from .stages import Begun, Request, Stages, Trusted

_ALWAYS = "mlir_passes.checking.proving.refinement", "numpy.ma", "numpy.random"
_MEANINGS = "numeric", "control", "shaped"
_T = TypeVar("_T")
_LOWERED = "cf", "llvm", "memref", "scf"


class Remote:
    """`Stages` in another process."""

    def __init__(self, sandbox: Sandbox, show: Meter) -> None:
        self._sandbox, self._show = sandbox, show
        self.trusted: list[str] = []
        """The passes that lowered the program of the last `execute`, to run it."""
        self.timeout: float | None = None
        """After which a job that is silent is given up."""

    def changes(self, op: Any, steps: range) -> list[PassInfo]:
        """`Stages.changes`."""
        return self._answer(op, "changes", steps)  # type: ignore[no-any-return]

    def effect(self, op: Any, steps: range) -> tuple[Packed, Diff]:
        """`Stages.effect`."""
        return self._answer(op, "effect", steps)  # type: ignore[no-any-return]

    def ask(self, op: Any, steps: range, question: Callable[[Any, Any], Any]) -> Any:
        """`Stages.ask`, or the `Death` of the question."""

        def take(message: object) -> None:
            if message is None:  # The steps are done.
                self._show("asking the solver", 0, None)

        return self._ask(op, ("ask", steps, question), take)

    def attempt(self, op: Any, steps: range, task: Callable[[Nearby], _T]) -> _T:
        """What `task` returns, in one job. It raises `TooHard` if that cannot tell."""
        job = "perform", partial(in_one_job, task, steps)
        answer: _T | TooHard | Death = self._ask(op, job, lambda _: None)
        if isinstance(answer, TooHard | Death):
            raise TooHard
        return answer

    def execute(self, op: Any, request: Request) -> list[Ending]:
        """How each call ends, up to the first of compiled code that hangs.

        A crash is the last too, except in the reference: going on means compiling again.
        """
        endings: list[Ending] = []
        while len(endings) < len(request.calls):
            new = self._execute(op, request._replace(calls=request.calls[len(endings) :]))
            endings += new
            if new[-1] == HANG or not request.is_reference:
                break
        return endings

    def _execute(self, op: Any, request: Request) -> list[Ending]:
        endings: list[Ending] = []
        begun: list[int] = []
        which = "the result" if request.steps else "the input program"

        def take(message: object) -> None:
            if isinstance(message, Trusted):
                self.trusted = list(message.names)
                endings.clear()
            elif isinstance(message, Begun):
                begun.append(len(endings))
            elif isinstance(message, list):
                endings.extend(message)
            if not isinstance(message, PassInfo):
                total = len(request.calls)
                self._show(f"running {which}: {len(endings)} of {total} calls", 0, None)

        take(None)
        if (death := self._ask(op, ("execute", request), take)) is not None:
            if not begun:
                raise Unrunnable(f"the process that prepared it {death}")
            endings[begun[-1] :] = [Fault.of(death)]  # Damage may show only after the return.
        return endings

    def _answer(self, op: Any, *job: Any) -> Any:
        if isinstance(answer := self._ask(op, job, lambda _: None), Death):
            raise RuntimeError(f"the isolated run {answer} between two steps")
        return answer

    def _ask(self, op: Any, job: tuple[Any, ...], emit: Callable[[object], None]) -> Any:
        """Calls a method of `Stages`. A step that dies raises; other code gives a `Death`."""
        last: list[object] = [None]

        def take(message: object) -> None:
            last[0] = message
            if isinstance(message, PassInfo):
                self._show(f"running the step {message.label}", 0, None)
            emit(message)

        result = self._sandbox.run(job, take, op, self.timeout)
        if not isinstance(result, Death):
            return result
        death = Death(None) if result.status == -signal.SIGALRM else result
        if isinstance(last[0], PassInfo):
            raise pipeline_error(
                f"the pipeline leaves no result to run: {last[0].label!r} {death}",
                None,
                "shrink(..., isolate=True) makes a small test case of that",
            )
        return death


def _imports(op: Any, stages: Stages) -> list[str]:
    """What each job may need, and would take longer to import than to use."""
    dialects = {name.partition(".")[0] for name in op_counts(op)}
    if any("llvm" in step.name for step in stages.pipeline.steps):
        dialects.update(_LOWERED)
    rooms = [f"mlir_passes.execution.interpreted.{room}" for room in _MEANINGS]
    rooms.append(f"{host_of(op).package}.dialects")
    return [*_ALWAYS, *(f"{room}.{name}" for room in rooms for name in sorted(dialects))]


@contextmanager
def remote(op: Any, stages: Stages, show: Meter, like: Any = None) -> Iterator[Remote]:
    """Starts the other process, with a copy of `op`. `like` is typical of what it will get."""
    imports = _imports(op if like is None else like, stages)
    isolation, steps = replace(stages.isolation, timeout=None), stages.pipeline.steps
    with Sandbox(op, stages, steps, isolation, quiet=True, imports=imports) as sandbox:
        yield Remote(sandbox, show)
