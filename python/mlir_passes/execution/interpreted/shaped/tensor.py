"""The `tensor` dialect. What `tensor.empty` leaves unspecified is poison."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.memory import checked_indices
from ..core.operation import Op, Run, operation, yields
from ..core.values import Value, all_poison, join, rearranged, split
from ..errors import Undefined
from ..numeric.floats import reinterpreted
from . import packing
from .elements import (
    Shape,
    assembled,
    broadcast,
    check_shape,
    element_at,
    generated,
    grid,
    integers,
    part,
    replaced,
    reshaped,
    shape_of,
)

yields("tensor.yield")
operation("tensor.pack")(packing.pack)
operation("tensor.unpack")(packing.unpack)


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
    return lambda tensor, *indices: element_at(tensor, indices, op.operand_types[0])


@operation("tensor.insert")
def insert(op: Op) -> Run:
    return lambda value, tensor, *indices: replaced(
        tensor, checked_indices(indices, shape_of(tensor, op.type)), value, op.type.element
    )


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


def _with_shape(op: Op, tensor: Value, shape: Sequence[int]) -> Value:
    before = shape_of(tensor, op.type)
    if min(shape, default=0) < 0 or math.prod(shape) != math.prod(before):
        raise Undefined(f"cannot give the shape {list(shape)} to a tensor of shape {list(before)}")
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
            raise Undefined(f"cannot expand the shape {list(before)} to {shape}")
        return _with_shape(op, operands[0], shape)

    return run


@operation("tensor.concat")
def concat(op: Op) -> Run:
    axis = op.get("dim")

    def run(*tensors: Value) -> Value:
        if len({each.shape[:axis] + each.shape[axis + 1 :] for each in tensors}) > 1:
            shapes = " and ".join(str(list(each.shape)) for each in tensors)
            raise Undefined(f"cannot join the shapes {shapes} along dimension {axis}")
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


def _slices(op: Op) -> Callable[[Sequence[Value], Shape], tuple[tuple[slice, ...], list[int]]]:
    """From the operands and a shape to the NumPy index of a slice of it, and the slice's sizes."""
    names = "static_offsets", "static_sizes", "static_strides"
    lists = list(map(op.mixed, names, op.segments[-3:]))

    def locate(operands: Sequence[Value], shape: Shape) -> tuple[tuple[slice, ...], list[int]]:
        offsets, sizes, strides = (each(operands) for each in lists)
        index = []
        for first, size, stride, bound in zip(offsets, sizes, strides, shape, strict=False):
            last = first + (size - 1) * stride
            if size < 0 or (0 not in sizes and not (0 <= first < bound and 0 <= last < bound)):
                raise Undefined(
                    f"is out of bounds: the slice has the offsets {offsets}, sizes {sizes} and "
                    f"strides {strides}, and the tensor the shape {list(shape)}"
                )
            end = last + (1 if stride >= 0 else -1)
            index.append(slice(first, end if end >= 0 else None, stride or 1))
        return tuple(index), sizes

    return locate


@operation("tensor.extract_slice")
def extract_slice(op: Op) -> Run:
    locate, lanes, element = _slices(op), op.type.lanes, op.type.element
    dynamic = op.segments[-2]

    def run(*operands: Value) -> Value:
        index, sizes = locate(operands, operands[0].shape)
        shape = op.type.with_sizes(operands[dynamic]) + lanes
        if 0 in sizes:
            return np.empty(shape, element.dtype)
        whole = (*sizes, *lanes)  # A stride of zero repeats an element.
        return rearranged(
            lambda array: np.broadcast_to(array[index], whole).reshape(shape), element, operands[0]
        )

    return run


@operation("tensor.insert_slice")
def insert_slice(op: Op) -> Run:
    locate, source_type = _slices(op), op.operand_types[0]
    element, dynamic = source_type.element, op.segments[-2]

    def run(*operands: Value) -> Value:
        source, destination = operands[:2]
        index, sizes = locate(operands, destination.shape)
        if (shape := shape_of(source, source_type)) != source_type.with_sizes(operands[dynamic]):
            raise Undefined(f"inserts the shape {list(shape)} into a slice of the sizes {sizes}")
        if 0 in sizes:
            return destination
        source = reshaped(source, (*sizes, *source_type.lanes), element)
        if part(destination, index, element).shape != source.shape:
            raise Undefined("inserts several elements at one place, with a stride of 0")
        return replaced(destination, index, source, element)

    return run


@operation("tensor.parallel_insert_slice")
def parallel_insert_slice(op: Op) -> Run:
    assert op.parent
    assert op.parent.parent
    shared, insert, number = op.parent.parent.shared, insert_slice(op), op.operands[1]

    def run(source: Value, _: Value, *rest: Value) -> None:
        outputs = shared["outputs"]
        outputs[number] = insert(source, outputs[number], *rest)

    return run


def _coordinates(op: Op, indices: Value, axes: list[int], shape: Shape) -> tuple[Any, ...]:
    """The NumPy index of a gather or a scatter, for an array that has `axes` first."""
    table = integers(indices)
    index = checked_indices(list(np.moveaxis(table, -1, 0)), [shape[axis] for axis in axes])
    rows = table.reshape(-1, len(axes))
    if "unique" in op.ir.attributes and len(np.unique(rows, axis=0)) < len(rows):
        raise Undefined("has equal coordinates in spite of unique")
    return index


def _first(axes: list[int], rank: int) -> list[int]:
    return axes + [axis for axis in range(rank) if axis not in axes]


@operation("tensor.gather")
def gather(op: Op) -> Run:
    axes = op.get("gather_dims")

    def run(source: Value, indices: Value) -> Value:
        index = _coordinates(op, indices, axes, source.shape)
        order = _first(axes, len(source.shape))
        found = rearranged(lambda array: array.transpose(order)[index], op.type.element, source)
        if len(shape_of(found, op.type)) == len(op.type.shape or ()):
            return found
        ones = [1 if axis in axes else size for axis, size in enumerate(source.shape)]
        return reshaped(found, (*indices.shape[:-1], *ones), op.type.element)

    return run


@operation("tensor.scatter")
def scatter(op: Op) -> Run:
    axes = op.get("scatter_dims")

    def run(source: Value, destination: Value, indices: Value) -> Value:
        index = _coordinates(op, indices, axes, destination.shape)
        order = _first(axes, len(destination.shape))
        shape = (*indices.shape[:-1], *(destination.shape[axis] for axis in order[len(axes) :]))
        if [n for n in shape if n != 1] != [n for n in source.shape if n != 1]:
            raise Undefined(f"has a source of the shape {[*source.shape]}, and needs {[*shape]}")

        def move(old: Value, new: Value) -> Value:
            copy = old.copy()
            copy.transpose(order)[index] = new.reshape(shape)
            return copy

        return rearranged(move, op.type.element, destination, source)

    return run
