"""Dense, splat and `dense_resource` attributes, to and from NumPy arrays.

Importing this module imports NumPy, so import it where it is needed.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..host import host_of
from ..host.elements import dense_from_bytes
from ..host.internals.raw_elements import dense_bytes, resource_bytes
from .attributes import as_elements
from .dtypes import dtype_of, integer_width, wrap_integers


def _width(element_type: Any, dtype: np.dtype[Any]) -> int:
    """The bits that MLIR stores, in as few whole bytes as hold them."""
    return integer_width(element_type) or 8 * dtype.itemsize


def _decode(data: bytes, element_type: Any, count: int) -> NDArray[Any] | None:
    """`None` if these are not the bytes of `count` elements."""
    dtype = dtype_of(element_type)
    width = _width(element_type, dtype)
    size = -(-width // 8)
    raw = np.frombuffer(data, np.uint8)
    if width == 1 and raw.size == -(-count // 8):
        raw = np.unpackbits(raw, count=count, bitorder="little")
    if raw.size != count * size:
        return None
    if dtype.kind == "O":
        numbers = [int.from_bytes(row, "little") for row in raw.reshape(count, size)]
        return wrap_integers(np.array(numbers, object), element_type)
    if size < dtype.itemsize:
        raw = np.pad(raw.reshape(count, size), ((0, 0), (0, dtype.itemsize - size))).ravel()
    if dtype.kind == "b":
        return raw.astype(bool)
    spare = 8 * dtype.itemsize - width if dtype.kind in "iu" else 0
    return raw.view(dtype) << spare >> spare if spare else raw.view(dtype)


def _encode(array: NDArray[Any], element_type: Any) -> NDArray[np.uint8]:
    flat = np.require(array, requirements=["C", "A"]).reshape(-1)
    width = _width(element_type, flat.dtype)
    if flat.dtype == object:
        rows = ((int(each) % (1 << width)).to_bytes(-(-width // 8), "little") for each in flat)
        return np.frombuffer(b"".join(rows), np.uint8)
    if flat.dtype.kind == "b" or width == 8 * flat.itemsize:
        return flat.view(np.uint8)
    bits: NDArray[Any] = flat.view(f"u{flat.itemsize}") & ((1 << width) - 1)
    return bits.view(np.uint8).reshape(-1, flat.itemsize)[:, : -(-width // 8)].flatten()


def _shaped(data: bytes, type: Any, *, is_splat: bool) -> NDArray[Any]:
    array = _decode(data, type.element_type, 1 if is_splat else math.prod(type.shape))
    if array is None:
        raise ValueError(f"a constant of type {type} cannot be made of its {len(data)} bytes")
    return np.broadcast_to(array.reshape(() if is_splat else type.shape), type.shape)


def to_array(attribute: Any) -> NDArray[Any] | None:
    """A read-only array; `None` for any other attribute, and for a resource without data.

    A splat takes the room of one element. A dense attribute of one of NumPy's own integer or float
    types is not copied, and others are copied once, since the bindings do not expose them.
    """
    ir = host_of(attribute).ir
    elements = as_elements(attribute)
    if elements is None:
        return None
    type = ir.ShapedType(elements.type)
    dtype = dtype_of(type.element_type)
    if 0 in type.shape:
        return _shaped(b"", type, is_splat=False)
    if isinstance(elements, ir.DenseResourceElementsAttr):
        data = resource_bytes(ir, elements)
        return None if data is None else _shaped(data, type, is_splat=False)
    if not elements.is_splat and _is_exposed(type.element_type, dtype):
        return np.broadcast_to(np.asarray(memoryview(elements)).view(dtype), type.shape)
    return _shaped(dense_bytes(ir, elements), type, is_splat=elements.is_splat)


def _is_exposed(element_type: Any, dtype: np.dtype[Any]) -> bool:
    if dtype.kind in "iu":
        return _width(element_type, dtype) == 8 * dtype.itemsize
    return str(element_type) in ("f16", "f32", "f64")


def from_array(array: ArrayLike, type: Any, *, resource: str | None = None) -> Any:
    """An attribute of a shaped type, with the array cast as by `astype` and broadcast to it.

    With `resource`, it is a `dense_resource` of that name, or of a similar one if that is taken.
    A resource shares the array's memory where it can, so the array must not change afterwards.
    """
    ir = host_of(type).ir
    type = ir.ShapedType(type)
    values = np.broadcast_to(array, type.shape)
    if resource is None and values.size and not any(values.strides):
        values = values.flat[:1]
    values = values.astype(dtype_of(type.element_type), copy=False)
    data = _encode(values, type.element_type)
    if resource is None:
        return dense_from_bytes(ir, data, type)
    return ir.DenseResourceElementsAttr.get_from_buffer(
        data,
        resource,
        type,
        alignment=values.dtype.alignment,
        context=type.context,
    )
