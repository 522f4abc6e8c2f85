"""``--split-input-file``: cuts text exactly where ``mlir-opt`` does, in linear time."""

from __future__ import annotations

from dataclasses import dataclass

from ..model.errors import Error

DEFAULT_MARKER = "// -----"

# A marker that lacks its last characters is a near miss: probably a mistake.
_TAIL = 2


@dataclass(frozen=True)
class Chunk:
    """A piece of an input, and the place where it starts."""

    data: bytes
    line: int = 1
    column: int = 1


def split(data: bytes, marker: bytes) -> tuple[list[Chunk], list[tuple[int, int]]]:
    """Returns the chunks of `data`, and the line and column of each near miss.

    A marker counts anywhere in a line, unless it ends the input or a ``0`` follows it.
    """
    if len(marker) <= _TAIL:
        raise Error(f"a split marker needs at least {_TAIL + 1} characters")
    stem, tail = marker[:-_TAIL], marker[-_TAIL:]
    places = _Places(data)
    chunks: list[Chunk] = []
    near_misses = []
    start = end = 0
    place = (1, 1)
    offset = -len(stem)
    for piece in data.split(stem):
        offset += len(stem)
        if start == end:
            # Nothing comes before this piece. MLIR then drops the stem and keeps the tail.
            start, place = offset, places.of(offset)
        elif piece.startswith(tail) and piece[_TAIL : _TAIL + 1] not in (b"", b"0"):
            chunks.append(Chunk(data[start:end], *place))
            start, place = offset + _TAIL, places.of(offset + _TAIL)
        else:
            near_misses.append(places.of(offset))
        end = offset = offset + len(piece)
    if start != end:
        chunks.append(Chunk(data[start:end], *place))
    return chunks, near_misses


class _Places:
    """Turns ascending offsets into lines and columns, looking at each byte once."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._offset = self._line_start = 0
        self._line = 1

    def of(self, offset: int) -> tuple[int, int]:
        if breaks := self._data.count(b"\n", self._offset, offset):
            self._line += breaks
            self._line_start = self._data.rindex(b"\n", self._offset, offset) + 1
        self._offset = offset
        return self._line, offset - self._line_start + 1
