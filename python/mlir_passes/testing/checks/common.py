"""What two outputs have in common, for RUN lines that differ but must share their CHECK lines."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from .scanning import Line, Name


def common_lines(first: list[Line], second: list[Line]) -> list[Line]:
    """The lines of `first` that `second` has too, and a gap wherever either has others."""
    lines: list[Line] = []
    counterparts: dict[Name, Name] = {}
    start = other_start = 0
    for row, other_row in _pairs(first, second):
        line = first[row]
        between = _between(first[start:row], second[other_start:other_row], line.chunk)
        found = _counterparts(line, second[other_row], counterparts)
        # FileCheck takes the first match, so a line that could match in the gap joins the gap.
        if found is None or any(each.is_gap and _occurs(line, each.text) for each in between):
            continue
        counterparts.update(found)
        lines += [*between, line]
        start, other_start = row + 1, other_row + 1
    return lines + _between(first[start:], second[other_start:], first[-1].chunk)


def _pairs(first: list[Line], second: list[Line]) -> list[tuple[int, int]]:
    """The rows that are the same in both, but for the spelling of names."""
    matcher = SequenceMatcher(None, [*map(_shape, first)], [*map(_shape, second)], autojunk=False)
    return [
        (match.a + step, match.b + step)
        for match in matcher.get_matching_blocks()
        for step in range(match.size)
        if not first[match.a + step].is_frame
    ]


def _shape(line: Line) -> tuple[bool, str]:
    pieces = (each if isinstance(each, str) else each.spelling[0] for each in line.pieces)
    return line.is_frame, "".join(pieces).strip()


def _between(first: list[Line], second: list[Line], chunk: int) -> list[Line]:
    """What stands between two common lines: the frame, if both have only that, or else a gap."""
    is_frame = all(line.is_frame and not line.is_gap for line in (*first, *second))
    if is_frame and [line.text for line in first] == [line.text for line in second]:
        return first
    text = "\n".join(line.text for line in (*first, *second))
    return [Line(text, chunk, is_frame=True, is_gap=True)]


def _counterparts(line: Line, other: Line, known: dict[Name, Name]) -> dict[Name, Name] | None:
    """What each name of `line` is in `other`, unless the two lines use different values."""
    if len(line.pieces) != len(other.pieces):
        return None
    found: dict[Name, Name] = {}
    for name, other_name in zip(line.pieces, other.pieces, strict=True):
        if isinstance(name, str) or isinstance(other_name, str):
            continue
        if found.setdefault(name, known.get(name, other_name)) is not other_name:
            return None
    return found


def _occurs(line: Line, text: str) -> bool:
    parts = [each for each in line.pieces if isinstance(each, str)]
    parts[0] = parts[0].lstrip()
    parts[-1] = parts[-1].rstrip()
    return re.search(r"[%^#!]\S+".join(map(re.escape, parts)), text) is not None
