"""What the checks need to know of NumPy's element types, those of `ml_dtypes` included."""

from __future__ import annotations

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


def is_float(dtype: np.dtype[Any]) -> bool:
    """Whether its elements are real or complex floats."""
    return dtype.kind in "fc" or (dtype.kind == "V" and "float" in dtype.name)


def widened(array: Array) -> Array:
    """As doubles, with which NumPy can compute whatever the element type."""
    with np.errstate(all="ignore"):
        return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
