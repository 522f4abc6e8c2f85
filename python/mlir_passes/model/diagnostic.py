"""A diagnostic that outlives the run that emitted it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

_FILE_LOCATION = re.compile(r'"((?:[^"\\]|\\.)*)"(?::(\d+)(?::(\d+))?)?')
_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|.)")


def file_position(location: Any) -> tuple[str, int, int] | None:
    """The first file, line and column in a location, which may be named, fused or a call site."""

    def unescape(match: re.Match[bytes]) -> bytes:
        return bytes.fromhex(match[1].decode()) if len(match[1]) == 2 else match[1]

    for match in _FILE_LOCATION.finditer(str(location)):
        if match[2]:
            name = _ESCAPE.sub(unescape, match[1].encode()).decode(errors="replace")
            return name, int(match[2]), int(match[3] or 0)
    return None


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
        if position := file_position(self.location):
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
