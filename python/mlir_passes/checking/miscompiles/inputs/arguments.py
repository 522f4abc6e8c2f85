"""Seeded arguments that suit a signature: a few ordinary ones, and the edges."""

from __future__ import annotations

import itertools
import math
import random
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....execution.signatures import Signature
from ....execution.value_types import POINTER, ValueType
from ...numbers import is_float
from .edges import Edges, edges_of
from .profile import Profile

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
_UNEQUAL_SIZES = _Flavour((-2, 2), (1, 3), 4, growth=3)
_EMPTY = _Flavour((-2, 2), (0, 0), 0)
_MOST_ELEMENTS = 1 << 20
"""Dynamic dimensions are no longer than keeps an array under this."""
_LARGEST_DOMAIN = 1024
_MOST_BOOLEANS = 8


def can_generate(signature: Signature) -> bool:
    """Whether arguments can be made. Nothing says what a pointer points to."""
    return all(argument.element != POINTER for argument in signature.arguments)


def ordinary(signature: Signature, *, unequal_sizes: bool) -> list[Arguments]:
    """A few sets of moderate values. With `unequal_sizes`, the dynamic sizes differ in one."""
    if not signature.arguments:
        return [()]
    flavours = list(_FLAVOURS)
    if unequal_sizes and any((kind.shape or ()).count(None) > 1 for kind in signature.arguments):
        flavours.append(_UNEQUAL_SIZES)
    return [tuple(_values(signature, flavour)) for flavour in flavours]


def at_edges(
    signature: Signature, profile: Profile, count: int, *, fast_math: bool
) -> list[Arguments]:
    """Up to `count` sets of edge values, or else the whole of a small domain of scalars."""
    kinds = signature.arguments
    if not kinds or not count:
        return []
    edges = [edges_of(kind, profile, fast_math=fast_math) for kind in kinds]
    are_scalars = all(kind.kind == "scalar" for kind in kinds)
    domains = [each.domain or () for each in edges]
    if are_scalars and 0 < math.prod(map(len, domains)) <= min(_LARGEST_DOMAIN, 4 * count):
        return list(itertools.product(*domains))

    usual, chooser = tuple(_values(signature, _FLAVOURS[0])), random.Random(0)
    sets: list[Arguments] = []
    if not are_scalars:
        # An array tries many combinations at once, unless one of them makes the call undefined.
        sets += [_mixed(usual, edges, seed) for seed in range(1 + count // 16)]
        if any(None in (kind.shape or ()) for kind in kinds):
            sets.append(tuple(_values(signature, _EMPTY)))
    seen: set[str] = set()
    for values in itertools.islice(_combinations(edges, count, chooser), 3 * count):
        if len(sets) >= count:
            break
        if (key := repr(values)) not in seen:  # It tells the zeros apart.
            seen.add(key)
            sets.append(tuple(map(_filled, usual, values)))
    return sets


def _combinations(
    edges: Sequence[Edges], count: int, chooser: random.Random
) -> Iterator[Sequence[Any]]:
    """A value for each argument, or `None` for its ordinary one. Takes turns among the kinds."""
    booleans = [each.first if each.first == [False, True] else [None] for each in edges]
    has_few = math.prod(map(len, booleans)) <= 1 << _MOST_BOOLEANS
    mixes = itertools.product(*booleans) if has_few else ()
    longest = max(len(each.all) for each in edges)
    equal = ([each.all[n % len(each.all)] for each in edges] for n in range(longest))
    alone = (
        [each.all[n] if each is chosen else None for each in edges]
        for n in range(longest)
        for chosen in edges
        if n < len(chosen.all)
    )
    is_small = math.prod(len(each.first) for each in edges) <= count
    firsts = itertools.product(*(each.first for each in edges)) if is_small else ()
    turns = itertools.zip_longest(mixes, equal, alone, firsts)
    yield from (values for turn in turns for values in turn if values is not None)
    while True:
        yield [chooser.choice(chooser.choice([each.first, each.all, each.all])) for each in edges]


def _filled(usual: Any, value: Any) -> Any:
    if value is None or not isinstance(usual, np.ndarray):
        return usual if value is None else value
    return np.full(usual.shape, value, usual.dtype)


def _mixed(usual: Arguments, edges: Sequence[Edges], seed: int) -> Arguments:
    """Edges all over each array. For every other seed, they are finite and not zero."""
    generator, arguments = np.random.default_rng(seed), []
    for value, each in zip(usual, edges, strict=True):
        if isinstance(value, np.ndarray):
            mild = [x for x in each.all if x and math.isfinite(abs(x))]
            pool = mild if seed % 2 and len(mild) > 1 else each.all
            picks = generator.integers(len(pool), size=value.shape)
            value = np.asarray(np.array(pool, value.dtype)[picks], value.dtype)
        arguments.append(value)
    return tuple(arguments)


def _values(signature: Signature, flavour: _Flavour) -> Iterator[Any]:
    sizes = [size for kind in signature.arguments for size in _shape(kind, flavour)]
    counts = Counter[str]()
    for kind in signature.arguments:
        # A value does not depend on arguments of other types, which `shrink` adds and drops.
        counts[kind.text] += 1
        seed = zlib.crc32(f"{flavour}{kind.text}{counts[kind.text]}".encode())
        generator, dtype, shape = np.random.default_rng(seed), kind.dtype, _shape(kind, flavour)
        low, high = flavour.integers
        if kind.element == "index":
            high = max(0, min(high, min(sizes, default=20) - 1))
            values = generator.integers(min(max(low, 0), high), high, shape, endpoint=True)
        elif dtype.kind == "b":
            values = generator.integers(0, 2, shape) if shape else np.array(flavour.size % 2)
        elif is_float(dtype):
            real, imaginary = generator.uniform(*flavour.floats, (2, *shape))
            values = real + 1j * imaginary if dtype.kind == "c" else real
        else:
            # A scalar may count the rounds of a loop.
            most = min((1 << (kind.integer_bits or 64) - 1) - 1, 30_000 if shape else 1000)
            low = max(low, 0 if kind.element.startswith("u") else -most - 1)
            values = generator.integers(min(low, most), min(high, most), shape, endpoint=True)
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
