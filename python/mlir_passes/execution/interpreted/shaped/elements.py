"""Reading and replacing parts of vectors and tensors, for the dialects that have them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.memory import MemRef, checked_indices, out_of_bounds
from ..core.operation import Region
from ..core.overwriting import Scratch
from ..core.types import INDEX, Array, Element, Type
from ..core.values import Value, defined, item, rearranged
from ..errors import Mismatch

Shape = tuple[int, ...]


def shape_of(value: Value, type: Type) -> Shape:
    """The shape of a vector, tensor or memref, without that of any vectors in it."""
    shape: Shape = value.shape
    return shape[: -len(type.lanes)] if type.lanes and type.kind == "tensor" else shape


def check_shape(shape: Shape, type: Type) -> None:
    """Raises unless a result of this type may have the shape."""
    if not type.allows(shape):
        raise Mismatch(f"gives the shape {list(shape)}, which does not fit {type.text}")


def check_same_shapes(first: Shape, second: Shape) -> None:
    """Raises if the shapes of two operands differ."""
    if first != second:
        raise Mismatch(f"has operands of the shapes {list(first)} and {list(second)}")


def contents(value: Value) -> Value:
    """A tensor itself, or a copy of what a memref holds."""
    return value.read() if isinstance(value, MemRef) else value


def delivered(result: Value, destination: Value) -> Value:
    """The result of an operation on tensors. One on memrefs writes it, and has none."""
    return destination.write(result) if isinstance(destination, MemRef) else result


def part(value: Value, index: Any, element: Element) -> Value:
    """What lies at a NumPy index, as an array."""
    if type(value) is np.ndarray:
        return np.asarray(value[index], value.dtype)
    return rearranged(lambda array: array[index], element, value)


def element_at(value: Value, indices: Sequence[Value], type: Type) -> Value:
    """One element of a tensor. If some indices are arrays, so is the result."""
    shape = shape_of(value, type)
    if type.lanes or not all(isinstance(index, int) for index in indices):
        return part(value, checked_indices(indices, shape), type.element)
    if not all(0 <= index < size for index, size in zip(indices, shape, strict=True)):
        raise out_of_bounds(indices, shape)
    return item(value, tuple(indices), type.element)


def replaced(
    value: Value,
    index: tuple[Any, ...],
    new: Value,
    element: Element,
    scratch: Scratch | None = None,
) -> Value:
    """A copy with something else at a NumPy index. With `scratch`, it may be the value itself."""
    if scratch is not None:
        return scratch.replaced(value, index, new, element)

    def move(old: Array, new: Array) -> Array:
        copy = old.copy()
        copy[(*index, ...)] = new
        return copy

    return rearranged(move, element, value, new)


def reshaped(value: Value, shape: Sequence[int], element: Element) -> Value:
    """The same elements in row-major order."""
    return rearranged(lambda array: array.reshape(shape), element, value)


def transposed(value: Value, permutation: Sequence[int], element: Element) -> Value:
    """Dimension `n` of the result is dimension `permutation[n]` of the value."""
    return rearranged(lambda array: array.transpose(permutation), element, value)


def broadcast(value: Value, shape: Shape, element: Element) -> Value:
    """A scalar or an array, repeated without taking room."""
    return rearranged(lambda array: np.broadcast_to(array, shape), element, value)


def assembled(values: Sequence[Value], shape: Shape, element: Element) -> Value:
    """An array of these scalars or vectors, in row-major order."""
    if not values:
        return np.empty(shape, element.dtype)
    return rearranged(lambda *arrays: np.stack(arrays).reshape(shape), element, *values)


def grid(shape: Shape) -> list[Array]:
    """For each dimension its indices, such that they broadcast to the shape."""
    return list(np.indices(shape, INDEX.dtype, sparse=True))


def generated(body: Region, indices: Sequence[Array], shape: Shape, type: Type) -> Value:
    """What a body yields for each position of a shape. `indices` broadcast to it."""
    if body.is_elementwise and indices and 0 not in shape and not type.lanes:
        return broadcast(body.run(indices)[0], shape, type.element)
    columns = [np.broadcast_to(each, shape) for each in indices]
    values = [body.run([int(each[at]) for each in columns])[0] for at in np.ndindex(shape)]
    return assembled(values, shape + type.lanes, type.element)


def integers(value: Value) -> Array:
    """Indices or sizes of any integer type, as `index`. None may be poison."""
    array: Array = defined(value)
    if array.dtype.hasobject:
        array = np.clip(array, INDEX.low, INDEX.high)
    return np.asarray(array, INDEX.dtype)
