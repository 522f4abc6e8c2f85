"""Running a program with other roundings, to see how exact each of its results is.

A result that moves when the roundings do has no one right value, and a pass may move it as far.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from ...numbers import Array, is_float, widened
from ..comparison import Outputs

_POLE = 4
_MARGIN = 1.125
"""After a jump, as of a remainder, the noise itself takes a little of the distance back."""


class Noise(NamedTuple):
    """One run's roundings. Two runs that differ only in `sign` move each number both ways."""

    size: float
    """Relative to each argument."""
    seed: int
    sign: Literal[1, -1]
    spares_exact: bool
    """Whether a number with few digits stays, as one that no order of arithmetic would round."""
    moves_inputs: bool
    moves_results: bool
    """Those of operations, which makes the interpreter many times slower."""
    fast_math: bool

    def slack(self, expected: Outputs, up: Outputs, down: Outputs) -> Iterator[tuple[str, Array]]:
        """How far each output may be off, given what this noise and its opposite made of it."""
        for name, middle in expected.items():
            near = [each[name] for each in (up, down) if name in each]
            if [each.shape for each in near] != [middle.shape] * 2:
                if self.spares_exact:
                    yield name, np.array(np.inf)
            elif self.spares_exact:
                moved = _MARGIN * np.maximum(*(_deviation(middle, each) for each in near))
                yield name, np.where(_is_at_a_pole(middle, near), np.inf, moved)
            elif is_float(middle.dtype):
                with np.errstate(all="ignore"):
                    rise, fall = (widened(each) - widened(middle) for each in near)
                    # A jump, as in `floor`, is to one side only, and exact numbers do not make it.
                    is_slope = np.isfinite(rise * fall) & ((rise * fall.conj()).real < 0)
                yield name, np.where(is_slope, np.minimum(abs(rise), abs(fall)), 0)


def _is_at_a_pole(middle: Array, near: list[Array]) -> Array | bool:
    """Whether any noise takes most of its size away, as if it were a quotient by almost zero."""
    if not is_float(middle.dtype):
        return False
    sizes, limit = np.abs([widened(each) for each in near]), np.abs(widened(middle)) / _POLE
    return np.asarray(((sizes > 0) & (sizes < limit)).all(axis=0))


def _deviation(expected: Array, got: Array) -> Array:
    if not is_float(expected.dtype):
        return np.asarray(np.where(expected != got, np.inf, 0))
    expected, got = widened(expected), widened(got)
    with np.errstate(all="ignore"):
        distance = np.nan_to_num(np.abs(got - expected), nan=np.inf, posinf=np.inf)
    same = (got == expected) | (np.isnan(got) & np.isnan(expected))
    other_zero = (got == 0) & (np.signbit(got.real) != np.signbit(expected.real))
    return np.asarray(np.where(same, np.where(other_zero, np.finfo(float).tiny, 0), distance))
