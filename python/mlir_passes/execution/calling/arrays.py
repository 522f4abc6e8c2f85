"""NumPy arrays to and from the descriptors of memrefs.

A descriptor holds the allocation, the aligned pointer, the offset, the sizes and the strides.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _native
from ..errors import ExecutionError
from ..value_types import ValueType

Array = np.ndarray[Any, Any]


memory: Any = _native.Memory
"""A buffer over an address and a size. It frees its third argument, if any, at its end."""


def dense_strides(shape: Sequence[int]) -> list[int]:
    """The strides of the identity layout, in elements."""
    strides, stride = [], 1
    for size in reversed(shape):
        strides.append(stride)
        stride *= size
    return strides[::-1]


def span(shape: Sequence[int], strides: Sequence[int]) -> tuple[int, int]:
    """How many elements lie before the first one, and how many there are in all, gaps included."""
    before = after = 0
    for size, stride in zip(shape, strides, strict=True):
        if not size:
            return 0, 0
        if stride < 0:
            before -= (size - 1) * stride
        else:
            after += (size - 1) * stride
    return before, before + after + 1


def layout_strides(kind: ValueType, shape: Sequence[int]) -> list[int]:
    """Strides that the type allows, under which no two elements share an address."""
    if kind.strides is None:
        return dense_strides(shape)
    strides = [stride or 0 for stride in kind.strides]
    for axis in reversed(range(len(shape))):
        if kind.strides[axis] is None:
            strides[axis] = span(shape, strides)[1]
    return strides


def strides_in_place(kind: ValueType, array: Array) -> list[int] | None:
    """The strides by which compiled code can use `array` where it is, if there are any."""
    flags = array.flags
    if not flags.aligned:
        return None
    if kind.strides is None:
        return dense_strides(array.shape) if flags.c_contiguous else None
    strides = []
    for size, actual, wanted in zip(array.shape, array.strides, kind.strides, strict=True):
        stride, rest = divmod(actual, array.itemsize)
        if size > 1 and (rest or wanted not in (None, stride)):
            return None
        strides.append(stride if wanted is None else wanted)
    return strides


def laid_out(kind: ValueType, array: Array) -> tuple[list[int], Array]:
    """A copy of `array` in the type's layout and in memory that compiled code could free.

    Returns its descriptor too. Nothing frees the memory unless the caller does.
    """
    strides = layout_strides(kind, array.shape)
    before, length = span(array.shape, strides)
    allocation = _native.allocate(length * array.itemsize)
    first, offset = allocation + before * array.itemsize, kind.offset or 0
    descriptor = [allocation, first - offset * array.itemsize, offset, *array.shape, *strides]
    copy = view(descriptor, array.dtype)
    copy[...] = array
    return descriptor, copy


def view(descriptor: Sequence[int], dtype: np.dtype[Any], *, owns: bool = False) -> Array:
    """The array that a descriptor refers to. If it `owns` the allocation, it frees it."""
    item = dtype.itemsize
    shape, strides, before, size = _in_bytes(item, *descriptor[3:])
    start = descriptor[1] + descriptor[2] * item - before
    buffer = memory(start, size, descriptor[0] if owns else 0)
    return np.ndarray(shape, dtype, buffer, before, strides) if size else np.empty(shape, dtype)


@functools.lru_cache(256)
def _in_bytes(item: int, *layout: int) -> tuple[Sequence[int], Sequence[int], int, int]:
    """The sizes in `layout`, and in bytes its strides and their `span`."""
    shape, strides = layout[: len(layout) // 2], layout[len(layout) // 2 :]
    if min(shape, default=0) < 0:
        raise ExecutionError(f"the program made an array of the negative shape {shape}")
    before, length = span(shape, strides)
    return shape, tuple(stride * item for stride in strides), before * item, length * item


def descriptor_at(rank: int, address: int) -> tuple[int, ...]:
    """The descriptor that an unranked memref points to."""
    fields = 3 + 2 * rank
    return struct.unpack(f"{fields}q", memory(address, 8 * fields))
