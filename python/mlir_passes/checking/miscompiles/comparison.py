"""Whether a run gave the numbers that it should."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...ir.dtypes import limits_of
from ..numbers import Array, is_float, widened

Outputs = dict[str, Array]
"""A call's results and then its buffers, by names such as `result 1` and `argument 2`."""

_RELATIVE = {52: 1e-9, 23: 1e-4, 10: 1e-2, 7: 5e-2}
"""By the bits of the fraction."""
_RELATIVE_OF_BYTES = 0.25


def rounding(dtype: np.dtype[Any]) -> float:
    """The relative error that another order of arithmetic may bring. Integers have none."""
    return _RELATIVE.get(limits_of(dtype).nmant, _RELATIVE_OF_BYTES) if is_float(dtype) else 0


class Tolerance(NamedTuple):
    """As for `numpy.isclose`. What is `None` depends on the numbers and their type."""

    rtol: float | None = None
    atol: float | None = None
    fast_math: bool = False
    """Whether infinities, NaNs and the sign of zero are left out."""
    heeds_assertions: bool = False
    """Whether a call that fails an assertion has to go on doing so. If not, it is left out."""

    def exceeded(self, expected: Array, got: Array, slack: Array | float) -> Array:
        """Which elements differ, of two arrays of one shape. `slack` adds to the tolerance."""
        floats = [each.dtype for each in (expected, got) if is_float(each.dtype)]
        if not floats and not self.rtol and not self.atol:
            # A double would round a large one. And a signless integer may be read either way.
            alike = expected.dtype.name.lstrip("u") == got.dtype.name.lstrip("u") != "object"
            if not alike:
                expected, got = expected.astype(object), got.astype(object)
            return np.asarray(
                (expected != (got.view(expected.dtype) if alike else got)) & (slack == 0)
            )
        usual = max(map(rounding, floats)) if is_float(got.dtype) else 0
        rtol, atol = usual if self.rtol is None else self.rtol, self.atol
        if atol is None:  # Below the smallest normal number, the spacing stops shrinking.
            atol = rtol * max((float(limits_of(each).tiny) for each in floats), default=0)
        most = float(limits_of(got.dtype).max) if is_float(got.dtype) else np.inf
        expected, got = widened(expected), widened(got)
        with np.errstate(all="ignore"):
            room = atol + rtol * np.abs(expected) + slack
            near = np.abs(got - expected) <= room
            # What is near enough to the greatest number may overflow.
            near |= (got == np.sign(expected.real) * np.inf) & (np.abs(expected) + room > most)
        same = (got == expected) | (np.isnan(got) & np.isnan(expected)) | np.isinf(slack)
        wrong = ~(same | (near & np.isfinite(expected)))
        if self.fast_math:
            return np.asarray(wrong & np.isfinite(expected))
        if (
            not self.rtol
            and not self.atol
            and len(floats) == 2
            and expected.dtype.kind == got.dtype.kind == "f"
        ):
            zeros = (expected == 0) & (got == 0) & (slack == 0)
            wrong = wrong | (zeros & (np.signbit(expected) != np.signbit(got)))
        return np.asarray(wrong)


class Difference(NamedTuple):
    """How one output differs."""

    text: str
    is_finite: bool = True
    """Whether a number is wrong, and not only what should have been NaN or infinite."""
    wrong_elements: int = 1
    elements: int = 1


def differences(
    expected: Outputs,
    got: Outputs,
    poison: Outputs,
    tolerance: Tolerance,
    slack: Mapping[str, Array],
) -> Iterator[Difference]:
    """One for each of the `expected` outputs that `got`, with its `poison`, does not refine."""
    for name, want in expected.items():
        have, room = got.get(name), slack.get(name, 0)
        if have is not None and name not in poison and _are_identical(want, have):
            continue
        if name in slack and np.size(room) and np.isinf(room).all():
            continue
        if have is None:
            yield Difference(f"{name} is missing")
        elif want.shape != have.shape:
            yield Difference(f"{name} has the shape {have.shape}, expected {want.shape}")
        else:
            poisoned = np.broadcast_to(poison.get(name, False), want.shape) & ~np.isinf(room)
            if tolerance.fast_math and is_float(want.dtype):
                poisoned = poisoned & np.isfinite(widened(want))
            wrong = np.asarray(tolerance.exceeded(want, have, room) | poisoned)
            if wrong.any():
                text = _describe(name, want, have, wrong, np.asarray(poisoned))
                is_finite = not is_float(want.dtype) or np.isfinite(widened(want)[wrong]).any()
                yield Difference(text, bool(is_finite), int(wrong.sum()), wrong.size)


def _are_identical(a: Array, b: Array) -> bool:
    if a.dtype != b.dtype or a.shape != b.shape:
        return False
    return bool((a == b).all()) if a.dtype.kind == "O" else a.tobytes() == b.tobytes()


def _describe(name: str, expected: Array, got: Array, wrong: Array, poisoned: Array) -> str:
    with np.errstate(all="ignore"):
        errors = np.nan_to_num(np.abs(widened(got) - widened(expected)), nan=np.inf)
    worst = np.unravel_index(np.argmax(np.where(wrong, errors, -1)), wrong.shape)
    values = f"expected {expected[worst]!s}, got {'poison' if poisoned[worst] else got[worst]!s}"
    if not worst:
        return f"{name} differs: {values}"
    count, place = int(wrong.sum()), [*map(int, worst)]
    verb = "differs" if count == 1 else "differ"
    return f"{name}: {count:,} of {wrong.size:,} elements {verb}; the worst, at {place}: {values}"
