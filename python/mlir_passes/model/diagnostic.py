"""A diagnostic that outlives the run that emitted it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

# The bindings have no common way to take a location apart, but they all print it alike.
_LOCATION_PART = re.compile(r'"((?:[^"\\]|\\.)*+)"(?::(\d+)(?::(\d+))?)?| (at) ')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)", re.DOTALL)
_SIMPLE_ESCAPES = {b"n": b"\n", b"t": b"\t"}


def unescape(text: bytes) -> bytes:
    """The value of the inside of an MLIR string literal."""
    return _ESCAPE.sub(
        lambda m: bytes([int(m[1], 16)]) if m[1][1:] else _SIMPLE_ESCAPES.get(m[1], m[1]), text
    )


def file_positions(location: Any) -> Iterator[tuple[str, int, int]]:
    """The first file, line and column in a location, and then the first of each of its callers."""
    wanted = True
    for part in _LOCATION_PART.finditer(str(location)):
        if part[4]:
            wanted = True
        elif part[2] and wanted:
            yield os.fsdecode(unescape(part[1].encode())), int(part[2]), int(part[3] or 0)
            wanted = False


@dataclass(frozen=True)
class Diagnostic:
    """What a pass or the verifier said. It has the attributes of the host's `DiagnosticInfo`.

    `str()` gives `file:line:column: severity: message`, and a line for each note.
    """

    severity: Any
    """The host's `ir.DiagnosticSeverity`."""
    location: Any
    """The host's `ir.Location`. In an unpickled `PassFailure`, its text."""
    message: str
    notes: Sequence[Diagnostic] = ()

    @property
    def _kind(self) -> str:
        """`error`, `warning`, `note` or `remark`."""
        return str(getattr(self.severity, "name", self.severity)).lower()

    def _headline(self) -> str:
        if position := next(file_positions(self.location), None):
            where = "{}:{}:{}: ".format(*position)
        else:
            where = "" if str(self.location) == "loc(unknown)" else f"{self.location}: "
        return f"{where}{self._kind}: {self.message}"

    def _detached(self) -> Diagnostic:
        """A copy that does not refer to the context."""
        notes = tuple(note._detached() for note in self.notes)
        return replace(self, location=str(self.location), notes=notes)

    def __str__(self) -> str:
        return "\n".join([self._headline(), *map(str, self.notes)])


def copy_of(diagnostic: Any) -> Diagnostic:
    """Of a host's `Diagnostic` or `DiagnosticInfo`."""
    notes = tuple(map(copy_of, diagnostic.notes))
    try:
        message = diagnostic.message
    except UnicodeDecodeError as error:  # The message quotes bytes of the input.
        message = error.object.decode(errors="replace")
    return Diagnostic(diagnostic.severity, diagnostic.location, message, notes)
