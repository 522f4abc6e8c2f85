"""Puts each function's directives above that function."""

from __future__ import annotations

from bisect import bisect_right
from difflib import SequenceMatcher

from ..checks.directives import Directive, Section
from ..checks.scanning import symbol_of
from ..split import DEFAULT_MARKER, split
from .source import Source


class Places:
    """Where the chunks and the symbols of a test file start."""

    def __init__(self, source: Source) -> None:
        self._source = source
        chunks, _ = split(source.data, DEFAULT_MARKER.encode())
        self._marker_rows = [chunk.line - 1 for chunk in chunks[1:]]
        self._code_rows = [
            row
            for row, line in enumerate(source.lines)
            if line.strip() and not line.lstrip().startswith(source.comment)
        ]
        self._symbols = [
            (row, symbol.name)
            for row in self._code_rows
            if (symbol := symbol_of(source.lines[row])) is not None
        ]

    def place(self, sections: list[Section], chunk_count: int) -> dict[int, list[Directive]]:
        """The directives of `sections`, by the row that they go above.

        FileCheck wants them in the order of the output, so a function that has moved or is new
        goes with the one that is printed before it.
        """
        is_split = chunk_count == len(self._marker_rows) + 1
        symbols = [
            (bisect_right(self._marker_rows, row) if is_split else 0, name)
            for row, name in self._symbols
        ]
        printed = [(each.chunk if is_split else 0, each.symbol) for each in sections]
        rows = {
            match.a + step: self._symbols[match.b + step][0]
            for match in SequenceMatcher(None, printed, symbols, False).get_matching_blocks()
            for step in range(match.size)
        }
        placed: dict[int, list[Directive]] = {}
        row = 0
        for index, (chunk, _) in enumerate(printed):
            row = max(row, rows.get(index, 0), self._start_of(chunk, is_split))
            placed.setdefault(self._source.free_row(row), []).extend(sections[index].directives)
        return placed

    def _start_of(self, chunk: int, is_split: bool) -> int:
        """The first row of `chunk` that is not a comment, or else the row after the chunk."""
        bounds = [-1, *(self._marker_rows if is_split else ()), len(self._source.lines)]
        index = bisect_right(self._code_rows, bounds[chunk])
        return min([*self._code_rows[index : index + 1], bounds[chunk + 1]])
