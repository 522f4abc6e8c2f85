"""How the LLVM dialect's types lie in memory, with each number aligned to its size."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...core.types import Element, element_named
from ...errors import Unsupported

POINTER = element_named("!llvm.ptr")

_TOKEN = re.compile(r'"[^"]*"|ptr(?:<\d+>)?|\w+<|\d+ ?x|\w+|>')


class Layout(NamedTuple):
    """A number or a pointer, a vector, an array or a struct."""

    size: int
    alignment: int
    element: Element | None = None
    """That of a scalar or a vector."""
    repeats: int | None = None
    """The length of a vector or an array."""
    parts: tuple[tuple[int, Layout], ...] = ()
    """Each field of a struct with its offset, or the first element of an array or a vector."""

    def part(self, index: int) -> tuple[int, Layout]:
        """The offset and the layout of a field or an element."""
        if self.repeats is None:
            return self.parts[index]
        return index * self.parts[0][1].size, self.parts[0][1]

    @property
    def length(self) -> int:
        """How many fields or elements it has."""
        return len(self.parts) if self.repeats is None else self.repeats


@functools.cache
def layout_of(text: str) -> Layout:
    """Reads a type as MLIR prints it."""
    return next(_layouts(iter(_TOKEN.findall(text.replace("!llvm.", ""))), text))


def _rounded_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _layouts(tokens: Iterator[str], text: str) -> Iterator[Layout]:
    """Those up to the next closing bracket."""
    for token in tokens:
        if token == ">":
            return
        if token in ("array<", "vector<"):
            count = next(tokens).rstrip("x ")
            inner = list(_layouts(tokens, text))
            size, parts = int(count) * inner[0].size, ((0, inner[0]),)
            if token == "array<":
                yield Layout(size, inner[0].alignment, None, int(count), parts)
            else:
                size = 1 << (size - 1).bit_length()
                yield Layout(size, size, inner[0].element, int(count), parts)
        elif token == "struct<" and "packed" not in text:
            yield _struct(list(_layouts(tokens, text)))
        elif token.startswith("ptr"):
            yield Layout(8, 8, POINTER)
        elif not (element := element_named(token)).dtype.hasobject:
            yield Layout(element.dtype.itemsize, element.dtype.itemsize, element)
        elif not token.startswith('"'):
            raise Unsupported(f"the layout of {text} is not known")


def _struct(fields: list[Layout]) -> Layout:
    parts, end = [], 0
    for field in fields:
        parts.append((_rounded_up(end, field.alignment), field))
        end = parts[-1][0] + field.size
    alignment = max((field.alignment for field in fields), default=1)
    return Layout(_rounded_up(end, alignment), alignment, parts=tuple(parts))
