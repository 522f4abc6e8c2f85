"""Making tensors, and their single elements. What `tensor.empty` leaves unspecified is poison."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.memory import checked_indices
from ...core.operation import Op, Run, operation, yields
from ...core.overwriting import detached, scratch_of
from ...core.values import Value, all_poison, join, split
from ...errors import Undefined
from ...numeric.floats import reinterpreted
from ..elements import (
    Shape,
    assembled,
    broadcast,
    check_shape,
    element_at,
    generated,
    grid,
    replaced,
    shape_of,
)

yields("tensor.yield")


def result_shape(op: Op, dynamic_sizes: Sequence[Value]) -> Shape:
    """The shape of the result's array, checked for room."""
    shape = op.type.with_sizes(dynamic_sizes) + op.type.lanes
    op.runtime.reserve(shape)
    return shape


@operation("tensor.empty")
def empty(op: Op) -> Run:
    origin = op.origin("gave elements that were never written")
    return lambda *sizes: all_poison(origin, op.type.element, result_shape(op, sizes))


@operation("tensor.splat")
def splat(op: Op) -> Run:
    return lambda value, *sizes: broadcast(value, result_shape(op, sizes), op.type.element)


@operation("tensor.from_elements")
def from_elements(op: Op) -> Run:
    return lambda *values: assembled(values, result_shape(op, ()), op.type.element)


@operation("tensor.generate")
def generate(op: Op) -> Run:
    def run(*sizes: Value) -> Value:
        shape = result_shape(op, sizes)[: len(op.regions[0].arguments)]
        return generated(op.regions[0], grid(shape), shape, op.type)

    return run


@operation("tensor.rank", elementwise=True)
def rank(op: Op) -> Run:
    return lambda tensor: len(shape_of(tensor, op.operand_types[0]))


@operation("tensor.dim", elementwise=True)
def dim(op: Op) -> Run:
    def run(tensor: Value, axis: Value) -> Value:
        shape = shape_of(tensor, op.operand_types[0])
        if isinstance(axis, int) and 0 <= axis < len(shape):
            return shape[axis]
        axes = np.asarray(axis)
        if (wrong := axes[(axes < 0) | (axes >= len(shape))]).size:
            raise Undefined(f"asks for dimension {wrong[0]} of a tensor of rank {len(shape)}")
        return np.array(shape, op.type.element.dtype)[axes]

    return run


@operation("tensor.extract", elementwise=True)
def extract(op: Op) -> Run:
    source = op.operand_types[0]
    if source.lanes:
        return lambda tensor, *indices: detached(op, element_at(tensor, indices, source))
    return lambda tensor, *indices: element_at(tensor, indices, source)


@operation("tensor.insert")
def insert(op: Op) -> Run:
    def run(value: Value, tensor: Value, *indices: Value) -> Value:
        index = checked_indices(indices, shape_of(tensor, op.type))
        return replaced(tensor, index, value, op.type.element, scratch_of(op))

    return run


@operation("tensor.cast")
def cast(op: Op) -> Run:
    def run(tensor: Value) -> Value:
        check_shape(shape_of(tensor, op.type), op.type)
        return tensor

    return run


@operation("tensor.bitcast")
def bitcast(op: Op) -> Run:
    source = op.operand_types[0].element

    def run(tensor: Value) -> Value:
        check_shape(tensor.shape, op.type)
        data, origins = split(tensor, source)
        return join(reinterpreted(data, source, op.type.element), origins)

    return run
