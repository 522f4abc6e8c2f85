"""How elements lie in the memory of compiled code, where that is not as they do in NumPy.

LLVM takes the bits above an integer's width to be zero, and NumPy fills them with its sign. An
integer of over 64 bits is bytes to LLVM, and an object to NumPy.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...ir.dtypes import wrap_integers
from ..value_types import ValueType
from .arrays import Array

ALIGNMENT = 16
"""Of the widest integers, whose size is a multiple of it."""


def is_stored_as_it_is(kind: ValueType) -> bool:
    """Whether compiled code can work on the memory of an array that `as_array` has accepted."""
    return kind.dtype.kind != "O" and not (kind.dtype.kind == "i" and kind.has_spare_bits)


def stored_dtype(kind: ValueType) -> np.dtype[Any]:
    """The dtype of what `stored` gives."""
    if kind.dtype.kind != "O":
        return kind.dtype
    return np.dtype(f"V{-(-(kind.integer_bits or 0) // (8 * ALIGNMENT)) * ALIGNMENT}")


def stored(kind: ValueType, array: Array) -> Array:
    """The values as compiled code reads them. It may be `array` itself."""
    if is_stored_as_it_is(kind):
        return array
    unsigned, dtype = wrap_integers(array, f"ui{kind.integer_bits}"), stored_dtype(kind)
    if unsigned.dtype != object:
        return unsigned.view(dtype)
    data = b"".join(value.to_bytes(dtype.itemsize, "little") for value in unsigned.flat)
    return np.frombuffer(data, dtype).reshape(array.shape)


def loaded(kind: ValueType, array: Array) -> Array:
    """The values that compiled code has written. It may be `array` itself."""
    if kind.dtype.kind == "O":
        numbers = [int.from_bytes(value.tobytes(), "little") for value in array.flat]
        return wrap_integers(np.array(numbers, object).reshape(array.shape), kind.element)
    if kind.has_spare_bits and kind.integer_bits:
        return wrap_integers(array.view(f"u{array.itemsize}"), kind.element)
    return array
