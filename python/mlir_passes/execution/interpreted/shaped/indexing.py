"""Operands as arrays over the iteration space.

Such an array has a dimension for each loop, of size 1 if its indexing map does not use that loop.
"""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..core.affine_maps import AffineMap
from ..core.memory import checked_indices
from ..core.types import Array, Element
from ..core.values import Value, rearranged
from ..errors import Mismatch
from .elements import Shape, broadcast, grid, part, replaced


class Access:
    """How one operand is indexed by the loops."""

    def __init__(self, map: AffineMap) -> None:
        self.map, self.positions = map, map.positions
        self.loops = frozenset(int(n) for n in re.findall(r"d(\d+)", " ".join(map.results)))
        """The loops that it uses."""
        plain = [loop for loop in self.positions if loop is not None]
        self.is_projection = len(plain) == len(self.loops) and all(
            loop is not None or result == "0"
            for loop, result in zip(self.positions, map.results, strict=True)
        )
        """Whether each result is another loop, or 0."""
        self._in_loop_order = np.argsort(plain).tolist()
        self._in_own_order = np.argsort(self._in_loop_order).tolist()

    def extent(self, sizes: Shape) -> Shape:
        """The shape of the operand over a space of these sizes."""
        return tuple(size if loop in self.loops else 1 for loop, size in enumerate(sizes))

    def _indices(self, sizes: Shape, shape: Shape) -> tuple[Array, ...]:
        return checked_indices(self.map.evaluate(*grid(self.extent(sizes))), shape)

    def _covers(self, sizes: Shape, shape: Shape) -> bool:
        return self.is_projection and shape == tuple(
            1 if loop is None else sizes[loop] for loop in self.positions
        )

    def view(self, value: Value, sizes: Shape, element: Element) -> Value:
        """A tensor over the space, which is not empty. Unless the map divides, it is no copy."""
        shape, extent = value.shape, self.extent(sizes)
        if self._covers(sizes, shape):
            plain = [sizes[loop] for loop in self.positions if loop is not None]
            order = self._in_loop_order
            return rearranged(
                lambda a: a.reshape(plain).transpose(order).reshape(extent), element, value
            )
        if (linear := self.map.linear) is None:
            return broadcast(part(value, self._indices(sizes, shape), element), extent, element)
        for axis, (factors, _) in enumerate(linear):
            for sign in (-1, 1):
                corner = [(n - 1) * (sign * f > 0) for n, f in zip(sizes, factors, strict=True)]
                index = self.map.evaluate(*corner)
                if not 0 <= index[axis] < shape[axis]:
                    checked_indices(index, shape)

        def windows(array: Array) -> Array:
            factors = np.array([each for each, _ in linear]).reshape(len(linear), len(sizes))
            first = array[tuple(slice(offset, None) for _, offset in linear)]
            # `as_strided` does not know the types of `ml_dtypes`.
            raw = first if array.dtype.hasobject else first.view(f"V{array.itemsize}")
            return as_strided(raw, extent, (array.strides @ factors).tolist()).view(array.dtype)

        return rearranged(windows, element, value)

    def is_injective(self, sizes: Shape, shape: Shape) -> bool:
        """Whether the loops that it uses never lead to one element twice."""
        if self.is_projection:
            return True
        places = np.ravel_multi_index(self._indices(sizes, shape), shape)
        return len(np.unique(places)) == math.prod(self.extent(sizes))

    def placed(self, new: Value, old: Value, sizes: Shape, element: Element) -> Value:
        """The inverse of `view`. Elements that no iteration reaches are those of `old`."""
        shape, extent = old.shape, self.extent(sizes)
        if not self._covers(sizes, shape):
            index = np.broadcast_arrays(*self._indices(sizes, shape), np.empty(extent, bool))
            return replaced(old, tuple(index[:-1]), new, element)
        plain = [sizes[loop] for loop in sorted(self.loops)]

        def move(array: Array) -> Array:
            whole = array if array.shape == extent else np.broadcast_to(array, extent)
            return whole.reshape(plain).transpose(self._in_own_order).reshape(shape)

        return rearranged(move, element, new)


access_of = functools.lru_cache(4096)(Access)


def loop_sizes(accesses: Sequence[Access], shapes: Sequence[Shape]) -> Shape:
    """How often each loop runs. All dimensions that are indexed by one loop alone must agree."""
    sizes: dict[int, int] = {}
    for access, shape in zip(accesses, shapes, strict=True):
        for loop, size in zip(access.positions, shape, strict=True):
            if loop is not None and sizes.setdefault(loop, size) != size:
                raise Mismatch(
                    f"has operands of the shapes {', '.join(str([*each]) for each in shapes)}, "
                    f"which give loop d{loop} both the size {sizes[loop]} and {size}"
                )
    return tuple(sizes[loop] for loop in range(len(sizes)))
