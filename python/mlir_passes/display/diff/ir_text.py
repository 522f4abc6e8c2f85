"""What can be read from printed IR without parsing it.

Everything here rests on MLIR's printer, which puts one operation on a line and indents regions.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from ...model.diagnostic import unescape

STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'

_MAX_LINE = 4000
_SYMBOL = re.compile(
    rf" *(?:[\w.$]+(?: [\w<>()]+)*? @({STRING}|[\w.$-]+)|\".*\bsym_name = ({STRING}))"
)
_ALIAS_DEFINITION = re.compile(r"([#!][\w$-]+) = (.*)")
_ALIAS_USE = re.compile(rf"{STRING}|[#!][\w$.-]+")
_OPERATION = re.compile(r' *(?:%[^=]*= )?"?([A-Za-z_][\w.$]*)')


class Section(NamedTuple):
    """The lines `start` to `stop` of a function, or of another symbol that has a body."""

    name: str
    start: int
    stop: int


def indent_of(line: str) -> int:
    """The number of spaces that `line` starts with."""
    return len(line) - len(line.lstrip(" "))


def split_lines(text: str) -> list[str]:
    """The lines of `text`. An enormous one is cut, and gets a checksum so that a change shows."""
    return [
        line
        if len(line) <= _MAX_LINE
        else f"{line[:400]} …{len(line) - 600} characters, "
        f"crc {zlib.crc32(line[400:-200].encode()):08x}… {line[-200:]}"
        for line in text.rstrip("\n").split("\n")
    ]


def operation_of(line: str) -> str | None:
    """The name of the operation that begins on `line`, as it is spelled there."""
    match = _OPERATION.match(line)
    return match[1] if match else None


def symbol_of(line: str) -> str | None:
    """The name of the symbol that the operation on `line` defines."""
    match = _SYMBOL.match(line)
    if match is None:
        return None
    name = match[1] or match[2]
    if not name.startswith('"'):
        return name
    return unescape(name[1:-1].encode()).decode(errors="replace")


def end_of(lines: Sequence[str], start: int) -> int:
    """The index of the line after the operation that begins at `start`."""
    margin = " " * indent_of(lines[start])
    inside = (margin + " ", margin + "^", margin + "}")
    stop = start + 1
    while stop < len(lines) and (not lines[stop] or lines[stop].startswith(inside)):
        stop += 1
    return stop


def sections(lines: Sequence[str]) -> list[Section]:
    """The symbols with a body, in order. Inner ones are named `outer::inner`."""
    found: list[Section] = []
    enclosing: list[Section] = []
    for start, line in enumerate(lines):
        if not line.endswith("{") or (name := symbol_of(line)) is None:
            continue
        while enclosing and enclosing[-1].stop <= start:
            enclosing.pop()
        if enclosing:
            name = f"{enclosing[-1].name}::{name}"
        found.append(Section(name, start, end_of(lines, start)))
        if start:  # The root's name would prefix every other.
            enclosing.append(found[-1])
    return found


def without_aliases(text: str) -> str:
    """`text` as printed in local scope: aliases written out, and no resource section."""
    aliases: dict[str, str] = {}

    def expand(line: str) -> str:
        return _ALIAS_USE.sub(lambda m: aliases.get(m[0], m[0]), line) if aliases else line

    body = []
    for line in text.partition("\n{-#\n")[0].strip("\n").split("\n"):
        if definition := _ALIAS_DEFINITION.match(line):
            aliases[definition[1]] = expand(definition[2])
        else:
            body.append(expand(line))
    return "\n".join(body)
