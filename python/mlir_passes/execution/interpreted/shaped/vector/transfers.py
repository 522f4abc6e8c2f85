"""`vector.transfer_read` and `vector.transfer_write`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.operation import Op, Run, operation
from ...core.overwriting import detached, scratch_of
from ...core.types import Array, Type
from ...core.values import Value, rearranged
from ...errors import Unsupported
from ..elements import Shape, broadcast
from .lanes import active_lanes, block_indices, fits, gathered, read_block, scattered, write_block
from .masks import outer_mask


class _Transfer:
    """The block of the base that a vector stands for. A mask has the block's order."""

    def __init__(self, op: Op, vector: Type, base: Type) -> None:
        axes, lanes = op.get("permutation_map").positions, base.lanes
        sizes = vector.sizes[: len(axes)]
        if vector.element is not base.element or vector.sizes[len(axes) :] != lanes:
            raise Unsupported(f"the elements of {base.text} are not those of {vector.text}")
        size_of = dict(zip(axes, sizes, strict=True))
        self.extent = tuple(size_of.get(axis, 1) for axis in range(len(base.shape or ())))
        in_bounds = op.get("in_bounds") or [False] * len(axes)
        self._padded = [
            a for a, known in zip(axes, in_bounds, strict=True) if a is not None and not known
        ]
        self._outer_mask = outer_mask(op)
        self._mask = op.segments[-1]

        used = [axis for axis in axes if axis is not None]
        trailing = list(range(len(used), len(used) + len(lanes)))
        self._order = np.argsort(np.argsort(used)).tolist() + trailing
        self._inverse = np.argsort(self._order).tolist()
        self._squeezed = (*(size_of[axis] for axis in sorted(used)), *lanes)
        self._unbroadcast = (*(1 if axis is None else size_of[axis] for axis in axes), *lanes)
        self._shape, self.block_shape = vector.sizes, self.extent + lanes

    def to_vector(self, block: Array) -> Array:
        lanes = block.reshape(self._squeezed).transpose(self._order).reshape(self._unbroadcast)
        return lanes if lanes.shape == self._shape else np.broadcast_to(lanes, self._shape)

    def to_block(self, vector: Array) -> Array:
        lanes = vector.reshape([self._squeezed[axis] for axis in self._order])
        return lanes.transpose(self._inverse).reshape(self.block_shape)

    def active(
        self, operands: Sequence[Value], starts: Sequence[int], shape: Shape
    ) -> Array | None:
        """The elements of the block that are moved. `None` if it lies in the base and all are."""
        masks = [*operands[self._mask], self._outer_mask()]
        if all(mask is None for mask in masks) and fits(starts, self.extent, shape):
            return None
        active = active_lanes(self.extent, *masks)
        for axis in self._padded:
            np.moveaxis(active, axis, 0)[max(shape[axis] - starts[axis], 0) :] = False
        return active


@operation("vector.transfer_read")
def transfer_read(op: Op) -> Run:
    transfer, element = _Transfer(op, op.type, op.operand_types[0]), op.type.element
    _, indices, padding, _ = op.segments

    def run(*operands: Value) -> Value:
        base, starts = operands[0], operands[indices]
        active = transfer.active(operands, starts, base.shape)
        if active is None:
            block = read_block(base, starts, transfer.extent, element)
        else:
            others = broadcast(operands[padding][0], transfer.block_shape, element)
            block = gathered(base, block_indices(starts, active), active, others, element)
        return rearranged(transfer.to_vector, element, detached(op, block))

    return run


@operation("vector.transfer_write")
def transfer_write(op: Op) -> Run:
    transfer, element = _Transfer(op, *op.operand_types[:2]), op.operand_types[0].element
    indices = op.segments[2]

    def run(*operands: Value) -> Value:
        block = rearranged(transfer.to_block, element, operands[0])
        base, starts = operands[1], operands[indices]
        active = transfer.active(operands, starts, base.shape)
        if active is None:
            return write_block(base, starts, transfer.extent, block, element, scratch_of(op))
        return scattered(
            base, block_indices(starts, active), active, block, element, scratch_of(op)
        )

    return run
