"""Adding up the distance between the values that two programs compute."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..numbers import Array, widened


class ErrorRecord(NamedTuple):
    """How far one result, or one operation's, is from what the input program computes."""

    name: str
    """Such as `result 1`, or an operation's name."""
    location: str | None
    """An operation's place in the source."""
    max_error: float
    relative_error: float
    """The L2 norm of the error, over that of the expected values."""
    cosine: float
    growth: float | None
    """An operation's relative error, less the greatest among its operands."""


@dataclass
class Distance:
    """Sums over any number of pairs of arrays."""

    pairs: int = 0
    largest: float = 0
    error: float = 0
    expected: float = 0
    got: float = 0
    product: float = 0
    is_spoilt: bool = False
    """Whether a NaN or an infinity stands where something else should."""

    def add(self, expected: Array, got: Array) -> None:
        """Takes in two arrays of one shape. What is masked in either is poison, and left out."""
        kept = ~(np.ma.getmaskarray(expected) | np.ma.getmaskarray(got))
        want, have = (widened(np.ma.getdata(each))[kept] for each in (expected, got))
        finite = np.isfinite(want) & np.isfinite(have)
        same = (want == have) | (np.isnan(want) & np.isnan(have))
        self.is_spoilt |= not (finite | same).all()
        want, have = want[finite], have[finite]
        with np.errstate(all="ignore"):
            errors = np.abs(have - want)
            self.pairs += 1
            self.largest = max(self.largest, float(errors.max(initial=0)))
            self.error += float(errors @ errors)
            self.expected += float(np.vdot(want, want).real)
            self.got += float(np.vdot(have, have).real)
            self.product += float(np.vdot(want, have).real)

    @property
    def relative(self) -> float:
        """The relative L2 error."""
        if self.is_spoilt or (self.error and not self.expected):
            return math.inf
        return math.sqrt(self.error / self.expected) if self.error else 0.0

    def record(
        self, name: str, location: str | None = None, growth: float | None = None
    ) -> ErrorRecord:
        """The figures."""
        if self.is_spoilt:
            return ErrorRecord(name, location, math.inf, math.inf, math.nan, growth)
        lengths = math.sqrt(self.expected) * math.sqrt(self.got)
        cosine = 1.0 if not self.error else self.product / lengths if lengths else 0.0
        return ErrorRecord(name, location, self.largest, self.relative, min(cosine, 1.0), growth)
