"""Seeded arguments that suit a signature."""

from __future__ import annotations

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...execution.signatures import Signature
from ...execution.value_types import POINTER, ValueType
from .comparison import rounding, widened

Arguments = tuple[Any, ...]


class _Flavour(NamedTuple):
    floats: tuple[float, float]
    integers: tuple[int, int]
    size: int
    """Of a dynamic dimension. They are all alike, since most programs need some to agree."""
    growth: int = 0
    """What each later dimension of an array has more."""


# A program need not run on all of them: it may divide, shift, index or take a logarithm.
_FLAVOURS = (
    _Flavour((0.125, 2), (1, 7), 8),
    _Flavour((-2, 2), (-100, 100), 19),
    _Flavour((-1, 1), (0, 1), 1),
    _Flavour((-8, 8), (-30_000, 30_000), 5),
)
_OBLONG = _Flavour((-2, 2), (1, 3), 4, growth=3)
_MOST_ELEMENTS = 1 << 20
"""Dynamic dimensions are no longer than keeps an array under this."""


def can_generate(signature: Signature) -> bool:
    """Whether `generate` can. Nothing says what a pointer points to."""
    return all(argument.element != POINTER for argument in signature.arguments)


def generate(signature: Signature, *, oblong: bool) -> list[Arguments]:
    """A few sets of arguments. With `oblong`, the dynamic sizes differ in one of them."""
    if not signature.arguments:
        return [()]
    oblong = oblong and any((kind.shape or ()).count(None) > 1 for kind in signature.arguments)
    return [tuple(_values(signature, flavour)) for flavour in (*_FLAVOURS, *[_OBLONG] * oblong)]


def _values(signature: Signature, flavour: _Flavour) -> Iterator[Any]:
    sizes = [size for kind in signature.arguments for size in _shape(kind, flavour)]
    counts = Counter[str]()
    for kind in signature.arguments:
        # A value does not depend on arguments of other types, which `shrink` adds and drops.
        counts[kind.text] += 1
        random = np.random.default_rng(
            zlib.crc32(f"{flavour}{kind.text}{counts[kind.text]}".encode())
        )
        dtype, shape = kind.dtype, _shape(kind, flavour)
        low, high = flavour.integers
        if kind.element == "index":
            high = max(0, min(high, min(sizes, default=20) - 1))
            values = random.integers(min(max(low, 0), high), high, shape, endpoint=True)
        elif dtype.kind == "b":
            values = random.integers(0, 2, shape) if shape else np.array(flavour.size % 2)
        elif dtype.kind in "iu":
            limits = np.iinfo(dtype)  # A scalar may count the rounds of a loop.
            most = limits.max if shape else min(limits.max, 1000)
            low, high = max(low, limits.min, -most - 1), min(high, most)
            values = random.integers(low, high, shape, endpoint=True)
        else:
            real, imaginary = random.uniform(*flavour.floats, (2, *shape))
            values = real + 1j * imaginary if dtype.kind == "c" else real
        array = np.asarray(values).astype(dtype)
        yield array.item() if kind.kind == "scalar" else array


def _shape(kind: ValueType, flavour: _Flavour) -> tuple[int, ...]:
    shape = (None, None) if kind.shape is None else kind.shape
    room = _MOST_ELEMENTS / max(1, math.prod([size for size in shape if size is not None]))
    longest = max(2, int(room ** (1 / max(1, shape.count(None)))))
    return tuple(
        min(longest, flavour.size + flavour.growth * axis) if size is None else size
        for axis, size in enumerate(shape)
    )


def nudged(arguments: Arguments, error: float, seed: int) -> Sequence[Arguments]:
    """The arguments with each float off by about `error` of itself, one way and then the other."""
    random = np.random.default_rng(seed)
    steps = [random.choice([-error, error], np.shape(value)) for value in arguments]

    def moved(value: Any, step: Any) -> Any:
        array = np.asarray(value)
        if array.dtype.kind == "O" or not rounding(array.dtype):
            return value
        new = np.asarray(widened(array) * (1 + step)).astype(array.dtype)
        return new if isinstance(value, np.ndarray) else new.tolist()

    return [
        tuple(moved(value, sign * step) for value, step in zip(arguments, steps, strict=True))
        for sign in (1, -1)
    ]
