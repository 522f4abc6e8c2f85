"""A whole check in one job, which saves a fork for each question while the interpreter serves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ....engine.instrument import PassInfo
from ....host import host_of
from ....ir.structure import as_module
from ....trials.isolation import Emit
from .conventions import Conventions
from .invoking import HANG, Call, Ending
from .programs import Interpreted
from .stages import Request, Stages

_STEPS = 50_000
"""A call that needs more operations is worth a job of its own, which can compile it."""


class TooHard(Exception):
    """The check needs compiled code, or the IR between two steps."""


class Nearby:
    """Answers as `Remote` does, from within a job, for `op` before and after all of `steps`."""

    def __init__(self, stages: Stages, op: Any, emit: Emit, steps: range) -> None:
        self.stages, self._emit = stages, emit
        self.before, self._after = host_of(op).clone(as_module(op)), op
        self._conventions = Conventions(op), Conventions(op)
        self._changes = stages.changes(op, emit, steps, self._conventions[1].note)
        self._programs: dict[tuple[bool, frozenset[str]], Interpreted] = {}
        self.trusted: list[str] = []

    def changes(self, op: Any, steps: range) -> list[PassInfo]:
        """The steps that have changed the IR."""
        return self._changes

    def ask(self, op: Any, steps: range, question: Callable[[Any, Any], Any]) -> Any:
        """What `question` says of the modules before and after."""
        return question(self.before, as_module(self._after))

    def execute(self, op: Any, request: Request) -> list[Ending]:
        """How each call ends. It raises `TooHard` where `Stages.execute` might answer otherwise."""
        if any(request.steps and info.index not in request.steps for info in self._changes):
            raise TooHard
        calls, limits = request.calls, (min(request.operations, _STEPS), request.seconds)
        try:
            program = self._program(calls, is_after=bool(request.steps))
            self.trusted = program.trusted
            if request.is_reference:
                self._program(calls, is_after=True)  # If that fails, no call is wasted.
                runs = program.references(calls, *limits)
            else:
                runs = (program.run(call, *limits) for call in calls)
            endings = []
            for call, ending in zip(calls, runs, strict=True):
                if ending == HANG and not (request.is_reference and call.is_edge):
                    raise TooHard
                endings.append(ending)
        except Exception as error:
            raise TooHard from error
        self._emit(None)  # A job that stays silent counts as hung.
        return endings

    def _program(self, calls: Sequence[Call], *, is_after: bool) -> Interpreted:
        names = frozenset(each.function for call in calls for each in (call, *call.earlier))
        for (side, known), program in self._programs.items():
            if side == is_after and names <= known:
                return program
        module = as_module(self._after) if is_after else self.before
        program = Interpreted(module, self._conventions[is_after], calls)
        self._programs[is_after, names] = program
        return program


def in_one_job(
    task: Callable[[Nearby], Any], steps: range, stages: Stages, op: Any, emit: Emit
) -> Any:
    """What `task` returns, or else the `TooHard` that it raises."""
    try:
        return task(Nearby(stages, op, emit, steps))
    except TooHard:
        return TooHard()
