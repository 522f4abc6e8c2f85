"""The values of a type at which rewrites tend to go wrong, the likeliest first."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ....execution.value_types import ValueType
from ....ir.dtypes import limits_of
from ...numbers import is_float
from .profile import Profile

_MOST_BITS = 10
"""A type of more bits is never tried whole."""


class Edges(NamedTuple):
    """Python numbers. Each of `first` is combined with every other argument's, if there is time."""

    first: list[Any]
    rest: list[Any]
    domain: list[Any] | None
    """All the values of the type, if they are few."""

    @property
    def all(self) -> list[Any]:
        """Both lists."""
        return self.first + self.rest


def edges_of(kind: ValueType, profile: Profile, *, fast_math: bool) -> Edges:
    """Those of an argument's elements."""
    if kind.dtype.kind == "b":
        return Edges([False, True], [], [False, True])
    if not is_float(kind.dtype):
        return _integers(kind, profile)
    if kind.dtype.kind != "c":
        return _floats(kind.dtype, profile, fast_math or profile.has_complex_functions)
    # MLIR's documentation does not say what complex arithmetic makes of infinities.
    parts = _floats(limits_of(kind.dtype).dtype, profile, fast_math=True).first[:5]
    pairs = [complex(*pair) for pair in itertools.product(parts, repeat=2)]
    return Edges(pairs[:7], pairs[7:], None)


def _integers(kind: ValueType, profile: Profile) -> Edges:
    bits = kind.integer_bits or 64
    least = 0 if kind.element.startswith("u") else -(1 << bits - 1)
    top = 1 << bits - 1

    def wrapped(values: Iterable[int]) -> list[int]:
        return list(dict.fromkeys((value - least) % (1 << bits) + least for value in values))

    constants = profile.integers
    first = wrapped([0, 1, -1, top, top - 1, 2, *constants[:3]])
    powers = [1 << n for n in (7, 8, 15, 16, 31, 32, bits // 2, bits - 2) if 0 <= n < bits]
    rest = [
        *(c + step for c in constants for step in (0, 1, -1)),
        *(-2, 3, -3, 5, -7, 8, bits - 1, bits, top + 1, top - 2),
        *powers,
        *(-c for c in constants),
        *(power - 1 for power in powers),
        # What a narrowing on the way would take for the constant.
        *(c + (1 << n) for c in constants[:4] for n in (32, 16, 8) if n < bits),
    ]
    domain = wrapped(range(1 << bits)) if bits <= _MOST_BITS else None
    return Edges(first, wrapped([*first, *rest])[len(first) :], domain)


def _floats(dtype: np.dtype[Any], profile: Profile, fast_math: bool) -> Edges:
    limits = limits_of(dtype)

    def held(values: Iterable[float]) -> list[float]:
        """Those that the type has, each once."""
        wanted = np.array(list(values), float)
        with np.errstate(all="ignore"):
            rounded = wanted.astype(dtype).astype(float)
        kept = (np.isinf(rounded) == np.isinf(wanted)) & (np.isnan(rounded) == np.isnan(wanted))
        if fast_math:
            kept &= np.isfinite(rounded) & ((rounded != 0) | ~np.signbit(rounded))
        return list({value.hex(): value for value in rounded[kept].tolist()}.values())

    constants, eps = profile.floats, float(limits.eps)
    if not profile.has_one_order:  # A sum of products must overflow in no order.
        constants = tuple(c for c in constants if abs(c) <= math.sqrt(float(limits.max)) / 8)
    first = held([0.0, 1.0, -1.0, -0.0, math.inf, math.nan, *constants[:2]])
    rest = [-math.inf, 2.0, 0.5, -0.5, -2.0, 1.5, 2.5, -2.5, -0.25, 3.0, 16.0, *constants]
    rest += [c * (1 + step) for c in constants for step in (eps, -eps, -2)]
    if profile.has_one_order:
        extremes = [float(limits.max), float(limits.smallest_subnormal), 1 / eps + 1, 0.5 - eps / 4]
        rest += [sign * x for x in (*extremes, 2.0**31, 2.0**63, 1e-10) for sign in (1, -1)]
    domain = None
    if limits.bits <= _MOST_BITS:
        with np.errstate(all="ignore"):
            domain = held(np.arange(1 << limits.bits).astype(np.uint8).view(dtype).astype(float))
    return Edges(first, held([*first, *rest])[len(first) :], domain)
