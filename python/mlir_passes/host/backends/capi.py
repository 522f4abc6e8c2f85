"""Driving a host through its C API."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ... import _native
from ...model.diagnostic import Diagnostic
from ...model.ir import Context, Operation
from ..bindings import Bindings
from .base import Backend, Callback, NativeManager
from .own_run import run_own


class _Capture:
    # Not a subclass: nanobind would call its `__init__` from C++ frames, through which the
    # interpreter may end a daemon thread.
    def __init__(self, backend: CApiBackend, context: Context, this_thread_only: bool) -> None:
        self._native = self.counter = _native.Capture(backend.api, context, this_thread_only)
        self._severities = backend.severities

    def _convert(self, records: list[Any]) -> list[Diagnostic]:
        return [
            Diagnostic(self._severities[severity], location, message, tuple(self._convert(notes)))
            for severity, location, message, notes in records
        ]

    def outrank(self) -> None:
        self._native.reattach()

    def take(self) -> list[Diagnostic]:
        records = self._native.take_records()
        return self._convert(records) if records else records

    def close(self) -> list[Diagnostic]:
        self._native.close()
        return self.take()


class _Manager(NativeManager):
    def __init__(self, backend: CApiBackend, context: Context, anchor: str) -> None:
        super().__init__(backend.host, context, anchor)
        self.native = _native.Manager(backend.api, self.manager)

    def close(self) -> None:
        vars(self).pop("native", None)
        super().close()

    def _print_failures_to(self, directory: str) -> None:
        self.native.record_failures(directory)

    def add_python(self, slot: int, name: str, argument: str, description: str) -> None:
        self.native.add_pass(slot, name, argument, description, ())

    def run(self, op: Operation, callback: Callback) -> bool:
        if self.host.may_call_python():
            # Those calls count on the GIL being as the host's own run has it.
            return run_own(self.host, op, callback, partial(self.native.run, op, by_host=True))
        return self.native.run(op, callback)


class CApiBackend(Backend):
    """Runs without the GIL, with Python passes inside the native run.

    Making one raises `LookupError` if the host hides its C API.
    """

    fuses = True

    def __init__(self, host: Bindings) -> None:
        super().__init__(host)
        self.api = _native.Api(host.extension_path, host.ir)
        severity = host.ir.DiagnosticSeverity
        self.severities = severity.ERROR, severity.WARNING, severity.NOTE, severity.REMARK

    def manager(self, context: Context, anchor: str) -> _Manager:
        return _Manager(self, context, anchor)

    def capture(self, context: Context, *, this_thread_only: bool = False) -> _Capture:
        return _Capture(self, context, this_thread_only)

    def visit(self, op: Operation, nesting: Sequence[str], visit: Callable[[Any], None]) -> bool:
        is_isolated = partial(self.is_isolated, op.context)
        return _native.visit_nested(self.api, op, nesting, is_isolated, visit)

    def selects(self, op: Operation, nesting: Sequence[str]) -> bool:
        return _native.selects(self.api, op, nesting)

    def call_on_helper(self, function: Callable[[], None]) -> None:
        # A thread that the exiting interpreter ended inside a `with location` would have the
        # host release that location without the GIL.
        _native.call_until_exit(function)

    def is_threaded(self, context: Context) -> bool:
        # No function tells: a pool may have one thread. But only with threading on does MLIR
        # copy nested passes. This run loads no dialect, so it may happen inside another.
        manager = self.manager(context, "any")
        manager.skip_verifier()
        manager.native.add_pass(0, "probe", "probe", "", ("any",))
        module = self.host.ir.Module.create(self.host.ir.Location.unknown(context))
        manager.native.run(module.operation, lambda slot, op: True)
        return manager.native.cloned

    def find(self, op: Operation, patterns: Sequence[str]) -> list[Any]:
        return _native.find(self.api, op, patterns)

    def op_counts(self, op: Operation) -> dict[str, int]:
        return _native.op_counts(self.api, op)

    def fingerprint(self, op: Operation) -> int:
        return _native.fingerprint(self.api, op)
