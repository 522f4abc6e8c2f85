"""What an SSA value is while a program is turned into terms.

A scalar is a `Scalar`, a vector or a tensor is a NumPy array of them, and a memref is a `MemRef`.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....ir.defined.table import storage_of
from ....ir.dtypes import integer_width
from ..formulas.floats import FORMATS, Float, Format
from ..formulas.terms import Term, Terms, Unsupported

MOST_ELEMENTS = 4096

Array = NDArray[np.object_]


@dataclass(frozen=True, slots=True, eq=False)
class Complex:
    """A complex number."""

    real: Float
    imaginary: Float


Number = Term | Float | Complex


@dataclass(frozen=True, slots=True, eq=False)
class Scalar:
    """A number, and when it is poison instead."""

    number: Any
    """A `Number`, of the kind that the verifier has made sure of."""
    poison: Term


@dataclass(frozen=True)
class Element:
    """The type of a scalar."""

    text: str
    width: int
    format: Format | None = None
    is_complex: bool = False

    def from_bits(self, bits: Term) -> Number:
        """The number that these bits stand for. A real part is in the lower ones."""
        if self.format is None:
            return bits
        if not self.is_complex:
            return Float.from_bits(bits, self.format)
        half = self.width // 2
        return Complex(*(Float.from_bits(bits.extract(at, half), self.format) for at in (0, half)))

    def constant(self, terms: Terms, bits: int) -> Scalar:
        """The scalar of these bits."""
        return Scalar(self.from_bits(terms.constant(bits, self.width)), terms.false)

    def poison(self, terms: Terms) -> Scalar:
        """Poison of this type."""
        return Scalar(self.from_bits(terms.constant(0, self.width)), terms.true)


@functools.cache
def element_named(text: str) -> Element:
    """The scalar type that MLIR prints so."""
    if width := integer_width(text):
        return Element(text, width)
    part = text.removeprefix("complex<").removesuffix(">")
    if part not in FORMATS:
        raise Unsupported(f"uses the type {text}, which the solver does not know")
    return Element(text, FORMATS[part].width * (1 + (part != text)), FORMATS[part], part != text)


def element_of(type: Any) -> Element:
    """That of a scalar or a shaped type."""
    type = storage_of(type)
    return element_named(str(storage_of(type.element_type) if hasattr(type, "has_rank") else type))


def shape_of(type: Any, dynamic: Iterable[int] = ()) -> tuple[int, ...] | None:
    """A type's sizes, the dynamic ones taken from `dynamic`. A scalar has `None`."""
    type = storage_of(type)
    if not hasattr(type, "has_rank"):
        return None
    if not type.has_rank or getattr(type, "scalable", False):
        raise Unsupported(f"uses the type {type}, whose shape is not known")
    if getattr(type, "encoding", None) is not None:
        raise Unsupported(f"uses the type {type}, which has an encoding")
    given = iter(dynamic)
    shape = tuple(size if size >= 0 else next(given, -1) for size in type.shape)
    if min(shape, default=0) < 0:
        raise Unsupported(f"makes a {type}, whose sizes are not known")
    return shape


def sizes_of(type: Any, dynamic: Iterable[Scalar] = ()) -> tuple[int, ...]:
    """Those of a shaped type, with these operands for the dynamic ones."""
    return shape_of(type, map(known, dynamic)) or ()


def checked_size(shape: Sequence[int]) -> int:
    """The number of elements, which has to be small."""
    if (size := math.prod(shape)) > MOST_ELEMENTS:
        raise Unsupported(f"has a value of {size} elements, and the limit is {MOST_ELEMENTS}")
    return size


def array_of(shape: Sequence[int], element: Callable[[tuple[int, ...]], Scalar]) -> Array:
    """An array that has `element(index)` at each index."""
    checked_size(shape)
    array = np.empty(shape, object)
    for index in np.ndindex(*shape):
        array[index] = element(index)
    return array


def filled(shape: Sequence[int] | None, scalar: Scalar) -> Scalar | Array:
    """The scalar at each index, or by itself if there is no shape."""
    return scalar if shape is None else array_of(shape, lambda _: scalar)


def scalars_of(value: Scalar | Array) -> list[Scalar]:
    """Its elements in row-major order, or the scalar itself."""
    return [value] if isinstance(value, Scalar) else list(value.ravel())


def floats_of(number: Number) -> list[Float]:
    """Both parts of a complex number, a float itself, and nothing of an integer."""
    if isinstance(number, Complex):
        return [number.real, number.imaginary]
    return [number] if isinstance(number, Float) else []


def chosen(condition: Term, then: Number, otherwise: Any) -> Number:
    """`then` if the condition holds, and else `otherwise`."""
    if isinstance(then, Term):
        return condition.select(then, otherwise)
    if isinstance(then, Float):
        return then.where(condition, otherwise)
    return Complex(
        then.real.where(condition, otherwise.real),
        then.imaginary.where(condition, otherwise.imaginary),
    )


def merged(condition: Term, then: Any, otherwise: Any) -> Any:
    """`chosen` for SSA values of any kind."""
    if then is otherwise or condition is condition.terms.true:
        return then
    if condition.is_false:
        return otherwise
    if isinstance(then, Scalar):
        poison = condition.select(then.poison, otherwise.poison)
        return Scalar(chosen(condition, then.number, otherwise.number), poison)
    if then.shape != otherwise.shape:
        raise Unsupported("gives a value whose sizes depend on the arguments")
    if isinstance(then, np.ndarray):
        return array_of(then.shape, lambda at: merged(condition, then[at], otherwise[at]))
    return then.where(condition, otherwise)


def merged_all(condition: Term, then: Sequence[Any], otherwise: Sequence[Any]) -> list[Any]:
    """`merged` for each pair."""
    return [merged(condition, *pair) for pair in zip(then, otherwise, strict=True)]


def known(value: Scalar) -> int:
    """A size or the like, which has to be the same for all arguments."""
    if value.number.known is None or not value.poison.is_false:
        raise Unsupported("has a size, a stride or a position that depends on the arguments")
    return int(value.number.signed)


def places(index: Sequence[Term], shape: Sequence[int], terms: Terms) -> list[tuple[Any, Term]]:
    """Each place within the shape that an index may stand for, and when it does."""
    found: list[tuple[Any, Term]] = [((), terms.true)]
    for position, size in zip(index, shape, strict=True):
        if position.known is None:
            here = [(each, position.equals(each)) for each in range(size)]
        else:
            here = [(position.known, terms.true)] if position.known < size else []
        found = [((*outer, at), when & now) for outer, when in found for at, now in here]
    return [(place, when) for place, when in found if not when.is_false]


def is_within(index: Sequence[Term], shape: Sequence[int], terms: Terms) -> Term:
    """Whether an index lies within the shape."""
    return terms.all(at.less(size, signed=False) for at, size in zip(index, shape, strict=True))


def picked(array: Array, index: Sequence[Term], outside: Scalar) -> Scalar:
    """The element at an index that may depend on the arguments."""
    result = outside
    for place, when in places(index, array.shape, outside.poison.terms):
        result = merged(when, array[place], result)
    return result


def put(array: Array, index: Sequence[Term], value: Scalar, guard: Term) -> None:
    """Sets the element at an index that may depend on the arguments, if `guard` holds."""
    for place, when in places(index, array.shape, guard.terms):
        array[place] = merged(guard & when, value, array[place])
