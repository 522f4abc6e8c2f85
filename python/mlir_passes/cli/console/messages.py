"""Diagnostics as plain data, and their ``file:line:col: error: ...`` form on standard error."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...display.source import excerpt
from ...ir.syntax.parser import Parser
from ...model.diagnostic import copy_of, file_positions
from .errors import CommandError
from .source import Source, read_source

_CALLERS_SHOWN = 10
_WIDEST_LINE = 2000


class Position(NamedTuple):
    """A position in a file. Zero stands for an unknown line or column."""

    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Message:
    """A diagnostic that outlives its context."""

    severity: str
    text: str
    place: Position | None = None
    notes: tuple[Message, ...] = ()
    callers: tuple[Position, ...] = ()
    label: str = ""
    """The printed location, when it names no file and is not unknown."""


def message_from(diagnostic: Any, parser: Parser) -> Message:
    """Copies a host's diagnostic or one of ours, with its true places in what `parser` read."""
    diagnostic = copy_of(diagnostic)
    location = str(diagnostic.location)
    places = [Position(*parser.true_place(*position)) for position in file_positions(location)]
    return Message(
        diagnostic.severity.name.lower(),
        diagnostic.message,
        places[0] if places else None,
        tuple(message_from(note, parser) for note in diagnostic.notes),
        tuple(places[1 : 1 + _CALLERS_SHOWN]),
        "" if places or location == "loc(unknown)" else location,
    )


class Printer:
    """Writes messages to standard error, each with its source line and a caret."""

    def __init__(self, *sources: Source) -> None:
        self._sources: dict[str, Source | None] = {source.name: source for source in sources}

    def source(self, name: str) -> Source | None:
        """The file that a location names, if it can be read."""
        if name not in self._sources:
            try:
                readable = name != "-" and os.path.isfile(name)
                self._sources[name] = read_source(name) if readable else None
            except CommandError:
                self._sources[name] = None
        return self._sources[name]

    def __call__(self, message: Message) -> None:
        """Writes `message`, its callers and its notes."""
        self._write(message, show_line=True)
        for caller in message.callers:
            self._write(Message("note", "called from", caller), show_line=True)
        previous = message
        for note in message.notes:
            self._write(note, show_line=note.place != previous.place)
            previous = note

    def _write(self, message: Message, *, show_line: bool) -> None:
        place = message.place
        head = "{}:{}:{}".format(*place) if place else "<unknown>:0"
        label = f"{message.label}: " if message.label else ""
        shown = self._excerpt(place) if place and show_line else ""
        sys.stderr.write(f"{head}: {message.severity}: {label}{message.text}\n{shown}")
        sys.stderr.flush()

    def _excerpt(self, place: Position) -> str:
        source = self.source(place.file)
        if source is None or not 0 < place.line <= len(source.lines):
            return ""
        return excerpt(source.lines[place.line - 1], place.column, _WIDEST_LINE).expandtabs()
