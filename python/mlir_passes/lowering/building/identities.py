"""The numbers that a reduction starts from, as the text of a constant."""

from __future__ import annotations

from typing import Any

from .float_formats import FORMATS, Format

_WIDE: dict[str, tuple[str, ...]] = {
    "f80": tuple(f"0x{start:0<20}" for start in ("7FFF8", "FFFF8", "7FFFC")),
    "f128": tuple(f"0x{start:0<32}" for start in ("7FFF", "FFFF", "7FFF8")),
}
"""What `_extremes` would give for the floats that `FORMATS` lacks."""


def _extremes(form: Format) -> tuple[str, str, str | None]:
    """The highest and the lowest value, which are infinite if the type allows, and NaN."""
    highest = form.largest + (form.specials == "ieee")
    lowest = 0 if form.specials == "scale" else highest | form.ones + 1
    nan = {"finite": None, "fnuz": hex(form.ones + 1)}.get(form.specials, hex(form.ones))
    return hex(highest), hex(lowest), nan


def identity(combiner: str, element: Any) -> str:
    """What leaves any value as it is, for one of the vector dialect's kinds such as `maximumf`."""
    name = str(element)
    if name in FORMATS or name in _WIDE:
        highest, lowest, nan = _WIDE.get(name) or _extremes(FORMATS[name])
        return {
            "add": "0.0" if "FNUZ" in name else "-0.0",
            "mul": "1.0",
            "minimumf": highest,
            "maximumf": lowest,
            "minnumf": nan or highest,
            "maxnumf": nan or lowest,
        }[combiner]
    half = 1 << getattr(element, "width", 64) - 1
    ones = 1 if half == 1 else -1
    numbers = {"mul": 1, "and": ones, "minui": ones, "minsi": half - 1, "maxsi": ones * half}
    return str(numbers.get(combiner, 0))


def combiner_of(op: Any) -> str:
    """The kind of an operation of the vector dialect that combines elements, such as `add`."""
    return str(op.attributes["kind"]).removesuffix(">").rpartition("<")[2]
