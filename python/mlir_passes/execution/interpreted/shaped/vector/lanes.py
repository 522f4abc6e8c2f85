"""Moving a vector's lanes from and to a memref or a tensor, which is called the base."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.memory import MemRef, checked_indices
from ...core.overwriting import Scratch
from ...core.types import Array, Element
from ...core.values import Value, defined
from ..elements import Shape, part, replaced


def active_lanes(shape: Shape, *masks: Value | None) -> Array:
    """Those that all masks switch on. Whether memory is accessed may not depend on poison."""
    active = np.ones(shape, bool)
    for mask in masks:
        if mask is not None:
            active &= defined(mask, "has a mask with").reshape(shape)
    return active


def fits(starts: Sequence[int], extent: Shape, shape: Shape) -> bool:
    """Whether a block lies in the base."""
    return all(0 <= a <= size - n for a, n, size in zip(starts, extent, shape, strict=False))


def _block(base: MemRef, starts: Sequence[int], extent: Shape) -> MemRef:
    offset = sum(start * stride for start, stride in zip(starts, base.strides, strict=True))
    return MemRef(base.buffer, base.offset + offset, extent, base.strides)


def block_slices(starts: Sequence[int], extent: Shape) -> tuple[slice, ...]:
    """The NumPy index of a block, in as many dimensions as `starts` has."""
    return tuple(slice(start, start + size) for start, size in zip(starts, extent, strict=False))


def read_block(base: Value, starts: Sequence[int], extent: Shape, element: Element) -> Value:
    """The contents of a block that `fits`."""
    if isinstance(base, MemRef):
        return _block(base, starts, extent).read()
    return part(base, block_slices(starts, extent), element)


def write_block(
    base: Value,
    starts: Sequence[int],
    extent: Shape,
    new: Value,
    element: Element,
    scratch: Scratch | None = None,
) -> Value:
    """Returns the new tensor, or writes the memref."""
    if isinstance(base, MemRef):
        return _block(base, starts, extent).write(new)
    return replaced(base, block_slices(starts, extent), new, element, scratch)


def block_indices(starts: Sequence[int], active: Array) -> list[Array]:
    """Where the active lanes of a block lie in the base, in row-major order."""
    places = np.argwhere(active).T
    return [int(start) + each for start, each in zip(starts, places, strict=True)]


def gathered(
    base: Value, indices: Sequence[Array], active: Array, others: Value, element: Element
) -> Value:
    """`others`, with what the base has at `indices` in its active lanes."""
    if not active.any():
        return others
    if isinstance(base, MemRef):
        found = base.load(indices)
    else:
        found = part(base, checked_indices(indices, base.shape), element)
    return replaced(others, (active,), found, element)


def scattered(
    base: Value,
    indices: Sequence[Array],
    active: Array,
    new: Value,
    element: Element,
    scratch: Scratch | None = None,
) -> Value:
    """Puts the active lanes of `new` at `indices`. Returns the new tensor, or writes the memref."""
    if not active.any():
        return base
    index, lanes = checked_indices(indices, base.shape), part(new, active, element)
    if isinstance(base, MemRef):
        return base.write(lanes, (*index, ...))
    return replaced(base, index, lanes, element, scratch)
