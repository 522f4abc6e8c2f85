"""`pack` and `unpack`, which MLIR 19 has in `tensor` and later versions in `linalg`."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import numpy as np

from ..core.operation import Op, Run
from ..core.types import DYNAMIC
from ..core.values import Value
from ..errors import Mismatch, Undefined, Unsupported
from .elements import Shape, broadcast, contents, delivered, part, replaced, reshaped, transposed


class _Tiling:
    """How the dimensions of a plain array lie in the packed one."""

    def __init__(self, op: Op, rank: int) -> None:
        if op.operand_types[0].lanes:
            raise Unsupported("its elements are vectors")
        self.positions: list[int] = op.get("inner_dims_pos")
        self.outer: list[int] = op.get("outer_dims_perm") or list(range(rank))
        first_tile = len(op.operands) - op.get("static_inner_tiles").count(DYNAMIC)
        self.has_padding = first_tile > 2
        self.tiles = op.mixed("static_inner_tiles", slice(first_tile, None))
        self.order: list[int] = []
        """The packed dimensions, with each tile directly after the dimension that counts it."""
        for axis in range(rank):
            self.order.append(self.outer.index(axis))
            if axis in self.positions:
                self.order.append(rank + self.positions.index(axis))

    def padded(self, plain: Shape, packed: Shape, operands: Sequence[Value]) -> Shape:
        """The shape that the tiles cover. It checks that they are those of the packed array."""
        tiles = self.tiles(operands)
        tile_of = dict(zip(self.positions, tiles, strict=True))
        counts = [packed[self.outer.index(axis)] for axis in range(len(plain))]
        padded = tuple(count * tile_of.get(axis, 1) for axis, count in enumerate(counts))
        fits = (
            size <= room if axis in tile_of else size == room
            for axis, (size, room) in enumerate(zip(plain, padded, strict=True))
        )
        if list(packed[len(plain) :]) != tiles or not all(fits):
            raise Mismatch(
                f"has the shapes {list(plain)} and {list(packed)}, "
                f"which do not fit tiles of {tiles}"
            )
        return padded


def pack(op: Op) -> Run:
    element = op.operand_types[0].element
    tiling = _Tiling(op, len(op.operand_types[0].shape or ()))

    def run(*operands: Value) -> Value:
        source, packed = contents(operands[0]), operands[1].shape
        padded = tiling.padded(source.shape, packed, operands)
        if padded != source.shape:
            if not tiling.has_padding:
                raise Undefined(
                    f"has no padding value, but its tiles cover the shape {list(padded)}, "
                    f"and its source has {list(source.shape)}"
                )
            spare = (padded[axis] - source.shape[axis] for axis in tiling.positions)
            if op.name == "linalg.pack" and any(map(operator.ge, spare, tiling.tiles(operands))):
                raise Undefined(f"pads the shape {list(source.shape)} with whole tiles")
            padding = broadcast(operands[2], padded, element)
            source = replaced(padding, tuple(map(slice, source.shape)), source, element)
        tiled = reshaped(source, [packed[axis] for axis in tiling.order], element)
        return delivered(transposed(tiled, np.argsort(tiling.order).tolist(), element), operands[1])

    return run


def unpack(op: Op) -> Run:
    element = op.operand_types[0].element
    tiling = _Tiling(op, len(op.operand_types[1].shape or ()))

    def run(*operands: Value) -> Value:
        source, plain = contents(operands[0]), operands[1].shape
        padded = tiling.padded(plain, source.shape, operands)
        whole = reshaped(transposed(source, tiling.order, element), padded, element)
        return delivered(part(whole, tuple(map(slice, plain)), element), operands[1])

    return run
