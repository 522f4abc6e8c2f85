"""Running work that may crash or hang, in another process.

A fork of the caller would hang in MLIR's thread pool, whose threads a fork leaves behind. So a
fresh interpreter (`worker.py`) loads the host and the IR once, never starts a thread, and forks
itself for each job. A job then costs milliseconds, and cannot spoil the next one.
"""

from __future__ import annotations

import fcntl
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, Self

from ..host import host_of
from ..host.internals import scratch
from ..host.internals.forking import kill_group
from ..model.ir import IR
from ..model.registered import registry
from ..model.registered.definition import Definition
from ..model.steps.data import StepData, all_steps
from .packed import Packed

Setup = Callable[[Any], object]
Emit = Callable[[Any], object]
Task = Callable[[Any, Any, Emit], Any]
"""Called as `task(op, argument, emit)` for each job. It may change `op`.

If it has a method `warm_up(op)`, that is called once before, and all jobs share what it loads.
"""
Run = Callable[[Any, Emit, Any, float | None], Any]
"""Has a task done, given its argument, its `emit`, the IR to copy for it, and a time-out."""

_BOOT = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from mlir_passes.trials.worker import main; main(int(sys.argv[1]))"
)


@dataclass(frozen=True)
class Isolation:
    """What the user says about the other process."""

    timeout: float | None = None
    setup: Setup | None = None
    """Called there with the new context."""
    make_context: Callable[[], Any] | None = None
    """Makes that context, in place of the host's usual way."""

    def __post_init__(self) -> None:
        if self.timeout is not None and not 0 < self.timeout < 1e6:
            raise ValueError(f"the time-out must be a positive number of seconds: {self.timeout}")

    @classmethod
    def asked(cls, isolate: bool, timeout: float | None, setup: Setup | None) -> Isolation | None:
        """Reads the arguments of `bisect` and `reduce`."""
        if not isolate and (timeout is not None or setup is not None):
            raise ValueError("timeout and setup are for another process: add isolate=True")
        return cls(timeout, setup) if isolate else None


@dataclass(frozen=True)
class Death:
    """How a job ended without finishing."""

    status: int | None
    """As `subprocess` gives it, or `None` after a time-out."""

    def __str__(self) -> str:
        if self.status is None:
            return "timed out"
        if self.status >= 0:
            return f"ended the process with status {self.status}"
        return f"crashed ({signal.strsignal(-self.status)})"


@dataclass(frozen=True)
class Start:
    """What the worker needs to rebuild the caller's IR."""

    package: str
    modules: list[str]
    """The host's modules that the caller has imported: they may register passes."""
    ir: Packed
    scratch: str
    """What the names of its temporary files start with."""
    allow_unregistered: bool
    threaded: bool
    quiet: bool
    context: bytes
    """The functions that make the context and set it up."""
    registered: dict[str, str | bytes]
    """For each name registered from Python, the module that does so, or else its pickle."""
    task: bytes


def dumps(value: object) -> bytes:
    """Pickles `value` for the worker, closures and a notebook's functions included."""
    import cloudpickle  # type: ignore[import-untyped]

    try:
        return bytes(cloudpickle.dumps(value))
    except (TypeError, pickle.PicklingError) as error:
        raise TypeError(
            f"cannot send a pass, a predicate or the config to another process: {error}\n"
            "It refers to an object that does not pickle, as MLIR's contexts, operations, types "
            "and attributes do not. Make that object inside the function instead."
        ) from error


def _registered(needed: Iterable[StepData]) -> dict[str, str | bytes]:
    names = {step.name for step in all_steps(needed)}
    shipped: dict[str, str | bytes] = {}
    for name in registry.names():
        entry = registry.lookup(name)
        if isinstance(entry, Definition) and _is_importable(entry.target):
            shipped[name] = entry.target.__module__
            continue
        try:
            shipped[name] = dumps(entry)
        except TypeError as error:
            if name in names:
                error.add_note(f"That is the pass {name!r}.")
                raise
    return shipped


def _is_importable(target: Any) -> bool:
    spec = getattr(sys.modules.get(target.__module__), "__spec__", None)
    return spec is not None and target.__module__ != "__main__" and "<" not in target.__qualname__


class Sandbox:
    """A process that holds a copy of `op`, and runs `task` on it. Use it in a `with` block.

    Args:
        steps: What will be run. A registered pass among them that cannot be sent is an error.
        quiet: Whether to drop what the jobs print.
    """

    def __init__(
        self, op: IR, task: Task, steps: Iterable[StepData], isolation: Isolation, *, quiet: bool
    ) -> None:
        host = host_of(op)
        operation = host.operation(op)
        self._op, self._scratch = op, scratch.new_name()
        self._job: int | None = None
        start = Start(
            host.package,
            [name for name in list(sys.modules) if name.startswith(f"{host.package}.")],
            Packed.of(op),
            self._scratch,
            operation.context.allow_unregistered_dialects,
            host.backend.is_threaded(operation.context),
            quiet,
            dumps((isolation.make_context, isolation.setup)),
            _registered(steps),
            dumps(task),
        )
        self.left_behind = set(registry.names()) - set(start.registered)
        """The registered names that could not be sent."""
        self._timeout = isolation.timeout
        self._connection, theirs = Pipe()
        # If a standard stream is closed, the pipe may have its number.
        with theirs, Connection(fcntl.fcntl(theirs, fcntl.F_DUPFD_CLOEXEC, 3)) as far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, str(far_end.fileno()), *map(os.fspath, sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=None if sys.__stdout__ else subprocess.DEVNULL,
                stderr=None if sys.__stderr__ else subprocess.DEVNULL,
                pass_fds=[far_end.fileno()],
                process_group=0,  # Ctrl-C is the caller's to handle.
            )
        try:
            self._send(start)
            self._receive()
        except BaseException:
            self.close()
            raise

    def run(
        self, argument: object, emit: Emit, op: Any = None, timeout: float | None = None
    ) -> Any:
        """Returns what the task returns, raises what it raises, and passes on what it emits.

        A job that dies, or emits nothing until the time-out, returns a `Death`. `op` and `timeout`
        replace the sandbox's own for this job.
        """
        other = None if op is None or op is self._op else Packed.of(op)
        self._send((argument, other, timeout or self._timeout))
        _, self._job = self._receive()
        while (message := self._receive())[0] == "emit":
            emit(message[1])
        self._job = None
        return message[1]

    def close(self) -> None:
        """Ends the process and its job, and removes their temporary files."""
        self._connection.close()  # The worker notices, and kills the job.
        try:
            self._process.wait(2)
        except subprocess.TimeoutExpired:
            self._process.kill()
        if self._process.wait() and self._job is not None:
            kill_group(self._job)
        scratch.remove_all(self._scratch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _send(self, message: object) -> None:
        try:
            self._connection.send(message)
        except OSError:
            raise self._lost() from None

    def _receive(self) -> tuple[str, Any]:
        try:
            data = self._connection.recv_bytes()
        except (EOFError, OSError):
            raise self._lost() from None
        kind, value = pickle.loads(data)
        if kind == "raise":
            self._job = None
            raise value
        return kind, value

    def _lost(self) -> RuntimeError:
        return RuntimeError(
            f"the isolated process {Death(self._process.wait())} outside any pass; "
            "its standard error may say why"
        )
