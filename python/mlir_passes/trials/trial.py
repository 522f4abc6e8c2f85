"""Trial runs for `bisect` and `reduce`: on a copy of the IR, in this process or in another."""

from __future__ import annotations

import contextvars
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from ..engine.context import PassContext
from ..engine.instrument import PassInfo, PassInstrument
from ..engine.planning.plan import plan_run
from ..engine.run import final_pipeline, run_pipeline
from ..host import host_of
from ..host.discovery import load_defined_dialects
from ..host.internals.stateful import stateful_pass
from ..host.known import new_context
from ..model.editing.step_list import StepList
from ..model.errors import PassFailure, PipelineWarning, quoted, user_traceback, warn
from ..model.ir import IR
from ..model.items import Item
from ..model.pipeline import as_step_list
from ..model.targets import WHOLE, Ends, Target
from .isolation import Emit, Isolation, Run, Sandbox, Task, dumps
from .packed import Packed
from .snapshot import checked_copy

Predicate = Callable[[Any], object]
_T = TypeVar("_T")


class Rules(NamedTuple):
    """What a trial takes from the caller's `PassContext`. It can be sent to another process."""

    opt_level: int
    required: Sequence[Target]
    disabled: Sequence[Target]
    config: dict[str, Any]

    @classmethod
    def current(cls) -> Rules:
        """Those of the current context."""
        now = PassContext.current()
        return cls(now.opt_level, now.required_pass, now.disabled_pass, dict(now.config))

    def call(self, function: Callable[[], _T]) -> _T:
        """Calls `function` under these rules, with no diagnostics or warnings from its runs."""

        def governed() -> _T:
            # The block ends with the copied context. Leaving it would warn about unused targets.
            PassContext(
                self.opt_level,
                self.required,
                self.disabled,
                config=self.config,
                on_diagnostic=lambda diagnostic: None,
            ).__enter__()
            with warnings.catch_warnings(action="ignore", category=PipelineWarning):
                return function()

        return contextvars.copy_context().run(governed)


class Finding(NamedTuple):
    """What went wrong in a trial, and at which step."""

    info: PassInfo
    what: str
    """Completes a sentence that starts with the step: `failed`, `timed out`."""
    detail: str = ""


class Activity(NamedTuple):
    """What a trial emits before each piece of work, so that a crash can be placed."""

    info: PassInfo | None
    testing: bool = False
    """Whether the work is the predicate's, not the step's."""


class Found(Exception):
    """Ends a run from a hook."""


@contextmanager
def runner(
    op: IR, task: Task, pipeline: StepList, isolation: Isolation | None, *, quiet: bool
) -> Iterator[Run]:
    """Gives a function that runs `task` on a new copy of `op`, or of other IR in its context."""
    if isolation is not None:
        with Sandbox(op, task, pipeline.steps, isolation, quiet=quiet) as sandbox:
            yield sandbox.run
        return
    host, needs_context = host_of(op), _needs_own_context(pipeline)

    def run(argument: object, emit: Emit, subject: Any, timeout: float | None) -> Any:
        if not needs_context:
            return task(host.clone(subject), argument, emit)
        with new_context(host) as context:
            context.allow_unregistered_dialects = subject.context.allow_unregistered_dialects
            load_defined_dialects(context)
            context.enable_multithreading(host.backend.is_threaded(subject.context))
            return task(Packed.of(subject).unpack_anyhow(host, context), argument, emit)

    yield run


def _needs_own_context(pipeline: StepList) -> bool:
    """Whether a trial would see what earlier runs left in the context, and can do without it."""
    name = stateful_pass(" ".join(step.text() for step in pipeline.steps))
    if name is None:
        return False
    try:
        dumps((pipeline, Rules.current()))
    except TypeError:
        warn(
            f"the answer may be wrong: {name!r} keeps state in the context, and a Python pass "
            "refers to an object, such as an MLIR type, that may not outlast a change of context. "
            "Make that object inside the pass"
        )
        return False
    return True


def prepare(op: IR, pipeline: Item | Iterable[Item], ends: Ends) -> tuple[Any, StepList, list[int]]:
    """A copy of `op`, the pipeline after the context's `edit`, and the positions that run."""
    copy, context = checked_copy(op), PassContext.current()
    steps = final_pipeline(as_step_list(pipeline), copy.operation, context)
    return copy, steps, list(plan_run(copy.operation, steps, ends).steps)


def run_watched(
    op: IR,
    pipeline: StepList,
    emit: Emit,
    ends: Ends = WHOLE,
    after: Callable[[Any, PassInfo], None] | None = None,
) -> Finding | None:
    """Runs step by step, and returns the failure if there is one. `after` may raise `Found`."""
    failures: list[Finding] = []

    def failed(op: IR, info: PassInfo, error: BaseException) -> None:
        if isinstance(error, PassFailure):
            failures.append(Finding(info, "failed", str(error)))
        else:
            what = f"raised {type(error).__name__}"
            failures.append(Finding(info, what, user_traceback(error)))

    watcher = PassInstrument(
        "the search",
        run_before_pass=lambda op, info: emit(Activity(info)),
        run_after_pass=after,
        run_after_pass_failed=failed,
    )
    try:
        run_pipeline(op, pipeline, ends=ends, instruments=[watcher], private=True)
    except Found as found:
        return found.args[0]  # type: ignore[no-any-return]
    except (Exception, SystemExit):
        if not failures:
            raise
    return failures[0] if failures else None


def checked_predicate(
    name: str, predicate: Predicate | None, op: IR, isolation: Isolation | None
) -> Predicate | None:
    """Refuses what cannot be called, before any long work.

    In this process the result gives `predicate` its IR in `op`'s context, wherever the trial ran.
    """
    if predicate is not None and not callable(predicate):
        raise TypeError(f"{name} must be a function of the module, got {quoted(predicate)}")
    if predicate is None or isolation is not None:
        return predicate

    def at_home(result: Any) -> object:
        host = host_of(op)
        home = host.operation(op)
        if result.context is not home.context:
            result = Packed.of(result).unpack(host, home.context)
        with home.location:
            return predicate(result)

    return at_home


def ask(name: str, predicate: Predicate, op: IR) -> bool:
    """Calls the user's predicate, with the IR's context current."""
    with op.operation.location:
        answer = predicate(op)
    if answer is None:
        raise TypeError(f"{name} returned None, expected True or False")
    return bool(answer)
