"""Learning from a host which pass failed, and raising that as the host's kind of error."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from ..model.diagnostic import Diagnostic
from ..model.errors import PassFailure

if TYPE_CHECKING:
    from .host import Host


class FailedPass(NamedTuple):
    """A pass that failed or left invalid IR."""

    argument: str
    name: str
    """A native pass's class, or the name that a Python pass was given."""
    operation: str
    """What it ran on, such as `func.func @main`."""


def read_failure_record(directory: str) -> list[FailedPass]:
    """Reads and removes the tree of files that IR printing wrote after failures."""
    failed = []
    for folder, _, names in os.walk(directory, topdown=False):
        for name in sorted(names):
            path = os.path.join(folder, name)
            with open(path, encoding="utf-8", errors="replace") as file:
                header, text = file.readline(), file.read(1 << 16)
            os.remove(path)
            op = re.search(r'^(?:%\S+ = )?"([^"]+)"\(', text, re.MULTILINE)
            symbol = re.search(r'\bsym_name = "((?:[^"\\]|\\.)*)"', text)
            # Only the header tells where the file's counters end, if the argument has digits first.
            exact = re.search(r"IR Dump After .* Failed \(([^\s{)]+)", header)
            argument = exact[1] if exact else re.sub(r"^(\d+_)+", "", name.removesuffix(".mlir"))
            title = re.search(r"IR Dump After (.*) Failed", header)
            operation = (op[1] if op else "") + (f" @{symbol[1]}" if symbol else "")
            failed.append(FailedPass(argument, title[1] if title else "", operation))
        os.rmdir(folder)
    return sorted(failed)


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
    from .discovery import host_named

    try:
        host = host_named(package)
    except ImportError:
        host = None
    failure = (host.failure_class if host else PassFailure)(text)
    failure.diagnostics = [_with_severity(diagnostic, host) for diagnostic in diagnostics]
    return failure
