"""What the engine needs from a host, whichever way the host is driven."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

from ... import _native
from ...model.diagnostic import Diagnostic
from ...model.ir import Context, Operation
from ..bindings import Bindings
from ..internals import scratch
from .context_lock import lock_of
from .lost_threads import would_hang

if TYPE_CHECKING:
    from ..internals.pass_dumps import FailedPass


Callback = Callable[[int, Any], bool]
"""Runs the Python pass in a slot on an operation, and returns whether it succeeded."""

any_variable_set = _native.any_variable_set
Visitor = _native.Visitor


class ErrorCounter(Protocol):
    """Counts a capture's errors."""

    @property
    def error_count(self) -> int:
        """How many there have been."""


class Capture(Protocol):
    """Consumes a context's diagnostics from its creation on, so that no other handler sees them."""

    @property
    def counter(self) -> ErrorCounter:
        """Apart, so that a pass can read it after each operation without a Python call."""

    def outrank(self) -> None:
        """Gets ahead of the handlers that were attached since."""

    def take(self) -> list[Diagnostic]:
        """Removes and returns what has come so far."""

    def close(self) -> list[Diagnostic]:
        """Stops, and returns the rest."""


class NativeManager(ABC):
    """A host's own `PassManager`. Between runs it refers to nothing of the user's."""

    def __init__(self, host: Bindings, context: Context, anchor: str) -> None:
        self.host = host
        self.context: Any = context
        self.manager = host.passmanager.PassManager(anchor, context)
        self._record: str | None = None

    def close(self) -> None:
        """Destroys the host's manager while the context, which it does not own, is alive."""
        self.manager = None

    def __del__(self) -> None:
        self.close()

    def skip_verifier(self) -> None:
        """Keeps the IR from being verified after each pass."""
        self.manager.enable_verifier(False)

    def record_failures(self, folder: str) -> None:
        """Has the host note which pass fails, under `folder`. That costs a success nothing."""
        # MLIR makes the directory only when it has a failure to write.
        self._record = f"{folder}/{scratch.new_name()}"
        self._print_failures_to(self._record)

    def take_failures(self) -> list[FailedPass]:
        """The passes that failed in the last run. Removes the record."""
        from ..internals.pass_dumps import read_failure_record

        return read_failure_record(self._record) if self._record else []

    def add_idle_pass(self) -> None:
        """Adds a pass that changes nothing, to see whether MLIR will schedule it."""
        self.add_python(0, "probe", "probe", "")

    @abstractmethod
    def _print_failures_to(self, directory: str) -> None: ...

    @abstractmethod
    def add_python(self, slot: int, name: str, argument: str, description: str) -> None:
        """Adds a top-level pass that calls the run's callback."""

    @abstractmethod
    def run(self, op: Operation, callback: Callback) -> bool:
        """Runs inside a `Capture`, and returns whether that succeeded."""


class Backend(ABC):
    """One way to drive a host."""

    fuses: bool
    """Whether several steps share one native run, even if no report needs them to."""
    has_inner_passes = True
    """Whether a Python pass can be one of a manager's passes. If not, it must be the only one."""

    def __init__(self, host: Bindings) -> None:
        self.host = host
        self._isolated: dict[str, bool] = {}

    def exclusive(self, context: Context) -> AbstractContextManager[object]:
        """The lock that a native run holds."""
        self.check_threads(context)
        return lock_of(context)

    def check_threads(self, context: Context) -> None:
        """Refuses a context on which MLIR would hang."""
        if would_hang(self.host, context, self.is_threaded):
            raise RuntimeError(
                "this context's threads were left behind by a fork, so a run would hang; start the "
                "child with the 'spawn' method, or give it a new context with multithreading off"
            )

    def errors_of(self, manager: NativeManager, op: Operation) -> list[Diagnostic]:
        """Runs a probe, and returns the errors that it emits."""
        capture = self.capture(op.context)
        try:
            manager.run(op, lambda slot, target: True)
        finally:
            diagnostics = capture.close()
        return [diagnostic for diagnostic in diagnostics if diagnostic._kind == "error"]

    def hollow(self, context: Context, name: str, label: str, ip: Any = False) -> Any:
        """An operation with no contents, and with more regions than any verifier accepts."""
        ir = self.host.ir
        location = ir.Location.name(label, context=context)
        return ir.Operation.create(name, regions=7, loc=location, ip=ip).operation

    def is_isolated(self, context: Context, name: str) -> bool:
        """Whether a pass may run on this operation. Safe inside a run."""
        if not context.is_registered_operation(name):
            return False
        if name not in self._isolated:
            manager = self.manager(context, "any")
            manager.skip_verifier()
            manager.add_idle_pass()
            with self.exclusive(context):
                errors = self.errors_of(manager, self.hollow(context, name, "op"))
            self._isolated[name] = not errors
        return self._isolated[name]

    @abstractmethod
    def manager(self, context: Context, anchor: str) -> NativeManager:
        """A new, empty pass manager."""

    @abstractmethod
    def capture(self, context: Context, *, this_thread_only: bool = False) -> Capture:
        """Starts to consume the context's diagnostics."""

    @abstractmethod
    def visit(self, op: Operation, nesting: Sequence[str], visit: Callable[[Any], None]) -> bool:
        """Calls `visit` on what a nested pass would run on, in IR order.

        Stops and returns `False` if a visit takes its own operation out of the IR.
        """

    def selects(self, op: Operation, nesting: Sequence[str]) -> bool:
        """Whether `visit` would find anything. The nesting has no `any`."""
        children = (c.operation for r in op.regions for b in r.blocks for c in b.operations)
        return not nesting or any(
            child.name == nesting[0] and self.selects(child, nesting[1:]) for child in children
        )

    def call_on_helper(self, function: Callable[[], None]) -> None:
        """Calls the body of a daemon thread that will enter locations."""
        function()

    def thread_count(self, context: Context) -> int:
        """How many threads the context allows."""
        if not self.is_threaded(context):
            return 1
        return int(getattr(context, "get_num_threads", os.cpu_count)() or 1)

    @abstractmethod
    def is_threaded(self, context: Context) -> bool:
        """Whether multithreading is on."""

    @abstractmethod
    def find(self, op: Operation, patterns: Sequence[str]) -> list[Any]:
        """The operations under `op` that match a name, or a prefix and `*`, in pre-order."""

    @abstractmethod
    def op_counts(self, op: Operation) -> dict[str, int]:
        """The number of operations of each name under `op`."""

    @abstractmethod
    def fingerprint(self, op: Operation) -> int:
        """A hash of the bytecode."""


def is_valid(op: Operation) -> bool:
    """Whether a handle still refers to an operation, as far as the host knows."""
    try:
        op.name  # noqa: B018
    except RuntimeError:
        return False
    return True
