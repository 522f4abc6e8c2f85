"""Changes to a text, and the way back from a place in the result."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from .parts import Piece
from .scanner import COMMENT, STRING

_BREAK = re.compile(rf"({STRING})|(?:{COMMENT}|[\r\n])")
_REST_IS_BLANK = re.compile(r"[ \t{}]*+(?:[\r\n]|//|loc\(|\Z)")
_TOKEN = re.compile(rf"{STRING}|[%!#@]?[\w$.]+")


class Edit(NamedTuple):
    """New text for a span."""

    start: int
    stop: int
    text: str
    whole: tuple[int, int]
    """The span of the operation or the type that it is part of."""


class Edits:
    """The changes to one text. With `keeps_lines`, all else stays on the line that it is on."""

    def __init__(self, source: str, *, keeps_lines: bool) -> None:
        self.source = source
        self.made: list[Edit] = []
        self._keeps_lines = keeps_lines

    def replace(self, start: int, stop: int, pieces: Sequence[Piece]) -> list[Edit]:
        """Replaces a span, apart from the regions among `pieces`. Returns the edits."""
        whole, text, edits = (start, stop), "", []
        for piece in (*pieces, (stop, stop)):
            if isinstance(piece, str):
                text += piece
                continue
            lines = self.source.count("\n", start, piece[0]) if self._keeps_lines else 0
            if lines or (self._keeps_lines and "\n" in text):
                text = _BREAK.sub(lambda match: match[1] or " ", text) + "\n" * lines
            edits.append(Edit(start, piece[0], text, whole))
            start, text = piece[1], ""
        self.made += edits
        return edits

    @cached_property
    def result(self) -> str:
        """The text with all the changes."""
        self.made.sort()
        pieces, position = list[str](), 0
        for start, stop, text, _ in self.made:
            pieces += self.source[position:start], text
            position = stop
        return "".join([*pieces, self.source[position:]])

    @property
    def moves_operations(self) -> bool:
        """Whether anything that has a location may be in another column than it was."""
        return not all(_REST_IS_BLANK.match(self.source, each.stop) for each in self.made)

    @cached_property
    def _starts(self) -> list[int]:
        """Where each edit is in the result."""
        growth = (len(each.text) - (each.stop - each.start) for each in self.made)
        shifts = itertools.accumulate(growth, initial=0)
        return [each.start + shift for each, shift in zip(self.made, shifts, strict=False)]

    def origin(self, offset: int) -> int:
        """Where that which is at this offset of the result stood in the source."""
        if (index := bisect.bisect_right(self._starts, offset) - 1) < 0:
            return offset
        edit, inside = self.made[index], offset - self._starts[index]
        if inside >= len(edit.text):
            return edit.stop + inside - len(edit.text)
        return self._search(edit, inside) if inside else edit.start

    def _search(self, edit: Edit, inside: int) -> int:
        """New text is made of the old one's tokens, so this looks for the one at `inside`."""
        tokens = (each for each in _TOKEN.finditer(edit.text) if each.end() >= inside)
        if (token := next(tokens, None)) is not None:
            for span in ((edit.start, edit.stop), edit.whole):
                for each in _TOKEN.finditer(self.source, *span):
                    if each[0] == token[0]:
                        return each.start() + max(0, inside - token.start())
        return edit.whole[0]


class Lines:
    """Converts between offsets in a text, and lines and columns, which count from 1."""

    def __init__(self, text: str) -> None:
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def offset(self, line: int, column: int) -> int:
        """Of a place."""
        return self._starts[min(line, len(self._starts)) - 1] + column - 1

    def place(self, offset: int) -> tuple[int, int]:
        """Of an offset."""
        line = bisect.bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1
