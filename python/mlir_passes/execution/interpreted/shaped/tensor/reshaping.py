"""The operations that reshape, join and pad tensors."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...core.operation import Op, Run, operation
from ...core.values import Value, rearranged
from ...errors import Mismatch
from .. import packing
from ..elements import (
    Shape,
    broadcast,
    check_shape,
    generated,
    integers,
    part,
    replaced,
    reshaped,
    shape_of,
)

operation("tensor.pack")(packing.pack)
operation("tensor.unpack")(packing.unpack)


def _with_shape(op: Op, tensor: Value, shape: Sequence[int]) -> Value:
    before = shape_of(tensor, op.type)
    if min(shape, default=0) < 0 or math.prod(shape) != math.prod(before):
        raise Mismatch(f"cannot give the shape {list(shape)} to a tensor of shape {list(before)}")
    check_shape(tuple(shape), op.type)
    return reshaped(tensor, (*shape, *op.type.lanes), op.type.element)


def _collapsed(shape: Sequence[int], groups: list[list[int]]) -> Shape:
    return tuple(math.prod(shape[axis] for axis in group) for group in groups)


@operation("tensor.reshape")
def reshape(op: Op) -> Run:
    return lambda tensor, shape: _with_shape(op, tensor, integers(shape).tolist())


@operation("tensor.collapse_shape")
def collapse_shape(op: Op) -> Run:
    groups = op.get("reassociation")
    return lambda tensor: _with_shape(op, tensor, _collapsed(tensor.shape, groups))


@operation("tensor.expand_shape")
def expand_shape(op: Op) -> Run:
    groups, sizes = op.get("reassociation"), op.mixed("static_output_shape", slice(1, None))

    def run(*operands: Value) -> Value:
        shape, before = sizes(operands), shape_of(operands[0], op.type)
        if _collapsed(shape, groups) != before:
            raise Mismatch(f"cannot expand the shape {list(before)} to {shape}")
        return _with_shape(op, operands[0], shape)

    return run


@operation("tensor.concat")
def concat(op: Op) -> Run:
    axis = op.get("dim")

    def run(*tensors: Value) -> Value:
        if len({each.shape[:axis] + each.shape[axis + 1 :] for each in tensors}) > 1:
            shapes = " and ".join(str(list(each.shape)) for each in tensors)
            raise Mismatch(f"cannot join the shapes {shapes} along dimension {axis}")
        joined = rearranged(lambda *all: np.concatenate(all, axis), op.type.element, *tensors)
        check_shape(shape_of(joined, op.type), op.type)
        return joined

    return run


@operation("tensor.pad")
def pad(op: Op) -> Run:
    body, element = op.regions[0], op.type.element
    lows, highs = op.mixed("static_low", op.segments[1]), op.mixed("static_high", op.segments[2])
    is_uniform = body.is_elementwise and not any(
        set(each.operands) & set(body.arguments) for each in body.operations
    )

    def run(*operands: Value) -> Value:
        source, low, high = operands[0], lows(operands), highs(operands)
        sizes = shape_of(source, op.type)
        shape = tuple(map(sum, zip(low, sizes, high, strict=True)))
        op.runtime.reserve(shape)
        check_shape(shape, op.type)
        # Negative padding cuts elements off.
        kept = [range(max(-a, 0), n + min(b, 0)) for a, n, b in zip(low, sizes, high, strict=True)]
        inside = tuple(slice(max(a, 0), max(a, 0) + len(k)) for a, k in zip(low, kept, strict=True))
        source = part(source, tuple(slice(k.start, k.start + len(k)) for k in kept), element)
        if source.shape == shape + op.type.lanes:
            return source
        if is_uniform:
            padding = broadcast(body.run([0] * len(shape))[0], shape + op.type.lanes, element)
            return replaced(padding, inside, source, element)
        is_padding = np.ones(shape, bool)
        is_padding[inside] = False
        places = np.nonzero(is_padding)
        whole = replaced(np.zeros(shape + op.type.lanes, element.dtype), inside, source, element)
        return replaced(whole, places, generated(body, places, places[0].shape, op.type), element)

    return run
