"""`PassFailure` as a host's own kind of error, and its pickled form."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..model.diagnostic import Diagnostic
from ..model.errors import Error, PassFailure
from .discovery import host_named
from .host import Host


@functools.cache
def failure_class(host: Host) -> type[PassFailure]:
    """A `PassFailure` that is also this host's `ir.MLIRError`."""

    def reduce(self: PassFailure) -> tuple[Any, ...]:
        diagnostics = [_with_severity(d._detached(), None) for d in self.diagnostics]
        state = {key: value for key, value in vars(self).items() if key != "diagnostics"}
        return load_failure, (host.package, str(self), diagnostics), state

    members = {
        "__module__": "mlir_passes",
        "__doc__": PassFailure.__doc__,
        # The host's class has its own idea of these, and it differs between hosts.
        "__init__": Exception.__init__,
        "__str__": Exception.__str__,
        "__reduce__": reduce,
    }
    return type("PassFailure", (PassFailure, host.ir.MLIRError), members)


def _with_severity(diagnostic: Diagnostic, host: Host | None) -> Diagnostic:
    """Swaps the severity for that of `host`, or without one for its name."""
    name = diagnostic._kind.upper()
    severity = getattr(host.ir.DiagnosticSeverity, name) if host else name
    notes = tuple(_with_severity(note, host) for note in diagnostic.notes)
    return replace(diagnostic, severity=severity, notes=notes)


def load_failure(package: str, text: str, diagnostics: Sequence[Diagnostic]) -> PassFailure:
    """Rebuilds a pickled failure, also where its host is not installed. Pickles name this."""
    try:
        host = host_named(package)
    except ImportError:
        host = None
    failure = (failure_class(host) if host else PassFailure)(text)
    failure.diagnostics = [_with_severity(diagnostic, host) for diagnostic in diagnostics]
    return failure


def invalid_ir(host: Host, message: str, text: str, diagnostics: Sequence[Diagnostic]) -> Error:
    """The error for IR that cannot be parsed or verified. It is also the host's `ir.MLIRError`."""
    error = _invalid_class(host)(f"{message}:\n{text}")
    errors = [each for each in diagnostics if each._kind == "error"]
    vars(error).update(message=message, error_diagnostics=errors)
    return error


@functools.cache
def _invalid_class(host: Host) -> type[Error]:
    members = {
        "__module__": host.ir.__name__,
        "__init__": Exception.__init__,
        "__str__": Exception.__str__,
        "__reduce__": lambda self: (Error, self.args),
        "message": "",
        "error_diagnostics": (),
    }
    return type("MLIRError", (Error, host.ir.MLIRError), members)
