"""The operations that take parts of tensors, or replace them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...core.memory import checked_indices
from ...core.operation import Op, Run, operation
from ...core.overwriting import Scratch, detached, scratch_of
from ...core.values import Value, rearranged
from ...errors import Mismatch, Undefined
from ..elements import (
    Shape,
    integers,
    part,
    replaced,
    reshaped,
    shape_of,
)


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
        found = rearranged(
            lambda array: np.broadcast_to(array[index], whole).reshape(shape), element, operands[0]
        )
        return detached(op, found)

    return run


@operation("tensor.insert_slice")
def insert_slice(op: Op) -> Run:
    locate, source_type = _slices(op), op.operand_types[0]
    element, dynamic = source_type.element, op.segments[-2]

    def run(*operands: Value, scratch: Scratch | None = None) -> Value:
        source, destination = operands[:2]
        index, sizes = locate(operands, destination.shape)
        if (shape := shape_of(source, source_type)) != source_type.with_sizes(operands[dynamic]):
            raise Mismatch(f"inserts the shape {list(shape)} into a slice of the sizes {sizes}")
        if 0 in sizes:
            return destination
        source = reshaped(source, (*sizes, *source_type.lanes), element)
        if part(destination, index, element).shape != source.shape:
            raise Undefined("inserts several elements at one place, with a stride of 0")
        return replaced(destination, index, source, element, scratch or scratch_of(op))

    return run


@operation("tensor.parallel_insert_slice")
def parallel_insert_slice(op: Op) -> Run:
    assert op.parent
    assert op.parent.parent
    shared, insert, number = op.parent.parent.shared, insert_slice(op), op.operands[1]

    def run(source: Value, _: Value, *rest: Value) -> None:
        outputs = shared["outputs"]
        scratch, old = outputs[number]
        outputs[number] = scratch, insert(source, old, *rest, scratch=scratch)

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
            raise Mismatch(f"has a source of the shape {[*source.shape]}, and needs {[*shape]}")

        def move(old: Value, new: Value) -> Value:
            copy = old.copy()
            copy.transpose(order)[index] = new.reshape(shape)
            return copy

        return rearranged(move, op.type.element, destination, source)

    return run
