"""Running a program after some steps, in another process."""

from __future__ import annotations

import signal
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...debug.diff import Diff, difference
from ...engine.instrument import PassInfo, PassInstrument
from ...engine.run import run_pipeline
from ...execution.compiled.jit import jit
from ...host import host_of
from ...ir.changes import fingerprint
from ...ir.structure import as_module
from ...lowering.finding import SECONDS
from ...model.editing.step_list import StepList
from ...model.errors import Error, pipeline_error, user_traceback
from ...model.targets import Ends
from ...trials.isolation import Death, Emit, Isolation, Sandbox
from ...trials.packed import Packed
from ...trials.snapshot import ClonedSnapshot
from ...trials.trial import Rules
from .arguments import Arguments
from .compiling import Routes, compiled
from .conventions import Conventions
from .invoking import HANG, Call, Effects, Fault, Invoke, Ran, several, timed
from .probes import Probe, mark_fresh_memory

Runner = Callable[[Any, str, Arguments], Any]
NO_STEPS = range(0)
_SMALL_PROGRAM = """
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = arith.addf %x, %x : tensor<2xf32>
  return %y : tensor<2xf32>
}"""


class Unrunnable(Error):
    """The IR cannot be compiled or called, which says nothing about whether it is right."""


@dataclass
class Machine:
    """What runs steps and programs. It goes to the other process."""

    pipeline: StepList
    selected: Collection[int]
    """The positions of the steps that the rules let run."""
    rules: Rules
    runner: Runner | None
    timeout: float | None

    def __call__(self, op: Any, job: tuple[Any, ...], emit: Emit) -> Any:
        method, *arguments = job
        with op.operation.location:
            return self._plain.call(lambda: getattr(self, method)(op, emit, *arguments))

    @property
    def _plain(self) -> Rules:
        """What the user disables is about the pipeline, and not about our own lowering."""
        return self.rules._replace(required=(), disabled=())

    def warm_up(self, op: Any) -> None:
        """A process's first `jit` takes several times as long, which each job would pay."""
        if self.runner is None:
            self._plain.call(lambda: jit(host_of(op).ir.Module.parse(_SMALL_PROGRAM, op.context)))

    def changes(self, op: Any, emit: Emit, steps: range) -> list[PassInfo]:
        """The steps that change the IR."""
        seen, changed = [fingerprint(op)], []

        def after(root: Any, info: PassInfo) -> None:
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

    def execute(
        self,
        op: Any,
        emit: Emit,
        steps: range,
        calls: Sequence[Call],
        seconds: float | None,
        probe: Probe | None,
        routes: Routes,
    ) -> None:
        """Emits each call, and then how it ended. A crash may do damage, so it is the last."""
        conventions = Conventions(op)
        self._apply(op, emit, steps, conventions.note)
        try:
            function_named = self._compile(op, emit, conventions, probe, routes)
            for name, arguments in calls:
                invoke = function_named(name)
                emit(name)
                emit(ending := timed(invoke, arguments, conventions.declared.get(name), seconds))
                if isinstance(ending, Fault) and ending.what == "crashed":
                    break
        except Exception as error:
            raise Unrunnable(user_traceback(error)) from None

    def _apply(
        self,
        op: Any,
        emit: Emit,
        steps: range,
        after: Callable[[Any, PassInfo], None] | None = None,
    ) -> None:
        def before(root: Any, info: PassInfo) -> None:
            emit(info)
            signal.setitimer(signal.ITIMER_REAL, self.timeout or 0)

        if steps:
            watcher = PassInstrument("the search", run_before_pass=before, run_after_pass=after)
            run = partial(run_pipeline, ends=Ends(steps[0], steps[-1]), instruments=[watcher])
            self.rules.call(lambda: run(op, self.pipeline, private=True))
            signal.setitimer(signal.ITIMER_REAL, 0)
            emit(None)

    def _compile(
        self, op: Any, emit: Emit, conventions: Conventions, probe: Probe | None, routes: Routes
    ) -> Callable[[str], Invoke]:
        if (runner := self.runner) is None:
            module = as_module(op)
            program = compiled(module, routes.lowering(module, emit), conventions.signatures, probe)
            return lambda name: conventions.adapted(program[name])
        if probe is not None:
            mark_fresh_memory(op, probe.mark)

        def invoke(name: str, arguments: Arguments) -> Effects:
            return Effects(several(runner(host_of(op).clone(op), name, arguments)), arguments)

        return lambda name: partial(invoke, name)


class Remote:
    """A `Machine` in another process."""

    def __init__(self, sandbox: Sandbox, routes: Routes) -> None:
        self._sandbox = sandbox
        self.routes = routes

    def changes(self, op: Any, steps: range) -> list[PassInfo]:
        """`Machine.changes`."""
        return self._answer(op, "changes", steps)  # type: ignore[no-any-return]

    def effect(self, op: Any, steps: range) -> tuple[Packed, Diff]:
        """`Machine.effect`."""
        return self._answer(op, "effect", steps)  # type: ignore[no-any-return]

    def _answer(self, op: Any, *job: Any) -> Any:
        if isinstance(answer := self._ask(op, job, []), Death):
            raise RuntimeError(f"the isolated run {answer} between two steps")
        return answer

    def _ask(self, op: Any, job: tuple[Any, ...], emitted: list[Any]) -> Any:
        """Calls a method of the machine. A step that dies raises; other code gives a `Death`."""
        result = self._sandbox.run(job, emitted.append, op)
        if not isinstance(result, Death):
            return result
        death = Death(None) if result.status == -signal.SIGALRM else result
        if emitted and isinstance(emitted[-1], PassInfo):
            raise pipeline_error(
                f"the pipeline leaves no result to run: {emitted[-1].label!r} {death}",
                None,
                "shrink(..., isolate=True) makes a small test case of that",
            )
        return death

    def execute(
        self,
        op: Any,
        steps: range,
        calls: Sequence[Call],
        seconds: float | None,
        probe: Probe | None = None,
    ) -> list[Ran | Fault]:
        """How each call ends after these steps. The first that hangs is the last."""
        endings: list[Ran | Fault] = []
        while len(endings) < len(calls) and HANG not in endings[-1:]:
            emitted: list[Any] = []
            job = "execute", steps, calls[len(endings) :], seconds, probe, self.routes
            death = self._ask(op, job, emitted)
            self.routes = next((e for e in emitted if isinstance(e, Routes)), self.routes)
            new = [each for each in emitted if isinstance(each, Ran | Fault)]
            if death is not None:
                if not (begun := sum(isinstance(each, str) for each in emitted)):
                    raise Unrunnable(f"compiling it {death}")
                new[begun - 1 :] = [Fault.of(death)]  # Damage may show only after the return.
            endings += new
        return endings


@contextmanager
def remote(op: Any, machine: Machine, isolation: Isolation) -> Iterator[Remote]:
    """Starts the other process, with a copy of `op`."""
    with Sandbox(op, machine, machine.pipeline.steps, isolation, quiet=True) as sandbox:
        yield Remote(sandbox, Routes(replace(isolation, timeout=SECONDS)))
