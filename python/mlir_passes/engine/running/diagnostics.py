"""Telling the user about a failure, and about diagnostics."""

from __future__ import annotations

import codecs
import itertools
import os
import sys
from collections.abc import Callable, Collection, Sequence

from ...display.source import excerpt
from ...host import Host
from ...host.failures import failure_class
from ...model.diagnostic import Diagnostic, file_positions
from ...model.errors import PassFailure

_LONGEST_SOURCE_LINE = 240
_MOST_SOURCE_LINES = 20


def _source_line(diagnostic: Diagnostic) -> list[str]:
    """The line that a diagnostic points at, over a caret, if its file can be read."""
    position = next(file_positions(diagnostic.location), None)
    if position is None or position[1] < 1 or not os.path.isfile(position[0]):
        return []
    path, number, column = position
    try:
        with open(path, "rb") as file:
            line = next(itertools.islice(file, number - 1, None), b"")
    except OSError:
        return []
    line = line.removeprefix(codecs.BOM_UTF8).rstrip()
    return excerpt(line, column or 1, _LONGEST_SOURCE_LINE).splitlines() if line else []


def render(diagnostics: Sequence[Diagnostic]) -> str:
    """Diagnostics as a compiler prints them. The first few get their source lines."""
    lines = []
    for position, diagnostic in enumerate(diagnostics):
        lines.append(diagnostic._headline())
        if position < _MOST_SOURCE_LINES:
            lines += _source_line(diagnostic)
        lines += map(str, diagnostic.notes)
    return "\n".join(lines)


def deliver(
    diagnostics: Sequence[Diagnostic], handler: Callable[[Diagnostic], object] | None
) -> None:
    """Hands diagnostics to the user's handler, or else prints them."""
    if handler is not None:
        for diagnostic in diagnostics:
            handler(diagnostic)
    elif diagnostics and sys.stderr is not None:
        print(render(diagnostics), file=sys.stderr)


def pass_failure(
    host: Host,
    pass_name: str | None,
    what: str,
    diagnostics: Sequence[Diagnostic],
    subjects: Collection[int],
) -> PassFailure:
    """The exception for a failed run."""
    failure = failure_class(host)(f"{PassFailure.message}: {what}\n{render(diagnostics)}".rstrip())
    failure.pass_name = pass_name
    failure.diagnostics = list(diagnostics)
    failure._subjects = subjects
    return failure
