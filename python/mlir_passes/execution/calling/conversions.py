"""Checking Python values against the types of a signature."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from ...model.errors import quoted
from ..value_types import POINTER, ValueType
from .arrays import Array


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with shape {value.shape}"
    return quoted(value)


def _from_numbers(kind: ValueType, value: Any, what: str) -> Array:
    """Converts Python numbers, which have no width, as long as they keep their meaning."""
    dtype, given = kind.dtype, np.asarray(value, object)
    bits = kind.integer_bits
    accepted = numbers.Integral if bits else numbers.Complex if dtype.kind == "c" else numbers.Real
    items = [item.item() if isinstance(item, np.generic) else item for item in given.flat]
    if not all(isinstance(item, accepted) for item in items):
        advice = ""
        if kind.element == POINTER:
            advice = "; to pass arrays, give jit() the module before it is lowered to LLVM"
        raise TypeError(f"{what} must be {kind.text}, got {_describe(value)}{advice}")
    if bits is None:
        return np.array(items, dtype).reshape(given.shape)
    low = -(1 << bits - 1) if dtype.name.startswith("int") else 0
    high = (1 << bits) - 1 + (0 if kind.is_signless else low)
    for item in items:
        if not low <= item <= high:
            raise ValueError(f"{what} must be {kind.text}, from {low} to {high}, got {item}")
    wrapped = np.array([item % (1 << bits) for item in items], f"u{dtype.itemsize}")
    return wrapped.view(dtype).reshape(given.shape)


def as_scalar(kind: ValueType, value: Any, what: str) -> bytes:
    """The bytes of a scalar. `what` names it in an error."""
    array = _from_numbers(kind, value, what)
    if array.ndim:
        raise TypeError(f"{what} must be {kind.text}, got {_describe(value)}")
    return array.tobytes()


def as_array(kind: ValueType, value: Any, what: str, *, in_place: bool) -> Array:
    """An array of the type's shape and elements. If `in_place`, it shares `value`'s memory."""
    dtype = kind.dtype
    if type(value) is np.ndarray:
        array = value
    elif hasattr(value, "__array__") and not (in_place and isinstance(value, np.generic)):
        array = np.asarray(value)
    elif in_place:
        raise TypeError(
            f"{what} must be {kind.text}, which needs a NumPy array to write to, "
            f"got {_describe(value)}"
        )
    else:
        array = _from_numbers(kind, value, what)

    if array.dtype != dtype:
        # An .npy file holds the types of `ml_dtypes` as plain bytes.
        is_saved = dtype.kind == "V" and array.dtype == f"V{dtype.itemsize}"
        if is_saved or (
            kind.is_signless and array.dtype.name == f"u{dtype.name}" and array.dtype.isnative
        ):
            array = array.view(dtype)
        elif not in_place and array.dtype.newbyteorder() == dtype:
            array = array.astype(dtype)
        else:
            raise TypeError(
                f"{what} must be {kind.text}, an array of {dtype}, got {_describe(array)}"
            )
    shape = kind.shape
    if shape is not None and shape != array.shape:
        pairs = zip(shape, array.shape, strict=False)
        if len(shape) != array.ndim or any(size not in (None, got) for size, got in pairs):
            raise ValueError(f"{what} must be {kind.text}, got {_describe(array)}")
    return array
