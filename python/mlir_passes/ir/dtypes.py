"""The NumPy type of an MLIR element type: one answer for constants, `jit` and `interpret`.

Importing this module imports NumPy, so import it where it is needed.
"""

from __future__ import annotations

import functools
import importlib
import re
from typing import Any

import numpy as np

_NAMES = {
    "i1": "bool",
    "index": "int64",
    "bf16": "bfloat16",
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"complex<f{bits}>": f"complex{2 * bits}" for bits in (32, 64)},
}
_INTEGER = re.compile(r"([su]?)i(\d+)")
_NARROW_FLOAT = re.compile(r"f(\d)(E\dM\d\w*)")


def dtype_of(element_type: object) -> np.dtype[Any]:
    """The dtype that holds an element of this type, or of its text.

    Signless integers are signed, and `i1` is `bool`. A width that neither NumPy nor `ml_dtypes`
    has takes the next one up, and beyond 64 bits that is `object`, for Python's integers. Raises
    `TypeError` if there is none.
    """
    return _dtype(str(element_type))


def integer_width(element_type: object) -> int | None:
    """The bits of an integer type or of `index`, and `None` for any other type."""
    name = str(element_type)
    return int(match[2]) if (match := _INTEGER.fullmatch(name)) else {"index": 64}.get(name)


def bit_width(element_type: object) -> int:
    """The bits that an element has in MLIR, which may be fewer or more than its dtype's."""
    narrow = _NARROW_FLOAT.fullmatch(str(element_type))
    width = int(narrow[1]) if narrow else integer_width(element_type)
    return width or 8 * dtype_of(element_type).itemsize


def wrap_integers(values: Any, element_type: object) -> np.ndarray[Any, Any]:
    """A new array of an integer type's dtype, with as many of each value's low bits as it has."""
    dtype, bits, given = dtype_of(element_type), bit_width(element_type), np.asarray(values)
    is_unsigned = str(element_type)[0] == "u" or dtype.kind == "b"
    if "O" in (given.dtype.kind, dtype.kind):
        lowest = 0 if is_unsigned else -(1 << bits - 1)
        wrapped = [(int(value) - lowest) % (1 << bits) + lowest for value in given.flat]
        return np.array(wrapped, dtype).reshape(given.shape)
    spare = 8 * dtype.itemsize - bits
    whole = given.astype(f"{'u' if is_unsigned else 'i'}{dtype.itemsize}")
    whole <<= spare
    whole >>= spare
    return whole.astype(dtype, copy=False)


@functools.cache
def _dtype(text: str) -> np.dtype[Any]:
    name = _NAMES.get(text, "")
    if not name and (integer := _INTEGER.fullmatch(text)) and 0 < (bits := int(integer[2])) < 2**24:
        if bits > 64:
            return np.dtype(object)
        room = bits if bits in (2, 4) else next(size for size in (8, 16, 32, 64) if size >= bits)
        name = f"{'u' * (integer[1] == 'u')}int{room}"
    elif narrow := _NARROW_FLOAT.fullmatch(text):
        name = f"float{narrow[1]}_{narrow[2].lower()}"
    if name and not hasattr(np, name):
        importlib.import_module("ml_dtypes")  # It teaches NumPy the name.
    if name not in np.sctypeDict:
        raise TypeError(f"NumPy has no type for elements of type {text}")
    return np.dtype(name)


def limits_of(dtype: np.dtype[Any]) -> Any:
    """`numpy.finfo`, for any float."""
    return importlib.import_module("ml_dtypes").finfo(dtype)
