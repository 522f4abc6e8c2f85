"""The bytes behind a dense or `dense_resource` attribute, read from MLIR's bytecode.

The bindings expose no resource, and only the dense attributes that Python's `struct` can describe.
The container is documented in MLIR's BytecodeFormat.md, and the attribute's code is the builtin
dialect's.
"""

from __future__ import annotations

import re
from collections import deque
from typing import Any

_ATTRIBUTES, _ATTRIBUTE_SIZES, _RESOURCES = 2, 3, 5
_DENSE_CODE = 18


class _Stream:
    """A file to write, and then to read. A blob is written in one piece, and never copied."""

    def __init__(self) -> None:
        self._pieces: deque[bytes] = deque()
        self.write = self._pieces.append
        self.position = 0

    def __bool__(self) -> bool:
        return any(self._pieces)

    def take(self, size: int) -> bytes:
        self.position += size
        taken = []
        while size:
            piece = self._pieces.popleft()
            if len(piece) > size:
                self._pieces.appendleft(piece[size:])
            if piece:
                taken.append(piece[:size])
                size -= len(taken[-1])
        return b"".join(taken)

    def number(self) -> int:
        """The first byte's trailing zeros count the bytes that follow it."""
        first = self.take(1)
        if not first[0]:
            return int.from_bytes(self.take(8), "little")
        size = (first[0] & -first[0]).bit_length()
        return int.from_bytes(first + self.take(size - 1), "little") >> size

    def align(self, alignment: int) -> None:
        self.take(-self.position % alignment)

    def enter_section(self, wanted: int) -> bool:
        """Skips to the start of a later section's contents, and tells whether it has any."""
        while self:
            kind, size = self.take(1)[0], self.number()
            if kind & 0x80:
                self.align(self.number())
            if kind & 0x7F == wanted:
                return size > 0
            self.take(size)
        return False


def _bytecode_of(ir: Any, source: Any) -> _Stream:
    """Of an attribute, or of an operation without operands. It stands at the first section."""
    if isinstance(source, ir.Attribute):
        location = ir.Location.unknown(source.context)
        holder = ir.Operation.create(
            "builtin.module", attributes={"a.a": source}, regions=1, loc=location, ip=False
        )
    else:
        holder = source.clone(ip=False)
    stream = _Stream()
    holder.operation.write_bytecode(stream)
    stream.take(4)  # The magic number.
    stream.number()  # The version.
    while stream.take(1) != b"\0":  # The producer.
        pass
    return stream


def dense_bytes(ir: Any, source: Any) -> bytes:
    """Of a dense attribute, or of the only one that an operation has.

    A splat has the bytes of one element. Booleans may be packed, eight to a byte.
    """
    stream = _bytecode_of(ir, source)
    stream.enter_section(_ATTRIBUTE_SIZES)
    count = stream.number() + stream.number()
    sizes: list[int] = []
    while len(sizes) < count:
        stream.number()  # The dialect of the group.
        sizes += [stream.number() >> 1 for _ in range(stream.number())]
    stream.enter_section(_ATTRIBUTES)
    for size in sizes:
        end = stream.position + size
        if stream.take(1)[0] == _DENSE_CODE << 1 | 1:
            stream.number()  # The type.
            return stream.take(stream.number())
        stream.take(end - stream.position)
    raise ValueError("cannot find the elements of a dense attribute in this host's bytecode")


def resource_bytes(ir: Any, attribute: Any) -> bytes | None:
    """`None` if the resource has no data, as when it was elided."""
    stream = _bytecode_of(ir, attribute)
    if not stream.enter_section(_RESOURCES):
        return None
    alignment, size = stream.number(), stream.number()
    stream.align(alignment)
    return stream.take(size)


def resource_name(attribute: Any) -> str:
    """The key of a `dense_resource` attribute."""
    return re.split(r'<"?|"?> : ', str(attribute))[1]
