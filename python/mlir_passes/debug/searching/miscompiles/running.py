"""Running a program after some steps, in another process."""

from __future__ import annotations

import copy
import signal
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ....engine.instrument import PassInfo, PassInstrument
from ....engine.run import run_pipeline
from ....execution.errors import ExecutionError
from ....execution.executable import as_module, compile_module
from ....execution.lower import Signatures
from ....execution.signatures import Signature, public_signatures
from ....host import host_of
from ....lowering.finding import find_lowering
from ....model.editing.step_list import StepList
from ....model.errors import Error, pipeline_error
from ....model.targets import Ends
from ....trials.isolation import Death, Emit, Isolation, Sandbox
from ....trials.packed import Packed
from ....trials.snapshot import ClonedSnapshot
from ....trials.trial import Rules
from ...diff import Diff, difference
from . import probes
from .arguments import Arguments
from .comparison import Outputs

Runner = Callable[[Any, str, Arguments], Any]
NO_STEPS = range(0)


class Call(NamedTuple):
    """A function, and what it is given."""

    function: str
    arguments: Arguments


class Ran(NamedTuple):
    """A call that returned."""

    outputs: Outputs
    seconds: float


class Fault(NamedTuple):
    """A call that did not."""

    what: str
    """Completes "it …": `crashed (Segmentation fault)`, `timed out`."""
    detail: str = ""


HANG = Fault(str(Death(None)))


class Probe(NamedTuple):
    """What is done to a program to expose undefined behaviour."""

    mark: int
    checks: bool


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
            return self.rules.call(lambda: getattr(self, method)(op, emit, *arguments))

    def changes(self, op: Any, emit: Emit, steps: range) -> list[PassInfo]:
        """The steps that change the IR."""
        fingerprint = host_of(op).fingerprint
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
    ) -> None:
        """Emits each call, and then how it ended."""
        declared = public_signatures(as_module(op))
        signatures = Signatures((), {})
        signatures.note(as_module(op))
        self._apply(op, emit, steps, lambda root, _: signatures.note(as_module(root)))
        try:
            function_named = self._compile(op, signatures, probe)
            for call in calls:
                function, arguments = function_named(call.function), copy.deepcopy(call.arguments)
                emit(call.function)
                emit(_timed(function, arguments, declared.get(call.function), seconds))
        except Exception as error:
            raise Unrunnable(f"{type(error).__name__}: {error}") from None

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
            ends = Ends(steps[0], steps[-1])
            run_pipeline(op, self.pipeline, ends=ends, instruments=[watcher], private=True)
            signal.setitimer(signal.ITIMER_REAL, 0)
            emit(None)

    def _compile(
        self, op: Any, signatures: Signatures, probe: Probe | None
    ) -> Callable[[str], Callable[..., Any]]:
        host, runner = host_of(op), self.runner
        if runner is not None:
            if probe is not None:
                probes.mark_fresh_memory(op, probe.mark)
            return lambda name: lambda *arguments: runner(host.clone(op), name, arguments)
        module = as_module(op)
        if probe is not None:
            # Lowered this far, every allocation, access and division is an operation of its own.
            lowering = find_lowering(module)
            early = [step for step in lowering if "llvm" not in step.stages]
            watcher = PassInstrument("signatures", run_after_pass=signatures.note)
            run_pipeline(module, early, instruments=[watcher], private=True)
            if probe.checks:
                probes.check_arithmetic(module)
                run_pipeline(module, "generate-runtime-verification", private=True)
            probes.mark_fresh_memory(module, probe.mark)
        return compile_module(module, signatures=signatures.known).__getitem__


def _timed(
    function: Callable[..., Any],
    arguments: Arguments,
    declared: Signature | None,
    seconds: float | None,
) -> Ran | Fault:
    began = time.monotonic()
    signal.setitimer(signal.ITIMER_REAL, seconds or 0)  # It ends the process.
    try:
        returned = function(*arguments)
    except ExecutionError as error:
        return Fault("crashed" if " crashed with " in str(error) else "failed", str(error))
    except SystemExit as error:
        return Fault(f"exited with status {error.code}")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    outputs = {}
    for n, value in enumerate(several(returned)):
        is_bare = declared and n < len(declared.results) and type(value) in (float, complex)
        outputs[f"result {n + 1}"] = np.asarray(
            value, declared.results[n].dtype if declared and is_bare else None
        )
    for n, value in enumerate(arguments):
        if isinstance(value, np.ndarray) and (
            not declared or declared.arguments[n].kind == "memref"
        ):
            outputs[f"argument {n + 1}"] = value
    return Ran(outputs, time.monotonic() - began)


def several(returned: Any) -> tuple[Any, ...]:
    """The results in what a function returns: `None`, one result or a tuple."""
    return () if returned is None else returned if isinstance(returned, tuple) else (returned,)


class Remote:
    """A `Machine` in another process."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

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
        while len(endings) < len(calls) and HANG not in [
            e for e in endings if isinstance(e, Fault)
        ]:
            emitted: list[Any] = []
            job = "execute", steps, calls[len(endings) :], seconds, probe
            death = self._ask(op, job, emitted)
            endings += [each for each in emitted if isinstance(each, Ran | Fault)]
            if death is not None:
                if not emitted or not isinstance(emitted[-1], str):
                    raise Unrunnable(f"compiling it {death}")
                endings.append(Fault(str(death)))
        return endings


@contextmanager
def remote(op: Any, machine: Machine, isolation: Isolation) -> Iterator[Remote]:
    """Starts the other process, with a copy of `op`."""
    with Sandbox(op, machine, machine.pipeline.steps, isolation, quiet=True) as sandbox:
        yield Remote(sandbox)
