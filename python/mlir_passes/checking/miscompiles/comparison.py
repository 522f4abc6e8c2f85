"""Whether two runs gave the same numbers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]
Outputs = dict[str, Array]
"""A call's results and then its buffers, by names such as `result 1` and `argument 2`."""

_RELATIVE = {"float64": 1e-9, "float32": 1e-4, "float16": 1e-2, "bfloat16": 5e-2}
_RELATIVE |= {"complex128": _RELATIVE["float64"], "complex64": _RELATIVE["float32"]}
_RELATIVE_OF_BYTES = 0.25


def rounding(dtype: np.dtype[Any]) -> float:
    """The relative error that another order of arithmetic may bring. Integers have none."""
    return 0 if dtype.kind in "biu" else _RELATIVE.get(dtype.name, _RELATIVE_OF_BYTES)


def widened(array: Array) -> Array:
    """As doubles, with which NumPy can compute whatever the element type."""
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


class Tolerance(NamedTuple):
    """As for `numpy.isclose`. What is `None` depends on the numbers and their type."""

    rtol: float | None
    atol: float | None

    def exceeded(self, expected: Array, got: Array, slack: Array | float) -> Array:
        """Which elements differ, of two arrays of one shape. `slack` adds to the tolerance."""
        usual = max(rounding(expected.dtype), rounding(got.dtype)) if rounding(got.dtype) else 0
        rtol = usual if self.rtol is None else self.rtol
        if not rtol and not self.atol and expected.dtype.kind in "biu" and got.dtype.kind in "biu":
            # A double would round a large one. And a signless integer may be read either way.
            alike = expected.dtype.itemsize == got.dtype.itemsize and "b" not in expected.dtype.kind
            return np.asarray(
                (expected != (got.view(expected.dtype) if alike else got)) & (slack == 0)
            )
        expected, got, atol = widened(expected), widened(got), self.atol
        if atol is None:  # An element near zero has the rounding errors of a typical one.
            sizes = np.abs(expected[np.isfinite(expected)])
            atol = rtol * float(np.median(sizes)) if sizes.size else 0
        with np.errstate(all="ignore"):
            near = np.abs(got - expected) <= atol + rtol * np.abs(expected) + slack
        same = (got == expected) | (np.isnan(got) & np.isnan(expected)) | np.isinf(slack)
        return np.asarray(~(same | (near & np.isfinite(expected))))


def slopes(expected: Outputs, up: Outputs, down: Outputs) -> Iterator[tuple[str, Array]]:
    """How far each float output moves when the arguments are nudged, one way and the other."""
    for name, middle in expected.items():
        near = [each[name] for each in (up, down) if name in each]
        if [each.shape for each in near] == [middle.shape] * 2 and rounding(near[0].dtype):
            with np.errstate(all="ignore"):
                rise, fall = (widened(each) - widened(middle) for each in near)
                # A jump, as in `floor`, is to one side only, and excuses nothing.
                is_slope = np.isfinite(rise * fall) & ((rise * fall.conj()).real < 0)
            yield name, np.where(is_slope, np.minimum(abs(rise), abs(fall)), 0)


class Difference(NamedTuple):
    """How one output differs."""

    text: str
    is_finite: bool = True
    """Whether a number is wrong, and not only what should have been NaN or infinite."""


def differences(
    expected: Outputs, got: Outputs, tolerance: Tolerance, slack: Mapping[str, Array]
) -> Iterator[Difference]:
    """One for each of the `expected` outputs that `got` does not match."""
    for name, want in expected.items():
        if name in slack and np.isinf(slack[name]).all():
            continue
        if name not in got:
            yield Difference(f"{name} is missing")
        elif want.shape != got[name].shape:
            yield Difference(f"{name} has the shape {got[name].shape}, expected {want.shape}")
        elif (wrong := tolerance.exceeded(want, got[name], slack.get(name, 0))).any():
            text = _describe(name, want, got[name], wrong)
            yield Difference(text, bool(np.isfinite(widened(want)[wrong]).any()))


def _describe(name: str, expected: Array, got: Array, wrong: Array) -> str:
    with np.errstate(all="ignore"):
        errors = np.nan_to_num(np.abs(widened(got) - widened(expected)), nan=np.inf)
    worst = np.unravel_index(np.argmax(np.where(wrong, errors, -1)), wrong.shape)
    values = f"expected {expected[worst]!s}, got {got[worst]!s}"
    if not worst:
        return f"{name} differs: {values}"
    count, place = int(wrong.sum()), [*map(int, worst)]
    verb = "differs" if count == 1 else "differ"
    return f"{name}: {count:,} of {wrong.size:,} elements {verb}; the worst, at {place}: {values}"
