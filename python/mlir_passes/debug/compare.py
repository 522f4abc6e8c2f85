"""Comparing two printed forms of the IR, whatever their values and blocks are called.

Lines are paired with the names left out. The paired definitions then say which old value became
which new one, so a line that now uses *another* value still counts as changed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from . import ir_text
from .align import Pair, align

_NAME = re.compile(r"([%^][\w$.-]+)")
_NAME_OR_STRING = re.compile(rf"({ir_text.STRING}|[%^][\w$.-]+)")


class Run(NamedTuple):
    """Neighbouring lines with one fate. A `rewired` line differs only in the values it uses."""

    kind: Literal["same", "changed", "rewired"]
    old: int
    old_stop: int
    new: int
    new_stop: int
    operands: tuple[int, ...] = ()
    """For a rewired line, the positions among its names of those that changed."""


class _Line(NamedTuple):
    shape: str  # The text without names or indentation.
    values: tuple[int, ...]  # For each name, a number that no other value in the text has.
    defined: tuple[int, ...]  # The positions in `values` of the definitions.
    near: int  # A hash of the shape, and of the shapes that define the operands.
    deep: int  # A hash of the whole computation that leads to this line.


class Listing:
    """Printed IR, with what a comparison needs to know about it worked out once."""

    def __init__(self, text: str) -> None:
        self.lines = ir_text.split_lines(text)

    @cached_property
    def sections(self) -> list[ir_text.Section]:
        """The functions and other symbols with a body."""
        return ir_text.sections(self.lines)


def compare(old: Listing, new: Listing) -> list[Run]:
    """Runs that cover both listings from top to bottom."""
    runs: list[Run] = []
    i = j = 0
    for a, b in _same_sections(old, new):
        runs += _compare_lines(old.lines[i : a.start], new.lines[j : b.start], i, j)
        runs.append(Run("same", a.start, a.stop, b.start, b.stop))
        i, j = a.stop, b.stop
    runs += _compare_lines(old.lines[i:], new.lines[j:], i, j)
    merged: list[Run] = []
    for run in runs:
        if merged and merged[-1].kind == run.kind == "same":
            merged[-1] = merged[-1]._replace(old_stop=run.old_stop, new_stop=run.new_stop)
        else:
            merged.append(run)
    return merged


def _same_sections(old: Listing, new: Listing) -> Iterator[tuple[ir_text.Section, ir_text.Section]]:
    """Functions whose text is untouched: most of them, after most passes."""
    covered = 0
    for i, j in align([([s.name for s in old.sections], [s.name for s in new.sections])]):
        a, b = old.sections[i], new.sections[j]
        if a.start >= covered and old.lines[a.start : a.stop] == new.lines[b.start : b.stop]:
            covered = a.stop
            yield a, b


def _compare_lines(old_text: list[str], new_text: list[str], i0: int, j0: int) -> Iterator[Run]:
    old, new = _analyse(old_text), _analyse(new_text)
    pairs = align(
        [
            ([line.deep for line in old], [line.deep for line in new]),
            ([line.near for line in old], [line.near for line in new]),
            ([line.shape for line in old], [line.shape for line in new]),
        ]
    )
    rewired = _rewired(old, new, pairs)
    i = j = same = 0  # The `same` lines before i and j have yet to be reported.
    for a, b in [*pairs, (len(old), len(new))]:
        gap = i < a or j < b
        if same and (gap or a in rewired or a == len(old)):
            yield Run("same", i0 + i - same, i0 + i, j0 + j - same, j0 + j)
            same = 0
        if gap:
            yield Run("changed", i0 + i, i0 + a, j0 + j, j0 + b)
        if a in rewired:
            yield Run("rewired", i0 + a, i0 + a + 1, j0 + b, j0 + b + 1, rewired[a])
        else:
            same += 1
        i, j = a + 1, b + 1


def _rewired(old: list[_Line], new: list[_Line], pairs: list[Pair]) -> dict[int, tuple[int, ...]]:
    """For paired lines that use other values than before, the positions of those values."""
    became: dict[int, int] = {}
    taken: set[int] = set()

    def corresponds(before: int, after: int) -> bool:
        if before not in became and after not in taken:
            became[before] = after
            taken.add(after)
        return became.get(before) == after

    for i, j in pairs:
        for position in old[i].defined:
            if position in new[j].defined:
                corresponds(old[i].values[position], new[j].values[position])
    rewired = {}
    for i, j in pairs:
        uses = enumerate(zip(old[i].values, new[j].values, strict=True))
        if wrong := [k for k, (a, b) in uses if became.get(a) != b and not corresponds(a, b)]:
            rewired[i] = tuple(wrong)
    return rewired


def _split(line: str) -> list[str]:
    """Text and names in turn. What looks like a name inside a string is text."""
    if '"' not in line:
        return _NAME.split(line)
    parts = [""]
    for index, piece in enumerate(_NAME_OR_STRING.split(line)):
        if index % 2 and piece[0] != '"':
            parts += [piece, ""]
        else:
            parts[-1] += piece
    return parts


def _analyse(lines: Sequence[str]) -> list[_Line]:
    result = []
    visible: dict[str, int] = {}
    scopes: list[tuple[int, list[str]]] = [(-1, [])]  # An opening line's indent, and its names.
    near: list[int] = []  # By value.
    deep: list[int] = []
    for line in lines:
        text = line.lstrip(" ")
        indent = len(line) - len(text)
        while text.startswith("}") and scopes[-1][0] >= indent:
            for name in scopes.pop()[1]:
                del visible[name]
        parts = _split(text)
        shape, names = "\0".join(parts[::2]), parts[1::2]
        # Results and a block's own name are definitions even if a use came first.
        results = text.partition(" = ")[0].count("%") if text[:1] == "%" else int(text[:1] == "^")
        outer = scopes[-1][1]
        if text.endswith("{"):
            scopes.append((indent, []))
        values, defined, operands = [], [], []
        for position, name in enumerate(names):
            value = visible.get(name)
            if value is None:
                value = visible[name] = len(near)
                near.append(0)
                deep.append(0)
                (outer if position < results else scopes[-1][1]).append(name)
                if position < results or name[0] == "%":
                    defined.append(position)
            elif position < results:
                defined.append(position)
            else:
                operands.append(value)
            values.append(value)
        near_key = hash((shape, *[near[value] for value in operands]))
        deep_key = hash((shape, *[deep[value] for value in operands]))
        for position in defined:
            near[values[position]] = hash((shape, position))
            deep[values[position]] = hash((deep_key, position))
        result.append(_Line(shape, tuple(values), tuple(defined), near_key, deep_key))
    return result
