"""Scalars, vectors and tensors, and their poison.

A scalar is a Python `int`, a NumPy float or complex number, or a `Poison`. A vector or a tensor is
an array that nobody writes to, or a `Poisoned`. An *origin* is a number that says where poison
arose, and is 0 for an element that has none.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np

from .types import Array, Element, Type

Value = Any

ORIGIN = np.dtype(np.uint32)


class PoisonUsed(Exception):
    """The running operation needs a value, and has poison. `verb` is what it does with it."""

    def __init__(self, origin: int, verb: str = "uses") -> None:
        self.origin, self.verb = origin, verb


class Poison:
    """A scalar that is poison. To compute with it, test it or index by it raises `PoisonUsed`.

    So a meaning need not look for poison among its sizes, indices and bounds.
    """

    __slots__ = ("origin",)
    __array_ufunc__ = None

    def __init__(self, origin: int) -> None:
        self.origin = origin

    def _use(self, *_: Any, **__: Any) -> NoReturn:
        raise PoisonUsed(self.origin)

    def __bool__(self) -> NoReturn:
        raise PoisonUsed(self.origin, "branches on")

    __index__ = __int__ = __float__ = __neg__ = __array__ = _use
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _use
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __and__ = __rand__ = _use
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __divmod__ = __rdivmod__ = _use
    # It may stand for a memref.
    shape = offset = strides = buffer = read = write = load = store = position = property(_use)


class Poisoned:
    """An array of which some elements may be poison. `origins` has the shape of `data`."""

    __slots__ = ("data", "origins")

    def __init__(self, data: Array, origins: Array) -> None:
        self.data, self.origins = data, origins

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.data.shape)

    def __array__(self, *_: Any, **__: Any) -> Array:
        return defined(self)  # type: ignore[no-any-return]


def is_array(value: Value) -> bool:
    """Whether it is a vector or a tensor, or a scalar of a region that runs on whole arrays."""
    return isinstance(value, np.ndarray | Poisoned)


def split(value: Value, element: Element) -> tuple[Array, Array | None]:
    """The data and the origins, if any, as arrays. Those of a scalar have no dimensions."""
    if type(value) is np.ndarray:
        return value, None
    if type(value) is Poisoned:
        return value.data, value.origins
    if type(value) is Poison:
        return np.zeros((), element.dtype), np.array(value.origin, ORIGIN)
    data = np.empty((), element.dtype)
    data[()] = value
    return data, None


def join(data: Array, origins: Array | None) -> Value:
    """The inverse of `split`, for a vector or a tensor. `origins` is broadcast."""
    if origins is None or not data.size or not first_origin(origins):
        return data
    return Poisoned(data, np.broadcast_to(origins, data.shape))


def compact(array: Array) -> Array:
    """An array with size 1 in each dimension along which it was broadcast."""
    if 0 not in array.strides:
        return array
    return array[tuple(slice(None if stride else 1) for stride in array.strides)]


def first_origin(origins: Array | None) -> int:
    """The origin of one element that is poison, or 0 if none is."""
    return 0 if origins is None else int(compact(np.asarray(origins)).max(initial=0))


def merged(origins: Iterable[Array | None]) -> Array | None:
    """The origins of a result that is poison wherever one of these is."""
    present = [compact(np.asarray(each)) for each in origins if each is not None]
    return np.asarray(functools.reduce(np.maximum, present)) if present else None


def defined(value: Value, verb: str = "uses") -> Value:
    """A value without any poison. Otherwise the running operation has undefined behaviour."""
    if type(value) is Poison:
        raise PoisonUsed(value.origin, verb)
    if type(value) is not Poisoned:
        return value
    if origin := first_origin(value.origins):
        raise PoisonUsed(origin, verb)
    return value.data


def all_poison(origin: int, element: Element, shape: tuple[int, ...]) -> Value:
    """A vector or a tensor of poison, which takes no room."""
    return join(np.broadcast_to(np.zeros((), element.dtype), shape), np.array(origin, ORIGIN))


def poison_of(origin: int, type: Type) -> Value:
    """Poison of a type with static sizes."""
    if type.kind in ("scalar", "memref"):
        return Poison(origin)
    return all_poison(origin, type.element, type.sizes + type.lanes)


def rearranged(move: Callable[..., Any], element: Element, *values: Value) -> Value:
    """Applies a function of arrays that only moves elements, to the data and to the poison alike.

    For example, `rearranged(lambda a, b: np.concatenate([a, b]), element, x, y)`.
    """
    parts = [split(value, element) for value in values]
    data = np.asarray(move(*(each for each, _ in parts)), element.dtype)
    if all(origins is None for _, origins in parts):
        return data
    none = np.zeros((), ORIGIN)
    origins = [np.broadcast_to(none, d.shape) if o is None else o for d, o in parts]
    return join(data, np.asarray(move(*origins), ORIGIN))


def item(value: Value, index: tuple[int, ...], element: Element) -> Value:
    """The scalar at an index of a vector or a tensor. The caller has checked the bounds."""
    if type(value) is Poisoned:
        if origin := value.origins[index]:
            return Poison(int(origin))
        value = value.data
    return int(value[index]) if element.is_integer else value[index]
