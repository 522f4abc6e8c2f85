"""Running work on a copy of the IR in another process, where it may crash or hang."""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from ..dialects.travelling import install_definitions, load_registered, pack_definitions
from ..host import host_named, host_of
from ..host.discovery import load_defined_dialects
from ..host.internals.forking import die_quickly
from ..host.known import new_context
from ..host.opt_tool.setups import set_up_by_plugins
from ..host.worker.client import Worker
from ..host.worker.jobs import Death, Emit, dumps
from ..model.ir import IR
from ..model.registered import registry
from ..model.registered.definition import Definition
from ..model.steps.data import StepData, all_steps
from .packed import Packed

__all__ = ["Death", "Emit", "Isolation", "Run", "Sandbox", "Setup", "Task", "dumps"]

Setup = Callable[[Any], object]
Task = Callable[[Any, Any, Emit], Any]
"""Called as `task(op, argument, emit)` for each job. It may change `op`."""
Run = Callable[[Any, Emit, Any, float | None], Any]
"""Has a task done, given its argument, its `emit`, the IR to copy for it, and a time-out."""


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
class _Start:
    """What the worker needs to rebuild the caller's IR."""

    package: str
    ir: Packed
    allow_unregistered: bool
    threaded: bool
    quiet: bool
    definitions: bytes
    """The dialects and meanings that were defined in Python."""
    isolation: bytes
    registered: dict[str, str | bytes]
    """For each name registered from Python, the module that does so, or else its pickle."""
    task: bytes

    def __call__(self) -> Callable[[Any, Emit], Any]:
        install_definitions(pickle.loads(self.definitions))
        host, isolation = host_named(self.package), pickle.loads(self.isolation)
        make_context = isolation.make_context
        context = make_context() if make_context else new_context(host)
        context.enable_multithreading(False)
        context.allow_unregistered_dialects = self.allow_unregistered
        load_defined_dialects(context)
        if isolation.setup is not None:
            with context, host.ir.Location.unknown():
                isolation.setup(context)
        elif make_context is None:
            set_up_by_plugins(context)
        load_registered(context)
        for name, source in self.registered.items():
            if registry.lookup(name) is not None:
                continue
            if isinstance(source, bytes):
                registry.register(name, pickle.loads(source))
            else:
                with contextlib.suppress(ImportError):  # A run that needs the pass will say so.
                    importlib.import_module(source)
        return partial(self._work, self.ir.unpack_anyhow(host, context), pickle.loads(self.task))

    def _work(self, op: Any, task: Task, job: tuple[Any, Packed | None, bool], emit: Emit) -> Any:
        argument, other, is_timed = job
        if self.quiet or is_timed:
            die_quickly()
        if self.quiet:
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        if other is not None:
            op = other.unpack_anyhow(host_of(op), op.context)
        op.context.enable_multithreading(self.threaded)
        with op.context:
            return task(op, argument, emit)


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
        imports: Modules of the library or its dependencies, which each job would else import.
    """

    def __init__(
        self,
        op: IR,
        task: Task,
        steps: Iterable[StepData],
        isolation: Isolation,
        *,
        quiet: bool,
        imports: Iterable[str] = (),
    ) -> None:
        host = host_of(op)
        context = host.operation(op).context
        start = _Start(
            host.package,
            Packed.of(op),
            context.allow_unregistered_dialects,
            host.backend.is_threaded(context),
            quiet,
            dumps(pack_definitions(host.package, op)),
            dumps(isolation),
            _registered(steps),
            dumps(task),
        )
        self.left_behind = set(registry.names()) - set(start.registered)
        """The registered names that could not be sent."""
        self._op, self._timeout = op, isolation.timeout
        self._worker = Worker(host.package, start, imports)

    def run(
        self, argument: object, emit: Emit, op: Any = None, timeout: float | None = None
    ) -> Any:
        """Returns what the task returns, raises what it raises, and passes on what it emits.

        A job that dies, or emits nothing until the time-out, returns a `Death`. `op` and `timeout`
        replace the sandbox's own for this job.
        """
        other = None if op is None or op is self._op else Packed.of(op)
        timeout = timeout or self._timeout
        return self._worker.run((argument, other, timeout is not None), emit, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._worker.close()
