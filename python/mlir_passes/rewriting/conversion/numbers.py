"""Giving a constant's numbers another type. What that cannot hold is refused.

Importing this module imports NumPy, so import it where it is needed.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...ir.dtypes import dtype_of, integer_width, limits_of
from .signs import Readers
from .types import Unconvertible

Array = NDArray[Any]


def _is_signless(type: Any) -> bool:
    return bool(getattr(type, "is_signless", str(type) == "index"))


def as_read(
    old: Array, source: Any, target: Any, ask: Callable[..., Readers]
) -> tuple[Array, bool]:
    """The integers as their users read them, and whether the target's top bit is free for them."""
    width, room = integer_width(source), integer_width(target)
    if width is None or not old.size or not _is_signless(source):
        return old, str(source).startswith("ui")
    old = -old.astype(np.int8) if width == 1 else old
    least, most = int(old.min()), int(old.max())
    if least >= 0 and (room is None or most < 1 << room - 1):
        return old, False
    readers = ask(is_offset=width > 1 and -(1 << width // 2) <= least < 0)
    if readers.signed and readers.unsigned and least < 0:
        raise Unconvertible(
            f"{readers.signed!r} reads its value as {least}, and {readers.unsigned!r} as "
            f"{least + (1 << width)}; give each a constant of its own, or write a pattern"
        )
    if readers.signed:
        return old, False
    if readers.unsigned or width == 1:
        return np.asarray(old.astype(object) % (1 << width)), True
    return old, readers.is_mask or room == 1


def check_integers(values: Array, type: Any, *, may_use_top_bit: bool) -> None:
    """Raises unless an integer type holds them."""
    if not values.size:
        return
    with np.errstate(all="ignore"):
        if values.dtype.kind not in "biuO" and not (values % 1 == 0).all():
            raise Unconvertible(f"{type} cannot hold its value, which is not a whole number")
    width, is_unsigned = integer_width(type) or 0, getattr(type, "is_unsigned", False)
    is_full = is_unsigned or (may_use_top_bit and _is_signless(type))
    low, high = 0 if is_unsigned else -(1 << width - 1), 1 << width - (not is_full)
    least, most = int(values.min()), int(values.max())
    if least < low or most >= high:
        raise Unconvertible(f"{type} cannot hold its value {least if least < low else most}")


def rounded(values: Array, type: Any) -> Array:
    """To the nearest finite float. Numbers that are all the same do not become zero."""
    dtype = dtype_of(type)
    if dtype.kind == "c":
        result = np.empty(values.shape, dtype)
        result.real, result.imag = (
            rounded(x, type.element_type) for x in (values.real, values.imag)
        )
        return result
    if values.dtype.kind in "biuO":
        values = values.astype(np.float64)
    limits = limits_of(dtype)
    with np.errstate(all="ignore"):
        new = np.array(values.astype(dtype))
        lost = (np.isnan(new) != np.isnan(values)) | (np.isinf(values) & ~np.isinf(new))
        if (lost := lost | ((values == 0) & (new != 0))).any():
            raise Unconvertible(f"{type} cannot hold its value {values[lost].flat[0]}")
        overflows = np.isinf(new) & np.isfinite(values)
        new[overflows] = np.where(values[overflows] < 0, limits.min, limits.max)
        if values.size and (first := values.flat[0]) != 0 and new.flat[0] == 0:
            tiny = limits.smallest_subnormal
            new[...] = (-tiny if first < 0 else tiny) if (values == first).all() else new
    return new
