"""Numbers as MLIR's runner library prints them."""

from __future__ import annotations

import math

from ..core.types import Element
from ..core.values import Value, defined


def number_text(scalar: Value, element: Element) -> str:
    """An integer in decimal, and a float as C's `%g` has it. To print poison is undefined."""
    number = defined(scalar, "prints")
    if element.is_integer:
        return str(int(number))
    if element.is_complex:
        return f"({_float_text(number.real)},{_float_text(number.imag)})"
    return _float_text(number)


def _float_text(number: Value) -> str:
    real = float(number)
    return "-nan" if math.isnan(real) and math.copysign(1, real) < 0 else f"{real:g}"
