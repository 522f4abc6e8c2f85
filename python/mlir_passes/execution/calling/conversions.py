"""Checking Python values against the types of a signature."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Iterable
from typing import Any

import ml_dtypes
import numpy as np

from ...ir.dtypes import bit_width, limits_of, wrap_integers
from ...model.errors import quoted
from ..value_types import POINTER, ValueType
from .arrays import Array
from .storage import stored


def as_numpy(value: Any) -> Array:
    """A view of whatever has `__array__`, also of a PyTorch tensor of a type that NumPy lacks."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return np.asarray(value)
    narrow = getattr(ml_dtypes, str(value.dtype).removeprefix("torch."), None)
    if narrow is None or not value.dtype.is_floating_point:
        return np.asarray(value.detach())
    bits = value.detach().view(getattr(torch, f"int{8 * value.element_size()}"))
    array: Array = np.asarray(bits).view(narrow)
    return array


def as_scalar(kind: ValueType, value: Any, what: str) -> bytes:
    """The bytes of a scalar, as compiled code reads them. `what` names it in an error."""
    return stored(kind, as_number(kind, value, what)).tobytes()


def as_number(kind: ValueType, value: Any, what: str) -> Array:
    """A scalar, as an array of rank 0 and of the type's dtype."""
    array = _from_numbers(kind, value, what)
    if array.ndim:
        raise TypeError(f"{what} must be {kind.text}, got {_describe(value)}")
    return array


def as_array(kind: ValueType, value: Any, what: str, *, in_place: bool) -> Array:
    """An array of the type's shape and elements. If `in_place`, it shares `value`'s memory."""
    if type(value) is np.ndarray:
        array = _as_elements(kind, value, what, in_place)
    elif hasattr(value, "__array__") and not (in_place and isinstance(value, np.generic)):
        array = _as_elements(kind, as_numpy(value), what, in_place)
    elif in_place:
        raise TypeError(
            f"{what} must be {kind.text}, which needs a NumPy array to write to, "
            f"got {_describe(value)}"
        )
    else:
        array = _from_numbers(kind, value, what)
    shape = kind.shape
    if shape is not None and shape != array.shape:
        pairs = zip(shape, array.shape, strict=False)
        if len(shape) != array.ndim or any(size not in (None, got) for size, got in pairs):
            raise ValueError(f"{what} must be {kind.text}, got {_describe(array)}")
    return array


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with shape {value.shape}"
    return quoted(value)


def _as_elements(kind: ValueType, array: Array, what: str, in_place: bool) -> Array:
    """Refuses another dtype, and values that the dtype holds and the type does not."""
    dtype = kind.dtype
    is_odd = dtype.kind == "O" or (dtype.kind in "iu" and kind.has_spare_bits)
    is_unsigned = kind.is_signless and array.dtype.name == f"u{dtype.name}" and array.dtype.isnative
    if array.dtype == dtype:
        pass
    elif kind.element == "bf16" and array.dtype == "V2":  # As an .npy file holds it.
        array = array.view(dtype)
    elif is_unsigned and not (is_odd and in_place):
        array = array if is_odd else array.view(dtype)
    elif not in_place and array.dtype.newbyteorder() == dtype:
        array = array.astype(dtype)
    else:
        raise TypeError(f"{what} must be {kind.text}, an array of {dtype}, got {_describe(array)}")
    if is_odd:
        if dtype.kind == "O" and not all(isinstance(v, numbers.Integral) for v in array.flat):
            raise TypeError(f"{what} must be {kind.text}, an array of Python integers")
        extremes = (array.min(), array.max()) if array.size else ()
        _check_range(kind, extremes, what, either_sign=kind.is_signless and not in_place)
        return array if in_place else wrap_integers(array, kind.element)
    return _without_stray_bits(kind, array, in_place) if kind.has_spare_bits else array


def _without_stray_bits(kind: ValueType, array: Array, in_place: bool) -> Array:
    """`view` makes elements of under a byte with other bits set, which NumPy reads past."""
    if not array.view(np.uint8).max(initial=0) >> bit_width(kind.element):
        return array
    values = array.view(np.uint8) if array.dtype == bool else array.astype(np.float32)
    clean = values.astype(array.dtype)
    if in_place and array.flags.writeable:
        array[...] = clean
        return array
    clean.flags.writeable = not in_place
    return clean


def _from_numbers(kind: ValueType, value: Any, what: str) -> Array:
    """Converts Python numbers, which have no width, as long as they keep their meaning."""
    given = np.asarray(as_numpy(value) if hasattr(value, "__array__") else value, object)
    items = [item.item() if isinstance(item, np.generic) else item for item in given.flat]
    inexact = numbers.Complex if kind.dtype.kind == "c" else numbers.Real
    if not all(isinstance(i, numbers.Integral if kind.integer_bits else inexact) for i in items):
        advice = ""
        if kind.element == POINTER:
            advice = "; to pass arrays, give jit() the module before it is lowered to LLVM"
        raise TypeError(f"{what} must be {kind.text}, got {_describe(value)}{advice}")
    if not kind.integer_bits:
        return _rounded(kind, items, what).reshape(given.shape)
    _check_range(kind, items, what, either_sign=kind.is_signless)
    element = "ui64" if kind.element == POINTER else kind.element
    return wrap_integers(np.array(items, object), element).reshape(given.shape)


def _check_range(kind: ValueType, items: Iterable[Any], what: str, *, either_sign: bool) -> None:
    bits = kind.integer_bits or 0
    low = -(1 << bits - 1) if kind.is_signless or kind.element[0] == "s" else 0
    high = (1 << bits) - 1 + (0 if either_sign else low)
    for item in items:
        if not low <= int(item) <= high:
            raise ValueError(f"{what} must be {kind.text}, from {low} to {high}, got {item}")


def _rounded(kind: ValueType, items: list[Any], what: str) -> Array:
    """Refuses a number for which the type has no nearest one."""
    wide = complex if kind.dtype.kind == "c" else float
    limits = limits_of(kind.dtype)
    most = float(limits.max)
    rule = f"{what} must be {kind.text}, from {float(limits.min):g} to {most:g}"
    try:
        exact = np.array(items, wide)
    except OverflowError:
        raise ValueError(f"{rule}, got an integer beyond all floats") from None
    with np.errstate(all="ignore"):
        result = exact.astype(kind.dtype)
        before, after = exact.view(float), result.astype(wide).view(float)
    # A type with neither infinity nor NaN gives its greatest number instead.
    beyond = most + 2.0 ** (limits.maxexp - 2 - limits.nmant)
    fits = np.where(
        np.isfinite(before),
        np.isfinite(after) & (abs(before) <= beyond),
        (before == after) | (np.isnan(before) & np.isnan(after)),
    )
    if not fits.all():
        raise ValueError(f"{rule}, got {before[~fits][0]}")
    return result
