"""Loads, stores, gathers and scatters of vectors."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ....calling.arrays import dense_strides
from ...core.memory import Buffer, MemRef, checked_indices
from ...core.operation import Op, Run, operation
from ...core.types import Array, Type
from ...core.values import Value, all_poison
from ...errors import Undefined, Unsupported
from ..elements import Shape, grid, integers, part, reshaped
from .lanes import active_lanes, block_indices, fits, gathered, read_block, scattered, write_block
from .masks import outer_mask


def _extent(vector: Type, base: Type) -> Shape:
    """The block of the base that has the vector in its last dimensions."""
    rank, sizes = len(base.shape or ()), vector.sizes
    beyond = max(len(sizes) - rank, 0)
    if math.prod(sizes[:beyond]) != 1:
        raise Unsupported(f"{vector.text} has more dimensions than {base.text}")
    return (1,) * (rank - len(sizes)) + sizes[beyond:]


@operation("vector.load")
def load(op: Op) -> Run:
    """Lanes that lie out of bounds are poison."""
    if op.operand_types[0].lanes:
        return lambda base, *indices: base.load(indices)
    extent, shape, element = _extent(op.type, op.operand_types[0]), op.type.sizes, op.type.element
    unknown = all_poison(op.origin("read lanes that lie out of bounds"), element, extent)

    def run(base: MemRef, *starts: int) -> Value:
        if fits(starts, extent, base.shape):
            return reshaped(read_block(base, starts, extent, element), shape, element)
        inside = np.ones(extent, bool)
        for start, steps, size in zip(starts, grid(extent), base.shape, strict=True):
            inside &= (steps >= -start) & (steps < size - start)
        block = gathered(base, block_indices(starts, inside), inside, unknown, element)
        return reshaped(block, shape, element)

    return run


@operation("vector.store")
def store(op: Op) -> Run:
    if op.operand_types[1].lanes:
        return lambda vector, base, *indices: base.store(vector, indices)
    extent, element = _extent(*op.operand_types[:2]), op.operand_types[0].element

    def run(vector: Value, base: MemRef, *starts: int) -> None:
        if not fits(starts, extent, base.shape):
            checked_indices(block_indices(starts, np.ones(extent, bool)), base.shape)
        write_block(base, starts, extent, reshaped(vector, extent, element), element)

    return run


@operation("vector.maskedload", "vector.maskedstore", "vector.expandload", "vector.compressstore")
def masked_access(op: Op) -> Run:
    vector = op.operand_types[-1]
    extent, element = _extent(vector, op.operand_types[0]), vector.element
    is_compact = op.name in ("vector.expandload", "vector.compressstore")

    def run(base: MemRef, *operands: Value) -> Value:
        *starts, mask, lanes = operands
        active, lanes = active_lanes(extent, mask), reshaped(lanes, extent, element)
        indices = block_indices(starts, np.sort(active)[..., ::-1] if is_compact else active)
        if not op.results:
            return scattered(base, indices, active, lanes, element)
        return reshaped(gathered(base, indices, active, lanes, element), vector.sizes, element)

    return run


def _offset_indices(base: Value, starts: Sequence[int], offsets: Value) -> list[Array]:
    """Indices that differ from `starts` in the last dimension.

    In contiguous memory they run on into other rows, as MLIR's vectorizer expects them to.
    """
    steps, shape = integers(offsets), base.shape
    if not starts:
        checked_indices([steps], [1])
        return []
    indices = [np.full_like(steps, int(start)) for start in starts[:-1]] + [int(starts[-1]) + steps]
    strides = tuple(dense_strides(shape))
    if 0 not in shape and (not isinstance(base, MemRef) or base.strides == strides):
        for axis in range(len(shape) - 1, 0, -1):
            carry, indices[axis] = divmod(indices[axis], shape[axis])
            indices[axis - 1] += carry
    return indices


@operation("vector.gather", "vector.scatter")
def indexed_access(op: Op) -> Run:
    index, element, outer = (
        op.operand_types[-3].element,
        op.operand_types[-1].element,
        outer_mask(op),
    )

    def run(base: Value, *operands: Value) -> Value:
        *starts, offsets, mask, lanes = operands
        active = active_lanes(lanes.shape, mask, outer())
        offsets = part(offsets, active, index)
        indices = _offset_indices(base, starts, offsets)
        if op.name == "vector.gather":
            return gathered(base, indices, active, lanes, element)
        if len(np.unique(integers(offsets))) < offsets.shape[0]:
            raise Undefined("has two lanes with the same index")
        return scattered(base, indices, active, lanes, element)

    return run


@operation("vector.type_cast")
def type_cast(op: Op) -> Run:
    shape = op.type.sizes
    row = (math.prod(shape), *op.type.lanes)

    def run(memref: MemRef) -> MemRef:
        whole = memref.buffer
        cut = slice(memref.offset, memref.offset + math.prod(memref.shape))
        data, origins = whole.data[cut], whole.tracked()[cut]
        origins = origins.reshape(row + origins.shape[data.ndim :])
        start = whole.start + memref.offset * whole.data.strides[0]
        buffer = Buffer(whole.allocation, whole.element, data.reshape(row), origins, start)
        return MemRef(buffer, 0, shape, dense_strides(shape))

    return run
