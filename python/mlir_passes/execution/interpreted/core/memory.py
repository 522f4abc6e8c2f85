"""Memrefs, and the buffers that they refer to."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ...calling.arrays import span
from ..errors import Undefined
from .types import Array, Element
from .values import ORIGIN, Poison, Value, first_origin, is_array, join, split


class Allocation:
    """What all views of a piece of memory share.

    `source` is `"heap"`, `"stack"`, `"a global"`, `"a constant"` or `"an argument"`.
    """

    __slots__ = ("address", "end", "is_read_only", "source")

    def __init__(self, source: str, *, is_read_only: bool = False) -> None:
        self.source, self.is_read_only = source, is_read_only
        self.end: object = None
        """What freed it. It is live while this is `None`."""
        self.address: int | None = None

    def free(self, culprit: object) -> None:
        """Ends the life of memory on the heap."""
        if self.end is not None:
            raise Undefined(f"frees memory that was already freed by {self.end}")
        if self.source in ("stack", "a global", "a constant"):
            raise Undefined(f"frees {self.source}{' memory' * (self.source == 'stack')}")
        self.end = culprit

    def check(self, *, is_write: bool = False) -> None:
        """Raises unless it may be read, or written."""
        if self.end is not None:
            raise Undefined(f"uses memory that was freed by {self.end}")
        if is_write and self.is_read_only:
            if self.source == "a constant":
                raise Undefined("writes to a constant")
            raise ValueError(f"{self.source} is a read-only array, and the function wrote to it")


class Buffer:
    """An allocation as a row of elements. If those are vectors, `data` has their dimensions too.

    `origins` is `None` until there is poison. In a buffer that views another's bytes, it has one
    more dimension, for the bytes of an element.
    """

    __slots__ = ("allocation", "data", "element", "is_plain", "origins", "start")

    def __init__(
        self,
        allocation: Allocation,
        element: Element,
        data: Array,
        origins: Array | None = None,
        start: int = 0,
    ) -> None:
        self.allocation, self.element, self.data, self.origins = allocation, element, data, origins
        self.start = start
        """In bytes from that of the allocation."""
        self.is_plain = data.ndim == 1 and (origins is None or origins.ndim == 1)

    def tracked(self) -> Array:
        """`origins`, which it has from now on."""
        if self.origins is None:
            self.origins = np.zeros(self.data.shape, ORIGIN)
        return self.origins


class MemRef:
    """A strided view of a buffer. It does not change; its buffer's contents do."""

    __slots__ = ("buffer", "offset", "shape", "strides")

    def __init__(
        self, buffer: Buffer, offset: int, shape: Sequence[int], strides: Sequence[int]
    ) -> None:
        self.buffer, self.offset = buffer, offset
        self.shape, self.strides = tuple(shape), tuple(strides)

    def position(self, indices: Sequence[Any]) -> int:
        """Where in the buffer an element lies."""
        position: int = self.offset
        for index, size, stride in zip(indices, self.shape, self.strides):  # noqa: B905
            if not 0 <= index < size:
                raise out_of_bounds(indices, self.shape)
            position += index * stride
        if not 0 <= position < len(self.buffer.data):
            raise self._outside()
        return position

    def load(self, indices: Sequence[Any]) -> Value:
        """One element. If some indices are arrays, so is the result."""
        buffer = self.buffer
        if buffer.allocation.end is not None or not buffer.is_plain:
            return self._load_slowly(indices)
        for index in indices:
            if type(index) is not int:
                return self._load_slowly(indices)
        position = self.position(indices)
        if buffer.origins is not None and (origin := buffer.origins.item(position)):
            return Poison(origin)
        return int(buffer.data[position]) if buffer.element.is_integer else buffer.data[position]

    def _load_slowly(self, indices: Sequence[Any]) -> Value:
        data, origins = self._views()
        at = (*checked_indices(indices, self.shape), ...)
        found = None if origins is None else _per_element(origins[at], origins.ndim - data.ndim)
        if self.buffer.data.ndim > 1 or any(map(is_array, indices)):
            return join(data[at].copy(), found)
        origin = first_origin(found)
        return Poison(origin) if origin else self.buffer.element.wrap(data[at][()])

    def store(self, value: Value, indices: Sequence[Any]) -> None:
        """Writes one element."""
        buffer = self.buffer
        if buffer.allocation.end is not None or buffer.allocation.is_read_only:
            buffer.allocation.check(is_write=True)
        position = self.position(indices)
        if not buffer.is_plain:
            MemRef(buffer, position, (), ()).write(value)
        elif type(value) is Poison:
            buffer.tracked()[position] = value.origin
        else:
            buffer.data[position] = value
            if buffer.origins is not None:
                buffer.origins[position] = 0

    def read(self, *, copy: bool = True) -> Value:
        """The contents as a tensor. Without `copy`, it changes with the next write."""
        data, origins = self._views()
        if origins is None or not first_origin(origins):
            return data.copy() if copy else data
        return join(data.copy() if copy else data, _per_element(origins, origins.ndim - data.ndim))

    def write(self, value: Value, index: Any = ...) -> None:
        """Sets the contents, or those at a NumPy index, to a value that is broadcast to them."""
        self.buffer.allocation.check(is_write=True)
        new_data, new_origins = split(value, self.buffer.element)
        if new_origins is not None:
            self.buffer.tracked()
        data, origins = self._views()
        data[index] = new_data
        if origins is not None and new_origins is not None:
            origins[index] = new_origins[..., None] if origins.ndim > data.ndim else new_origins
        elif origins is not None:
            origins[index] = 0

    def _views(self) -> tuple[Array, Array | None]:
        buffer = self.buffer
        buffer.allocation.check()
        before, length = span(self.shape, self.strides)
        if length and not 0 <= self.offset - before <= len(buffer.data) - length:
            raise self._outside()
        origins = buffer.origins
        return self._view(buffer.data), None if origins is None else self._view(origins)

    def _view(self, row: Array) -> Array:
        shape = self.shape + row.shape[1:]
        if not math.prod(shape):
            return np.empty(shape, row.dtype)
        strides = (*(stride * row.strides[0] for stride in self.strides), *row.strides[1:])
        if row.dtype.hasobject:
            return as_strided(row[self.offset :], shape, strides)
        return np.ndarray(shape, row.dtype, row, self.offset * row.strides[0], strides)

    def _outside(self) -> Undefined:
        return Undefined(
            f"leaves its buffer of {len(self.buffer.data)} elements, through a memref with offset "
            f"{self.offset}, sizes {list(self.shape)} and strides {list(self.strides)}"
        )


def _per_element(origins: Array, has_bytes: int) -> Array:
    """A copy of the origins, with one for each element."""
    return np.array(origins.max(axis=-1) if has_bytes else origins)


def out_of_bounds(indices: Sequence[Any], shape: Sequence[int]) -> Undefined:
    """The error for an index that does not lie in a shape."""
    return Undefined(
        f"is out of bounds: the index is {[*map(int, indices)]}, and the shape {list(shape)}"
    )


def checked_indices(indices: Sequence[Value], shape: Sequence[int]) -> tuple[Any, ...]:
    """A NumPy index, of integers or arrays that are not poison and lie in the shape."""
    arrays = [each if type(each) is int else np.asarray(each) for each in indices]
    for axis, (array, size) in enumerate(zip(arrays, shape, strict=False)):
        if np.any((array < 0) | (array >= size)):
            spread = np.broadcast_arrays(*arrays)
            first = np.argmax((spread[axis] < 0) | (spread[axis] >= size))
            raise out_of_bounds([each.flat[first] for each in spread], shape)
    return tuple(arrays)
