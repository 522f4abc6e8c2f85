"""Reductions and contractions of whole arrays, for `linalg` and `vector`.

A *kind* is one of the words of `#vector.kind`. Sums and products of floats round after each step,
in row-major order. Only a large contraction in `f32` or `f64` takes the order that BLAS likes.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence

import numpy as np

from ....ir.dtypes import limits_of
from ..core.elementwise import Formula, exact
from ..core.types import Array, Element
from ..core.values import Value, compact, join, merged, split
from ..numeric import floats
from .elements import Shape

Combine = Callable[[Array, Array], Array]

_MOST_PRODUCTS_IN_ORDER = 1 << 13
_SHORT_ROW = 200
"""NumPy accumulates a column at a time, which beats a loop over the rows only below this."""
_BLAS_TYPES = "f32", "f64", "complex<f32>", "complex<f64>"

_ARITHMETIC: dict[str, Formula] = {
    "add": np.add,
    "mul": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_FLOAT_EXTREMES: dict[str, Formula] = {
    "maximumf": floats.maximum,
    "minimumf": floats.minimum,
    "maxnumf": floats.maximum_number,
    "minnumf": floats.minimum_number,
}


def combiner(kind: str, element: Element) -> Combine:
    """The function of two arrays, each of at least one dimension, that a kind stands for."""
    if not element.is_integer:
        return _FLOAT_EXTREMES.get(kind) or _ARITHMETIC[kind]
    if kind in _ARITHMETIC:
        return lambda a, b: element.cast(_ARITHMETIC[kind](_wrapping(a), _wrapping(b)))
    prefer = operator.gt if kind.startswith("max") else operator.lt

    def read(array: Array) -> Array:
        return exact(array, element, "signed" if kind.endswith("si") else "unsigned")

    return lambda a, b: np.where(prefer(read(a), read(b)), a, b)


def identity(kind: str, element: Element) -> Value:
    """The scalar that leaves any other as it is."""
    if element.is_integer:
        half = (1 << element.width) >> 1
        numbers = {"mul": 1, "and": -1, "minui": -1, "minsi": half - 1, "maxsi": -half}
        return element.wrap(numbers.get(kind, 0))
    if kind in ("add", "mul"):
        return element.wrap(-0.0 if kind == "add" else 1.0)
    # Some narrow floats have no NaN, or no infinity.
    if "num" in kind and np.isnan(nan := element.wrap(np.nan)):
        return nan
    facts, is_maximum = limits_of(element.dtype), kind.startswith("max")
    infinity = element.wrap(-np.inf if is_maximum else np.inf)
    return infinity if np.isinf(infinity) else element.wrap(facts.min if is_maximum else facts.max)


def _wrapping(array: Array) -> Array:
    """Integers in a type whose arithmetic is right modulo their width."""
    return array if array.dtype.kind in "iuO" else array.astype(np.int8)


def combined(kind: str, element: Element, left: Value, right: Value) -> Value:
    """Combines two arrays, or scalars, element by element."""
    (a, a_origins), (b, b_origins) = split(left, element), split(right, element)
    data = combiner(kind, element)(a[None], b[None])[0, ...]
    return join(data, merged([a_origins, b_origins]))


def _along(origins: Array | None, axes: Sequence[int]) -> Array | None:
    return None if origins is None else compact(origins).max(tuple(axes), keepdims=True)


def _others(axes: Sequence[int], shape: Shape) -> list[int]:
    return [axis for axis in range(len(shape)) if axis not in axes]


def reduced(
    kind: str, element: Element, start: Value, terms: Value, axes: Sequence[int], shape: Shape
) -> Value:
    """Folds `terms`, which broadcast to `shape`, along `axes` into `start`.

    `start` and the result have size 1 in those dimensions, of which none is empty.
    """
    (total, start_origins), (data, origins) = split(start, element), split(terms, element)
    combine = combiner(kind, element)
    rows = np.broadcast_to(data, shape).transpose([*axes, *_others(axes, shape)])
    rows, first = rows.reshape(-1, total.size), total.reshape(1, -1)
    if element.is_integer or kind not in _ARITHMETIC:  # The order makes no difference.
        while len(rows) > 1:
            if len(rows) % 2:
                first, rows = combine(first, rows[:1]), rows[1:]
            rows = combine(rows[: len(rows) // 2], rows[len(rows) // 2 :])
    if len(rows) > 1 and total.size < _SHORT_ROW:
        first = _ARITHMETIC[kind].accumulate(np.concatenate([first, rows]))[-1].copy()  # type: ignore[attr-defined]
    else:
        for row in rows:
            first = combine(first, row)
    if origins is not None:
        origins = _along(np.broadcast_to(origins, shape), axes)
    return join(first.reshape(total.shape), merged([start_origins, origins]))


def has_matrix_product(element: Element) -> bool:
    """Whether `contracted` needs no room for all the products."""
    return element.is_integer or element.text in _BLAS_TYPES


def contracted(
    element: Element, start: Value, left: Value, right: Value, axes: Sequence[int], shape: Shape
) -> Value:
    """`reduced` for the sum of the products of `left` and `right`."""
    if math.prod(shape) <= _MOST_PRODUCTS_IN_ORDER or not has_matrix_product(element):
        return reduced("add", element, start, combined("mul", element, left, right), axes, shape)
    factors, found = [], []
    for factor in (left, right):
        data, origins = split(factor, element)
        data = compact(np.broadcast_to(data, shape))
        sizes = [shape[axis] if axis in axes else size for axis, size in enumerate(data.shape)]
        factors.append(np.broadcast_to(data, sizes))
        found.append(None if origins is None else _along(np.broadcast_to(origins, shape), axes))
    product = _product(element, factors[0], factors[1], axes)
    whole = np.broadcast_to(product, start.shape)
    return combined("add", element, start, join(whole, merged(found)))


def _product(element: Element, a: Array, b: Array, axes: Sequence[int]) -> Array:
    others = _others(axes, a.shape)
    batch = [axis for axis in others if a.shape[axis] == b.shape[axis]]
    rows = [axis for axis in others if a.shape[axis] > b.shape[axis]]
    columns = [axis for axis in others if a.shape[axis] < b.shape[axis]]
    left, right = _matrices(a, batch, rows, axes), _matrices(b, batch, axes, columns)
    product = _integer_product(element, left, right) if element.is_integer else left @ right
    order = [*batch, *rows, *columns, *axes]
    sizes = [1 if axis in axes else max(a.shape[axis], b.shape[axis]) for axis in order]
    return product.reshape(sizes).transpose(np.argsort(order).tolist())


def _matrices(array: Array, *groups: Sequence[int]) -> Array:
    """A stack of matrices, in a layout that BLAS takes. Dimensions in no group have size 1."""
    order = [axis for group in groups for axis in group]
    sizes = [math.prod(array.shape[axis] for axis in group) for group in groups]
    stack = array.transpose(order + _others(order, array.shape)).reshape(sizes)
    return stack if stack[0].flags.forc else np.ascontiguousarray(stack)


def _integer_product(element: Element, left: Array, right: Array) -> Array:
    if left.dtype.hasobject:
        return element.cast(left @ right)
    left, right = left.astype(np.int64), right.astype(np.int64)
    largest = [max(int(each.max()), -int(each.min())) for each in (left, right)]
    if math.prod(largest) * left.shape[-1] > 1 << 53:
        return element.cast(left @ right)
    return element.cast((left.astype(np.float64) @ right.astype(np.float64)).astype(np.int64))
