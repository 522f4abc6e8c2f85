"""The work in the other process: applying some steps, and running what they leave."""

from __future__ import annotations

import signal
import sys
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from ....debug.diff import Diff, difference
from ....engine.instrument import PassInfo, PassInstrument
from ....engine.run import run_pipeline
from ....execution.interpreted.errors import Uninterpretable
from ....host import host_of
from ....host.jit import has_engine
from ....ir.changes import fingerprint
from ....ir.structure import as_module
from ....lowering.finding import SECONDS
from ....model.editing.step_list import StepList
from ....model.errors import Error, user_traceback
from ....model.targets import Ends
from ....trials.isolation import Emit, Isolation
from ....trials.packed import Packed
from ....trials.snapshot import ClonedSnapshot
from ....trials.trial import Rules
from ..inputs.profile import Profile
from . import probes
from .conventions import Conventions
from .invoking import HANG, Call, Ending, Fault, Ran, Unrunnable
from .programs import STEPS, ByRunner, Compiled, Interpreted, Native, Runner

_SECONDS_BETWEEN_REPORTS = 0.5
_SECONDS_TO_INTERPRET = 60
_LARGEST_THAT_CANNOT_BE_SLOW = 4096


class Request(NamedTuple):
    """Calls to make after some steps."""

    steps: range
    calls: Sequence[Call]
    seconds: float | None = None
    """After which a call of compiled code counts as hung."""
    operations: int = STEPS
    """After which the interpreter gives up a call."""
    is_reference: bool = False
    """Whether these are the input's first calls, of which some may be dropped."""
    mark: int | None = None
    """What fresh memory is to hold, in code that the interpreter does not run."""


class Trusted(NamedTuple):
    """Says that the calls begin, and which passes of our own choosing came before them."""

    names: Sequence[str]


class Begun(NamedTuple):
    """Says that a call begins which may end the process."""

    function: str


@dataclass
class Stages:
    """The program after any of a pipeline's steps. Each job is one call of a method."""

    pipeline: StepList
    selected: Collection[int]
    """The positions of the steps that the rules let run."""
    rules: Rules
    runner: Runner | None
    isolation: Isolation

    def __call__(self, op: Any, job: tuple[Any, ...], emit: Emit) -> Any:
        method, *arguments = job
        # What the user disables is about the pipeline, and not about our own lowering.
        plain = self.rules._replace(required=(), disabled=())
        with op.operation.location:
            return plain.call(lambda: getattr(self, method)(op, emit, *arguments))

    def perform(self, op: Any, emit: Emit, work: Callable[[Stages, Any, Emit], Any]) -> Any:
        """What `work` returns, which may call the other methods."""
        return work(self, op, emit)

    def changes(
        self, op: Any, emit: Emit, steps: range, note: Callable[[Any], object] = lambda root: None
    ) -> list[PassInfo]:
        """The steps that change the IR. `note` sees the IR after each step."""
        seen, changed = [fingerprint(op)], []

        def after(root: Any, info: PassInfo) -> None:
            note(root)
            seen.append(fingerprint(root))
            changed.extend([info] * (seen[-1] != seen[-2]))

        self._apply(op, emit, steps, after)
        return changed

    def effect(self, op: Any, emit: Emit, steps: range) -> tuple[Packed, Diff]:
        """The IR that the last step gets, and what it does to that."""
        self._apply(op, emit, steps[:-1])
        before = ClonedSnapshot(host_of(op).clone(op))
        self._apply(op, emit, steps[-1:])
        return Packed.of(before.op), difference(before, ClonedSnapshot(op))

    def ask(self, op: Any, emit: Emit, steps: range, question: Callable[[Any, Any], Any]) -> Any:
        """What `question` says of the modules before and after the steps."""
        before = host_of(op).clone(as_module(op))
        self._apply(op, emit, steps)
        return question(before, as_module(op))

    def execute(self, op: Any, emit: Emit, request: Request) -> None:
        """Emits `Trusted`, and then lists of how the calls end. Each `Trusted` starts anew."""
        conventions = Conventions(op)
        self._apply(op, emit, request.steps, conventions.note)
        try:
            if self.runner is not None:
                self._probe(op, request)
                _run_natively(ByRunner(op, conventions, self.runner), request, emit)
            elif not _interpret(module := as_module(op), conventions, request, emit):
                self._probe(module, request)
                search, state = (
                    replace(self.isolation, timeout=SECONDS),
                    Profile.of(module).has_state,
                )
                _run_natively(Compiled(module, conventions, search, has_state=state), request, emit)
        except Exception as error:
            is_ours = isinstance(error, Error) and self.runner is None
            raise Unrunnable(str(error) if is_ours else user_traceback(error)) from None

    def _probe(self, module: Any, request: Request) -> None:
        if request.mark is not None:
            probes.mark_fresh_memory(module, request.mark)
            if self.runner is None:
                probes.check_arithmetic(module)

    def _apply(
        self,
        op: Any,
        emit: Emit,
        steps: range,
        after: Callable[[Any, PassInfo], None] | None = None,
    ) -> None:
        def before(root: Any, info: PassInfo) -> None:
            emit(info)
            signal.setitimer(signal.ITIMER_REAL, self.isolation.timeout or 0)

        if steps:
            watcher = PassInstrument("the search", run_before_pass=before, run_after_pass=after)
            run = partial(run_pipeline, ends=Ends(steps[0], steps[-1]), instruments=[watcher])
            self.rules.call(lambda: run(op, self.pipeline, private=True))
            signal.setitimer(signal.ITIMER_REAL, 0)
            emit(None)


def _interpret(module: Any, conventions: Conventions, request: Request, emit: Emit) -> bool:
    """Returns whether that has served, and nothing need be compiled."""
    can_compile, calls = has_engine(host_of(module)), request.calls
    operations, seconds = request.operations, request.seconds
    if can_compile:
        seconds = min(seconds or _SECONDS_TO_INTERPRET, _SECONDS_TO_INTERPRET)
    elif seconds:
        operations = max(operations, int(seconds * STEPS))
    else:
        operations = sys.maxsize
    try:
        program = Interpreted(module, conventions, calls)
        emit(Trusted(program.trusted))
        if request.is_reference:
            endings = list(_reported(program.references(calls, operations, seconds), emit))
            ended = {c.function for c, e in zip(calls, endings, strict=True) if isinstance(e, Ran)}
            slow = {c.function for c, e in zip(calls, endings, strict=True) if e == HANG}
            return slow <= ended or not can_compile
        for ending in _reported((program.run(call, operations, seconds) for call in calls), emit):
            if ending == HANG:
                break
        else:
            return True
    except Uninterpretable:
        if can_compile:
            return False
        raise
    if not can_compile and Profile.of(module).largest > _LARGEST_THAT_CANNOT_BE_SLOW:
        raise Unrunnable("it is too slow to interpret, and the host has no ExecutionEngine")
    return not can_compile


def _reported(endings: Iterable[Ending], emit: Emit) -> Iterable[Ending]:
    """Passes them on, and emits them in batches. A hang is emitted at once."""
    batch, last = [], time.monotonic()
    for ending in endings:
        batch.append(ending)
        if ending is HANG or time.monotonic() - last > _SECONDS_BETWEEN_REPORTS:
            emit(batch)
            batch, last = [], time.monotonic()
        yield ending
    emit(batch)


def _run_natively(program: Native, request: Request, emit: Emit) -> None:
    """A crash may do damage, so it is the last call. Nothing here notices undefined behaviour."""
    emit(Trusted(program.trusted))
    for call in request.calls:
        if request.is_reference and call.is_edge:
            emit([Fault("was not tried")])
            continue
        emit(Begun(call.function))
        emit([ending := program.run(call, request.seconds)])
        if isinstance(ending, Fault) and ending.what in ("crashed", HANG.what):
            break
