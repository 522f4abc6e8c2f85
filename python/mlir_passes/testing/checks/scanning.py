"""Finds the values, blocks, aliases and symbols in printed IR.

It reads text, because the IR comes from any tool, in dialects that no host here may know. It relies
on how MLIR prints: an operation starts a line, and a region opens at the end of one.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, field

from ..split import DEFAULT_MARKER

_STRING = r'"(?:[^"\\]|\\.)*+"'
_NAME = r"(?:[0-9]+|[A-Za-z_$.-][\w$.-]*+)"
_TOKEN = re.compile(rf"{_STRING}|(?P<name>%{_NAME}|(?<!\w)\^{_NAME}|[#!][A-Za-z_][\w$.]*+)", re.A)
_RESULTS = re.compile(
    rf'\s*+(?P<names>%{_NAME}(?::\d+)?(?:, %{_NAME}(?::\d+)?)*+) = "?(?P<op>[\w$.]*)', re.A
)
_BLOCK = re.compile(rf"\s*+\^{_NAME}[(:]", re.A)
_PREDECESSORS = re.compile(r"(?<=:) ++// (?:pred:|\d+ preds:|no predecessors).*")
_ALIAS = re.compile(r"[#!][A-Za-z_][\w$.]*+(?= = )", re.A)
_SYMBOL = re.compile(
    rf"\s*+(?P<op>[A-Za-z_][\w$.]*+)\s[^@%=/]*+@(?P<name>[\w$.-]++|{_STRING})(?P<call>\()?", re.A
)
_GENERIC_SYMBOL = re.compile(rf'\s*+"(?P<op>[\w$.]++)".*?\bsym_name = (?P<name>{_STRING})', re.A)
_USES_A_SYMBOL = re.compile(r"(?:call|launch_func|instance)$", re.IGNORECASE)
_PLAIN_MODULE = "module {"


@dataclass(eq=False)
class Name:
    """One value, block or alias. Two regions may each have their own of the same spelling."""

    spelling: str
    op_name: str = ""
    """The operation whose result it is."""


@dataclass(frozen=True)
class Symbol:
    """What a line such as ``func.func @f(`` defines."""

    name: str
    end: int
    """The column after the name and its parenthesis."""
    is_function: bool


@dataclass
class Line:
    """A line of output, cut into text and names."""

    text: str
    chunk: int
    """How many split markers come before it."""
    pieces: list[str | Name] = field(default_factory=list)
    label: Symbol | None = None
    """The function, or the named operation with a region, that starts here."""
    is_frame: bool = False
    """Whether it says nothing about the IR: a blank, a split marker or the implicit module."""
    is_gap: bool = False
    """Whether it is a frame that stands for lines in which several outputs differ."""
    has_predecessors: bool = False
    """Whether a comment that lists a block's predecessors has been cut from `text`."""


@dataclass
class _Region:
    parent: _Region | None = None
    is_in_function: bool = False
    is_frame: bool = False
    arguments: dict[str, Name] = field(default_factory=dict)
    definitions: dict[str, list[tuple[int, Name]]] = field(default_factory=dict)

    def define(self, name: Name, row: int) -> None:
        self.definitions.setdefault(name.spelling, []).append((row, name))

    def look_up(self, spelling: str, row: int) -> Name | None:
        """The latest definition up to `row`, or else the first: a use may come before it."""
        region: _Region | None = self
        while region is not None:
            if found := region.definitions.get(spelling):
                return found[max(bisect_right(found, row, key=lambda each: each[0]) - 1, 0)][1]
            if spelling in region.arguments:
                return region.arguments[spelling]
            region = region.parent
        return None


def symbol_of(text: str) -> Symbol | None:
    """The symbol that the line `text` seems to define."""
    match = _SYMBOL.match(text) or _GENERIC_SYMBOL.match(text)
    if match is None or _USES_A_SYMBOL.search(match["op"]):
        return None
    is_function = "func" in match["op"] or (match[0].endswith("(") and "global" not in match["op"])
    return Symbol(match["name"].strip('"'), match.end(), is_function)


def indentation(text: str) -> int:
    """The number of blanks that `text` starts with."""
    return len(text) - len(text.lstrip(" \t"))


def scan(output: str) -> list[Line]:
    """The lines of `output`, in which each name stands for what it refers to."""
    lines = []
    chunk = 0
    for text in output.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        cut = _PREDECESSORS.sub("", text) if _BLOCK.match(text) else text
        is_frame = text == DEFAULT_MARKER or not text.strip(" \t")
        lines.append(Line(cut, chunk, is_frame=is_frame, has_predecessors=cut != text))
        chunk += text == DEFAULT_MARKER
    _resolve_names(lines, _find_regions(lines))
    return lines


def _find_regions(lines: list[Line]) -> list[tuple[_Region, _Region | None]]:
    """For each line, the region that it is in and the one that it opens."""
    places: list[tuple[_Region, _Region | None]] = []
    region = top = _Region()
    for row, line in enumerate(lines):
        text = line.text.strip()
        if text.startswith(DEFAULT_MARKER):  # The header of an IR dump starts so too.
            region = top = _Region()
        elif text.startswith("}") and region.parent is not None:
            line.is_frame = region.is_frame and text == "}"
            region = region.parent

        if results := _RESULTS.match(text):
            for token in _TOKEN.finditer(results["names"]):
                region.define(Name(token[0], results["op"]), row)
        elif _BLOCK.match(text):
            for token in _TOKEN.finditer(text):
                if token[0][0] in "%^":
                    region.define(Name(token[0]), row)
        elif alias := _ALIAS.match(line.text):
            top.define(Name(alias[0]), row)

        opens = text.endswith("{")
        symbol = None if region.is_in_function else symbol_of(line.text)
        if symbol is not None and (opens or symbol.is_function):
            line.label = symbol
        if not opens:
            places.append((region, None))
            continue
        if line.text == _PLAIN_MODULE and row + 1 < len(lines):
            # An empty module is checked, and so is one that the next line's CHECK would match.
            following = lines[row + 1].text.strip()
            line.is_frame = following != "}" and following not in _PLAIN_MODULE
        is_in_function = region.is_in_function or (symbol is not None and symbol.is_function)
        inner = _Region(region, is_in_function, line.is_frame)
        places.append((region, inner))
        region = inner
    return places


def _resolve_names(lines: list[Line], places: list[tuple[_Region, _Region | None]]) -> None:
    # A value that nothing defines is an argument of the region that its operation is about to open.
    arguments: dict[str, Name] = {}
    op_indentation = 0
    for row, (line, (region, opened)) in enumerate(zip(lines, places, strict=True)):
        if not arguments or indentation(line.text) <= op_indentation:
            arguments, op_indentation = {}, indentation(line.text)
        end = 0
        for token in _TOKEN.finditer(line.text):
            if not (spelling := token["name"]):
                continue
            name = region.look_up(spelling, row)
            if name is None and spelling.startswith("%"):
                name = arguments.setdefault(spelling, Name(spelling))
            if name is not None:
                line.pieces += [line.text[end : token.start()], name]
                end = token.end()
        line.pieces.append(line.text[end:])
        if opened is not None:
            opened.arguments, arguments = arguments, {}
