"""Comparing two printed forms of the IR, whatever their values and blocks are called.

Lines are paired with the names left out. The paired definitions then say which old value became
which new one, so a line that now uses *another* value still counts as changed. For values whose
definitions were rewritten, `replacements.py` decides.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from . import ir_text
from .align import Pair, align
from .replacements import Site, replacements

_NAME = re.compile(r"([%^][\w$.-]+)")
_STRING = re.compile(ir_text.STRING)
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
    results: int  # How many of the first names are results, or a block's own.
    near: int  # A hash of the shape, and of the shapes that define the operands.
    deep: int  # A hash of the whole computation that leads to this line.


class Listing:
    """Printed IR, with what a comparison needs to know about it worked out once."""

    def __init__(self, text: str) -> None:
        self.lines = ir_text.split_lines(text)
        self._analysed: dict[Pair, list[_Line]] = {}

    def analysed(self, part: Pair) -> list[_Line]:
        """The values in a range of lines."""
        if part not in self._analysed:
            self._analysed[part] = _analyse(self.lines[slice(*part)])
        return self._analysed[part]

    @cached_property
    def sections(self) -> list[ir_text.Section]:
        """The functions and other symbols with a body."""
        return ir_text.sections(self.lines)


def compare(old: Listing, new: Listing) -> list[Run]:
    """Runs that cover both listings from top to bottom."""
    runs: list[Run] = []
    i = j = 0
    for i_stop, j_stop in _cuts(old, new):
        for run in _compare_parts(old, (i, i_stop), new, (j, j_stop)):
            kind, a, a_stop, b, b_stop, operands = run
            if runs and runs[-1].kind == kind != "rewired":
                runs[-1] = runs[-1]._replace(old_stop=i + a_stop, new_stop=j + b_stop)
            else:
                runs.append(Run(kind, i + a, i + a_stop, j + b, j + b_stop, operands))
        i, j = i_stop, j_stop
    return runs


def _cuts(old: Listing, new: Listing) -> Iterator[Pair]:
    """Where to cut both texts so that each function is compared only with its namesake."""
    left, right = _innermost(old.sections), _innermost(new.sections)
    for i, j in align([([s.name for s in left], [s.name for s in right])]):
        yield left[i].start, right[j].start
        yield left[i].stop, right[j].stop
    yield len(old.lines), len(new.lines)


def _innermost(sections: list[ir_text.Section]) -> list[ir_text.Section]:
    return [a for a, b in pairwise(sections) if b.start >= a.stop] + sections[-1:]


def _compare_parts(left: Listing, left_part: Pair, right: Listing, right_part: Pair) -> list[Run]:
    old_text, new_text = left.lines[slice(*left_part)], right.lines[slice(*right_part)]
    if old_text == new_text:
        return [Run("same", 0, len(old_text), 0, len(new_text))] if old_text else []
    if (runs := _if_only_renamed(old_text, new_text)) is not None:
        return runs
    old, new = left.analysed(left_part), right.analysed(right_part)
    pairs = align(
        [
            ([line.deep for line in old], [line.deep for line in new]),
            ([line.near for line in old], [line.near for line in new]),
            ([line.shape for line in old], [line.shape for line in new]),
        ]
    )
    return list(_runs(pairs, len(old), len(new), _rewired(old, new, pairs)))


def _if_only_renamed(old: list[str], new: list[str]) -> list[Run] | None:
    """The runs, if pairing lines by their shapes alone renames the values one to one.

    That is the usual case, and takes a fraction of the time of following each value.
    """
    texts = "\n".join(old), "\n".join(new)
    if any("%" in s or "^" in s for text in texts for s in _STRING.findall(text)):
        return None
    left, right = (
        [line.lstrip(" ") for line in _NAME.sub("\0", text).split("\n")] if lines else []
        for lines, text in zip((old, new), texts, strict=True)
    )
    runs = list(_runs(align([(left, right)]), len(old), len(new), {}))
    same = [run for run in runs if run.kind == "same"]
    before = _NAME.findall("\n".join("\n".join(old[run.old : run.old_stop]) for run in same))
    after = _NAME.findall("\n".join("\n".join(new[run.new : run.new_stop]) for run in same))
    for run in runs:
        if run.kind == "same":
            continue
        gone = _results(old[run.old : run.old_stop])
        come = _results(new[run.new : run.new_stop])
        if gone is None or come is None:
            return None
        # A value without a counterpart gets one that fits no use of it.
        if len(gone) != len(come):
            gone, come = gone + [f"+{name}" for name in come], [f"-{name}" for name in gone] + come
        before += gone
        after += come
    renamings = set(zip(before, after, strict=True))
    return runs if len(renamings) == len(set(before)) == len(set(after)) else None


def _results(lines: list[str]) -> list[str] | None:
    """The values that these lines define, or `None` if there may be block arguments too."""
    names = []
    for line in map(str.strip, lines):
        if line[:1] == "^" or (line[-1:] == "{" and "%" in line):
            return None
        if line[:1] == "%":
            names += _NAME.findall(line.partition(" = ")[0])
    return names


def _runs(
    pairs: list[Pair], old_size: int, new_size: int, rewired: dict[int, tuple[int, ...]]
) -> Iterator[Run]:
    i = j = same = 0  # The `same` lines before i and j have yet to be reported.
    for a, b in [*pairs, (old_size, new_size)]:
        gap = i < a or j < b
        if same and (gap or a in rewired or a == old_size):
            yield Run("same", i - same, i, j - same, j)
            same = 0
        if gap:
            yield Run("changed", i, a, j, b)
        if a in rewired:
            yield Run("rewired", a, a + 1, b, b + 1, rewired[a])
        else:
            same += 1
        i, j = a + 1, b + 1


def _rewired(old: list[_Line], new: list[_Line], pairs: list[Pair]) -> dict[int, tuple[int, ...]]:
    """For paired lines that use other values than before, the positions of those values."""
    became: dict[int, int] = {}
    for i, j in pairs:
        for position in old[i].defined:
            if position in new[j].defined:
                became.setdefault(old[i].values[position], new[j].values[position])
    taken = set(became.values())
    uses = [
        (before, after)
        for i, j in pairs
        for before, after in zip(old[i].values, new[j].values, strict=True)
        if before not in became and after not in taken
    ]
    became |= replacements(uses, _sites(old, pairs, 0), _sites(new, pairs, 1))
    rewired = {}
    for i, j in pairs:
        values = enumerate(zip(old[i].values, new[j].values, strict=True))
        if wrong := [k for k, (before, after) in values if became.get(before) != after]:
            rewired[i] = tuple(wrong)
    return rewired


def _sites(lines: list[_Line], pairs: list[Pair], side: int) -> dict[int, Site]:
    """Where each value is defined, if that is on a line without a partner."""
    sites = {}
    used = {v for line in lines for k, v in enumerate(line.values) if k not in line.defined}
    bounds = [-1, *(pair[side] for pair in pairs), len(lines)]
    for gap, (start, stop) in enumerate(pairwise(bounds)):
        defined = [(line, k) for line in lines[start + 1 : stop] for k in line.defined]
        unused = sum(line.values[k] not in used for line, k in defined)
        for rank, (line, k) in enumerate(defined):
            site = Site(gap, rank, len(defined), (line.shape, k), k >= line.results, unused)
            sites[line.values[k]] = site
    return sites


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
        result.append(_Line(shape, tuple(values), tuple(defined), results, near_key, deep_key))
    return result
