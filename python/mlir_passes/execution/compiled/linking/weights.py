"""Keeping large constants out of LLVM, which takes microseconds and many bytes for each number."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from ....ir.arrays import to_array
from ....ir.attributes import attribute
from ....ir.structure import top_level
from ....ir.symbols import make_public, name_of
from ....model.ir import Operation
from ...calling.arrays import Array

_FEWEST = 256
"""Below this many elements a constant stays, for LLVM to fold."""

_ARRAY = re.compile(
    r"!llvm\.((?:array<\d+ x )+)(?:(?:i|b?f)(\d+)|struct<\((f32|f64), \3\)>)>+",
)


def take_weights(module: Any) -> dict[str, Array]:
    """Makes each large global of the module external, and returns the memory for it, by name."""
    weights = {}
    for symbol in top_level(module, "llvm.mlir.global"):
        if (values := _values(symbol)) is None:
            continue
        alignment = attribute(symbol, "alignment")
        weights[name_of(symbol)] = _aligned_copy(
            values, max(64, alignment.value if alignment else 0)
        )
        for name in ("value", "dso_local"):
            if name in symbol.attributes:
                del symbol.attributes[name]
        make_public(symbol)
    return weights


def _values(symbol: Operation) -> Array | None:
    """A global's contents, if they are many and lie in memory as they do in NumPy."""
    kind = _ARRAY.fullmatch(str(symbol.attributes["global_type"]))
    if not kind or "value" not in symbol.attributes or "thread_local_" in symbol.attributes:
        return None
    count = math.prod(map(int, re.findall(r"\d+", kind[1])))
    value = attribute(symbol, "value")
    # MLIR 19 would give LLVM an array of `-0.0` as one of `0.0`.
    if count < _FEWEST and not str(value).startswith("dense<-0.0"):
        return None
    try:
        values = to_array(value)
    except (TypeError, ValueError):  # NumPy has no such elements, or LLVM will refuse them.
        return None
    if values is None or values.size != count:
        return None
    bits = 2 * int(kind[3][1:]) if kind[3] else int(kind[2])
    return values if bits == (1 if values.dtype == bool else 8 * values.itemsize) else None


def _aligned_copy(values: Array, alignment: int) -> Array:
    room = np.empty(values.nbytes + alignment, np.uint8)
    start = -room.ctypes.data % alignment
    copy = room[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy
