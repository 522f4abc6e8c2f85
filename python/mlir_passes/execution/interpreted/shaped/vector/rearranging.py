"""The operations that build vectors, take them apart, or move their elements or bits."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...core.memory import checked_indices
from ...core.operation import Constant, Op, Run, operation, returning
from ...core.types import DYNAMIC, VSCALE, Array, element_named
from ...core.values import Poison, Value, all_poison, item, join, poison_of, rearranged, split
from ...errors import Undefined
from ...numeric.floats import reinterpreted
from ..elements import Shape, assembled, broadcast, part, replaced, reshaped, transposed
from .lanes import block_slices


@operation("vector.vscale", elementwise=True)
def vscale(op: Op) -> Constant:
    return Constant(VSCALE)


@operation("vector.step")
def step(op: Op) -> Constant:
    return Constant(op.type.element.cast(np.arange(op.type.sizes[0])))


@operation("vector.broadcast", "vector.splat")
def broadcast_(op: Op) -> Run:
    shape, element = op.type.sizes, op.type.element
    return lambda value: broadcast(value, shape, element)


@operation("vector.from_elements")
def from_elements(op: Op) -> Run:
    return lambda *scalars: assembled(scalars, op.type.sizes, op.type.element)


@operation("vector.to_elements")
def to_elements(op: Op) -> Run:
    element = op.type.element
    return returning(
        op, lambda vector: [item(vector, i, element) for i in np.ndindex(vector.shape)]
    )


def _at_position(op: Op, vector: int, access: Callable[..., Value]) -> Run:
    """The result is poison if the position is, or lies outside the operand `vector`."""
    static = op.get("static_position", [DYNAMIC] * (len(op.operands) - vector - 1))
    shape, outside = op.operand_types[vector].sizes, op.origin("had a position outside its vector")

    def run(*operands: Value) -> Value:
        dynamic = iter(operands[vector + 1 :])
        position = tuple(next(dynamic) if each == DYNAMIC else each for each in static)
        for index, size in zip(position, shape, strict=False):
            if isinstance(index, Poison):
                return poison_of(index.origin, op.type)
            if not 0 <= index < size:
                return poison_of(outside, op.type)
        return access(position, *operands[: vector + 1])

    return run


@operation("vector.extract", "vector.extractelement")
def extract(op: Op) -> Run:
    take = item if op.type.kind == "scalar" else part
    return _at_position(op, 0, lambda position, vector: take(vector, position, op.type.element))


@operation("vector.insert", "vector.insertelement")
def insert(op: Op) -> Run:
    element = op.type.element
    return _at_position(op, 1, lambda position, new, old: replaced(old, position, new, element))


@operation("vector.extract_strided_slice")
def extract_strided_slice(op: Op) -> Run:
    index = block_slices(op.get("offsets"), op.type.sizes)
    return lambda vector: part(vector, index, op.type.element)


@operation("vector.insert_strided_slice")
def insert_strided_slice(op: Op) -> Run:
    offsets, sizes = op.get("offsets"), op.operand_types[0].sizes
    index = block_slices(offsets, (1,) * (len(offsets) - len(sizes)) + sizes)
    return lambda new, old: replaced(old, index, new, op.type.element)


def _subvector(op: Op, short: Value, long: Value) -> tuple[slice]:
    """Where one vector lies in a scalable one. `short` and `long` are the types in the IR."""
    scale = VSCALE if short.scalable_dims[0] else 1
    first, size = op.get("pos") * scale, short.shape[0] * scale
    if first + size > long.shape[0] * VSCALE:
        raise Undefined(f"leaves its vector, as vscale is {VSCALE}")
    return (slice(first, first + size),)


@operation("vector.scalable.extract")
def scalable_extract(op: Op) -> Run:
    types = op.ir.result.type, op.ir.operands[0].type
    return lambda vector: part(vector, _subvector(op, *types), op.type.element)


@operation("vector.scalable.insert")
def scalable_insert(op: Op) -> Run:
    types = op.ir.operands[0].type, op.ir.result.type
    return lambda new, old: replaced(old, _subvector(op, *types), new, op.type.element)


@operation("vector.shuffle")
def shuffle(op: Op) -> Run:
    rows, element = op.get("mask"), op.type.element
    # The index -1 finds this row.
    spare = [all_poison(op.origin("had -1 in its mask"), element, (1, *op.type.sizes[1:]))]
    spare *= -1 in rows

    def move(*arrays: Array) -> Array:
        return np.asarray(np.concatenate([np.atleast_1d(array) for array in arrays])[rows])

    return lambda a, b: rearranged(move, element, a, b, *spare)


@operation("vector.interleave")
def interleave(op: Op) -> Run:
    shape, element = op.type.sizes, op.type.element
    return lambda a, b: rearranged(lambda *both: np.stack(both, -1).reshape(shape), element, a, b)


@operation("vector.deinterleave")
def deinterleave(op: Op) -> Run:
    return lambda vector: [part(vector, np.s_[..., n::2], op.type.element) for n in (0, 1)]


@operation("vector.shape_cast")
def shape_cast(op: Op) -> Run:
    shape, element = op.type.sizes, op.type.element
    return lambda vector: reshaped(vector, shape, element)


@operation("vector.transpose")
def transpose(op: Op) -> Run:
    permutation = op.get("permutation")
    return lambda vector: transposed(vector, permutation, op.type.element)


@operation("vector.flat_transpose")
def flat_transpose(op: Op) -> Run:
    """Its matrices are in column-major order, which is LLVM's default."""
    shape = op.get("columns"), op.get("rows")
    return lambda vector: rearranged(lambda a: a.reshape(shape).T.ravel(), op.type.element, vector)


@operation("vector.reshape")
def reshape(op: Op) -> Run:
    tile, element = op.get("fixed_vector_sizes"), op.type.element
    unset = poison_of(op.origin("left elements undefined"), op.type)

    def places(valid: Sequence[int], shape: Shape) -> tuple[Array, ...]:
        """Where the elements of the valid shape lie in a vector, in row-major order."""
        op.runtime.reserve(valid)
        outer = list(np.indices(valid).reshape(len(valid), -1))
        inner = []
        for axis, size in enumerate(tile, len(valid) - len(tile)):
            outer[axis], rest = divmod(outer[axis], size)
            inner.append(rest)
        return checked_indices(outer + inner, shape)

    def run(*operands: Value) -> Value:
        vector, (_, before, after) = operands[0], (operands[each] for each in op.segments)
        if math.prod(before) != math.prod(after):
            raise Undefined(f"cannot give the shape {list(after)} to data of shape {list(before)}")
        data = part(vector, places(before, vector.shape), element)
        return replaced(unset, places(after, unset.shape), data, element)

    return run


@operation("vector.bitcast")
def bitcast(op: Op) -> Run:
    """The first element has the lowest bits, as on a little-endian processor."""
    source, target, shape = op.operand_types[0].element, op.type.element, op.type.sizes
    before, after = (element_named(f"ui{each.width}") for each in (source, target))
    unit = math.gcd(source.width, target.width)
    room = np.dtype(np.uint64 if max(source.width, target.width) <= 64 else object)
    down, up = (np.arange(0, each.width, unit).astype(room) for each in (source, target))

    def run(vector: Value) -> Value:
        data, origins = split(vector, source)
        words = reinterpreted(data.reshape(-1, 1), source, before).astype(room)
        pieces = (words >> down) & ((1 << unit) - 1)
        words = after.cast((pieces.reshape(-1, len(up)) << up).sum(1))
        if origins is not None:
            origins = origins.repeat(len(down)).reshape(-1, len(up)).max(1).reshape(shape)
        return join(reinterpreted(words, after, target).reshape(shape), origins)

    return run
