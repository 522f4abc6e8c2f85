"""MLIR's types, as the interpreter needs them. They refer to no context."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ....host import host_of
from ....ir.defined.table import storage_of
from ....ir.dtypes import bit_width, dtype_of, integer_width, wrap_integers

Array = np.ndarray[Any, Any]
Sizes = tuple[int | None, ...]

DYNAMIC = -(1 << 63)
"""What stands for a dynamic size, stride or offset in an attribute."""

VSCALE = 1
"""The factor of a scalable vector's sizes."""


class Element:
    """An integer, a float, a complex number, or a value that is only passed around.

    An integer lies between `low` and `high`: it is signed, unless its type is `i1` or unsigned.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        bits = integer_width(text)
        try:
            self.dtype: np.dtype[Any] = np.dtype(bool) if bits == 1 else dtype_of(text)
        except TypeError:
            self.dtype = np.dtype(object)
        self.is_integer = bits is not None
        self.is_complex = self.dtype.kind == "c"
        self.is_float = not (self.is_integer or self.is_complex or self.dtype.hasobject)
        self.width = (bits or 0) if self.dtype.hasobject else bit_width(text)
        self.is_signed = self.is_integer and self.width > 1 and text[0] != "u"
        self.low = -(1 << self.width - 1) if self.is_signed else 0
        self.high = self.low + (1 << self.width) - 1
        self.scalar: type = int if self.is_integer else self.dtype.type
        """The class of a scalar that is not poison."""
        self.wrap = self._wrapper()
        """Makes a scalar of a Python or NumPy number. An integer is taken modulo its width."""

    def __repr__(self) -> str:
        return self.text

    def _wrapper(self) -> Callable[[Any], Any]:
        low, high, mask, scalar = self.low, self.high, self.high - self.low, self.scalar

        def wrap_integer(number: Any) -> int:
            if type(number) is int and low <= number <= high:
                return number
            return ((int(number) - low) & mask) + low

        def wrap_float(number: Any) -> Any:
            return number if type(number) is scalar else self.cast(np.asarray(number))[()]

        if self.is_integer:
            return wrap_integer
        return wrap_float if self.is_float or self.is_complex else lambda value: value

    def cast(self, array: Array) -> Array:
        """`wrap` for an array: integers to an integer type, and floats to the nearest float."""
        if self.is_integer:
            fills_dtype = self.width == 8 * self.dtype.itemsize and not array.dtype.hasobject
            if fills_dtype or array.dtype == self.dtype == bool:
                return array.astype(self.dtype, copy=False)
            return wrap_integers(array, "i1" if self.width == 1 else self.text)
        if array.dtype == self.dtype:
            return array
        if self.is_float and self.text not in ("f16", "f32", "f64"):
            array = _rounded_to_odd(array.astype(np.float64))
        return array.astype(self.dtype)


def _rounded_to_odd(array: Array) -> Array:
    """As `float32`, through which `ml_dtypes` converts, such that rounding again does no harm."""
    near = array.astype(np.float32)
    is_inexact = (near != array) & (array == array)
    bits = near.view(np.uint32) - (np.abs(near) > np.abs(array))
    return np.asarray(bits | is_inexact, np.uint32).view(np.float32)


element_named = functools.cache(Element)
"""The one `Element` for this text."""

INDEX = element_named("index")


@dataclass(frozen=True)
class Type:
    """The type of a value. Whatever is not shaped counts as a scalar."""

    text: str
    kind: Literal["scalar", "vector", "tensor", "memref"]
    element: Element
    shape: Sizes | None = ()
    """`None` if it is unranked, and `None` for a dynamic size."""
    lanes: tuple[int, ...] = ()
    """For a memref or a tensor of vectors, their shape. `element` is then that of the vectors."""
    strides: Sizes | None = None
    """`None` for the identity layout, and for one that is not strided."""
    offset: int | None = 0

    @property
    def sizes(self) -> tuple[int, ...]:
        """The shape of a type whose sizes are all static."""
        return self.with_sizes(())

    @property
    def is_static(self) -> bool:
        """Whether its rank and all its sizes are known."""
        return self.shape is not None and None not in self.shape

    @property
    def is_opaque(self) -> bool:
        """Whether its values are no numbers, and are only passed around."""
        return self.kind == "scalar" and self.element.scalar is np.object_

    def with_sizes(self, dynamic: Any) -> tuple[int, ...]:
        """The shape, with these values for its dynamic sizes."""
        given = iter(dynamic)
        return tuple(int(next(given)) if size is None else size for size in self.shape or ())

    def allows(self, shape: tuple[int, ...]) -> bool:
        """Whether a value of this type may have that shape."""
        if self.shape is None or self.shape == shape:
            return True
        pairs = zip(self.shape, shape, strict=False)
        return len(self.shape) == len(shape) and all(a in (None, b) for a, b in pairs)


_types: dict[str, Type] = {}


def type_of(type: Any) -> Type:
    """Reads an `ir.Type`."""
    text = str(type)
    if "!" in text:  # What a dialect's type stands for may be defined anew.
        stored = storage_of(type)
        return _read(stored, str(stored))
    if text not in _types:
        _types[text] = _read(type.maybe_downcast(), text)
    return _types[text]


def _known(numbers: Any) -> Sizes:
    return tuple(None if number == DYNAMIC else number for number in numbers)


def _read(type: Any, text: str) -> Type:
    ir = host_of(type).ir
    if not isinstance(type, ir.ShapedType):
        return Type(text, "scalar", element_named(text))
    inner = type_of(type.element_type)
    element = element_named(inner.text) if inner.kind == "memref" else inner.element
    lanes = inner.sizes if inner.kind == "vector" else ()
    shape = _known(type.shape) if type.has_rank else None
    if isinstance(type, ir.VectorType):
        sizes = zip(type.shape, type.scalable_dims, strict=True)
        return Type(text, "vector", element, tuple(n * VSCALE if s else n for n, s in sizes))
    if not isinstance(type, ir.MemRefType | ir.UnrankedMemRefType):
        return Type(text, "tensor", element, shape, lanes)
    if shape is None or not re.search("strided<|affine_map<", text):
        return Type(text, "memref", element, shape, lanes)
    try:
        strides, offset = type.get_strides_and_offset()
    except RuntimeError:
        return Type(text, "memref", element, shape, lanes)
    return Type(text, "memref", element, shape, lanes, _known(strides), *_known([offset]))
