"""Pointers, and values as the bytes that they point to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.memory import Buffer
from ...core.runtime import Runtime
from ...core.types import Type, element_named
from ...core.values import Poison, Value, first_origin, item, join, split
from ...errors import Undefined, Unsupported
from .layouts import POINTER, Layout

_BYTES = Type("memref<?xi8>", "memref", element_named("i8"), (None,))
_ADDRESS = element_named("i64")


class Pointer(NamedTuple):
    """A place in a buffer of bytes. Without a buffer, `offset` is the whole address."""

    buffer: Buffer | None
    offset: int

    def address(self, runtime: Runtime) -> int:
        """The pointer as an integer, from which `pointer_to` finds it again."""
        if self.buffer is None:
            return self.offset
        base = runtime.address(self.buffer.allocation)
        runtime.exposed[base] = self.buffer
        return base + self.offset

    def bytes(self, size: int, *, is_write: bool = False) -> tuple[Buffer, slice]:
        """The buffer and a part of it, which may be read or written."""
        if self.buffer is None:
            raise Undefined(f"uses the address {self.offset:#x}, where nothing lies")
        self.buffer.allocation.check(is_write=is_write)
        if size < 0 or not 0 <= self.offset <= len(self.buffer.data) - size:
            raise Undefined(
                f"is out of bounds: it uses {size} bytes at offset {self.offset}, "
                f"of {len(self.buffer.data)}"
            )
        return self.buffer, slice(self.offset, self.offset + size)

    def moved(self, distance: int) -> Pointer:
        """The pointer so many bytes further on."""
        return Pointer(self.buffer, _ADDRESS.wrap(self.offset + distance))


def pointer_to(address: int, runtime: Runtime) -> Pointer:
    """The pointer that has this address."""
    base = runtime.base_of(address)
    buffer = runtime.exposed.get(base)
    return Pointer(buffer, address if buffer is None else address - base)


def allocate(size: int, source: str, origin: int, runtime: Runtime) -> Pointer:
    """New bytes, which are poison of this origin, or else zeros."""
    return Pointer(runtime.allocate(_BYTES, (size,), source, origin).buffer, 0)


def part_of(aggregate: Value, index: int) -> Value:
    """A field of a struct or an element of an array, which is a tuple, or poison as a whole."""
    return aggregate if type(aggregate) is Poison else aggregate[index]


def check_storable(layout: Layout) -> Layout:
    """Refuses a vector whose elements LLVM would pack."""
    element = layout.element
    if element is not None and layout.repeats and element.width != 8 * element.dtype.itemsize:
        raise Unsupported(f"the bytes of a vector of {element} are not known")
    for _, part in layout.parts:
        check_storable(part)
    return layout


def load(pointer: Pointer, layout: Layout, runtime: Runtime) -> Value:
    """The value that lies at a pointer."""
    if layout.element is None:
        parts = map(layout.part, range(layout.length))
        return tuple(load(pointer.moved(offset), part, runtime) for offset, part in parts)
    element = _ADDRESS if layout.element is POINTER else layout.element
    buffer, place = pointer.bytes((layout.repeats or 1) * element.dtype.itemsize)
    data = element.cast(buffer.data[place].copy().view(element.dtype))
    origins = None
    if buffer.origins is not None and buffer.origins[place].any():
        origins = buffer.origins[place].reshape(len(data), -1).max(axis=1)
    if layout.repeats is not None:
        return join(data, origins)
    if origins is not None:
        return Poison(first_origin(origins))
    scalar = item(data, (0,), element)
    return pointer_to(scalar, runtime) if layout.element is POINTER else scalar


def store(value: Value, pointer: Pointer, layout: Layout, runtime: Runtime) -> None:
    """Writes a value at a pointer."""
    if layout.element is None:
        for index, (offset, part) in enumerate(map(layout.part, range(layout.length))):
            store(part_of(value, index), pointer.moved(offset), part, runtime)
        return
    element, count = _ADDRESS if layout.element is POINTER else layout.element, layout.repeats or 1
    data, origins = split(value.address(runtime) if type(value) is Pointer else value, element)
    buffer, place = pointer.bytes(count * element.dtype.itemsize, is_write=True)
    buffer.data[place].view(element.dtype)[...] = data
    if origins is not None:
        buffer.tracked()[place] = np.repeat(np.broadcast_to(origins, count), element.dtype.itemsize)
    elif buffer.origins is not None:
        buffer.origins[place] = 0
