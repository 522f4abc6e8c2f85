"""Where each line of each listing comes from, by its operations' source locations."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ...display.diff.compare import Run
from ...model.diagnostic import file_positions
from .op_lines import Placed

Lines = list[list[int]]
"""For each line, the numbers of its origins."""

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|->|[][()<>{},]| at ')


class Origins:
    """An origin is the location of an operation in the input, or one that a pass made up."""

    def __init__(self) -> None:
        self.names: list[str] = []
        """Each as short text, such as `model.mlir:3:8`."""
        self._numbers: dict[str, list[int]] = {}
        self._stacks: dict[tuple[str, ...], int] = {}
        """The input's call sites, by their frames."""
        self._uses = Counter[str]()

    def of(self, placed: Sequence[Placed], count: int, *, is_input: bool) -> Lines:
        """Those of a listing of `count` lines. An operation that is not printed is on none."""
        lines: Lines = [[] for _ in range(count)]
        for each in placed:
            if each.spelled is not None:
                location = str(each.op.location).removeprefix("loc(").removesuffix(")")
                lines[each.line] = self._in(location, is_input)
        return lines

    def _in(self, location: str, is_input: bool) -> list[int]:
        """Merging operations fuses their locations, and inlining makes a call site of two.

        A call site in the input is one origin: a front end gives all its operations one caller.
        """
        if location not in self._numbers:
            is_named = location.startswith('"') and location.endswith(")")
            if location.startswith("callsite("):
                found = list(self._in_frames(tuple(_frames(location)), is_input))
            elif location.startswith("fused") or (is_named and not is_input):
                found = [n for part in _parts(location) for n in self._in(part, is_input)]
            else:
                found = [] if location == "unknown" else [self._add(location)]
            self._numbers[location] = list(dict.fromkeys(found))
        return self._numbers[location]

    def _in_frames(self, frames: tuple[str, ...], is_input: bool) -> Iterator[int]:
        if is_input and frames not in self._stacks:
            self._stacks[frames] = self._add(frames[0])
        while frames:
            known = (n for n in range(len(frames), 1, -1) if frames[:n] in self._stacks)
            if count := next(known, 0):
                yield self._stacks[frames[:count]]
            else:
                yield from self._in(frames[0], is_input)
            frames = frames[count or 1 :]

    def _add(self, location: str) -> int:
        name = location.strip('"')[:80]
        if position := next(file_positions(location), None):
            name = "{}:{}:{}".format(os.path.basename(position[0]), *position[1:])
        self._uses[name] += 1
        self.names.append(name if self._uses[name] == 1 else f"{name}~{self._uses[name]}")
        return len(self.names) - 1


def _frames(location: str) -> Iterator[str]:
    """A call site's locations from the callee outward, however they are nested."""
    if location.startswith("callsite("):
        yield from (frame for part in _parts(location) for frame in _frames(part))
    else:
        yield location


def _parts(location: str) -> Iterator[str]:
    """The locations directly inside `fused<metadata>[a, b]`, `callsite(a at b)` or `"name"(a)`."""
    depth, start = 0, None
    for token in _TOKEN.finditer(location):
        text = token[0]
        if depth == 1 and start is not None and text in (",", " at ", "]", ")"):
            yield location[start : token.start()].strip()
            start = token.end()
        if text in ("[", "(") and not depth:
            start = token.end()
        depth += (text in ("[", "(", "<", "{")) - (text in ("]", ")", ">", "}"))


def carried(old: Lines, runs: Sequence[Run], count: int) -> Lines:
    """Those of a listing without locations, from the one before it and the diff.

    New lines take over the origin of those that they replace, if that is one.
    """
    lines: Lines = [[] for _ in range(count)]
    for run in runs:
        replaced = old[run.old : run.old_stop]
        if run.kind != "changed":
            lines[run.new : run.new_stop] = replaced
        elif len(origins := {tuple(each) for each in replaced if each}) == 1:
            lines[run.new : run.new_stop] = [list(*origins)] * (run.new_stop - run.new)
    return lines
