"""Types and values as the text that a program is written in, and numbers to fill them with."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from .hints import Hints

Shape = tuple[int, ...]


class Type(NamedTuple):
    """A scalar, or a vector, tensor or memref with a static shape. Any other is its `element`."""

    element: str
    container: str = ""
    shape: Shape = ()

    @classmethod
    def parse(cls, text: str) -> Type:
        """The inverse of `str`."""
        if match := re.fullmatch(r"(vector|tensor|memref)<((?:\d+x)*)(\w+)>", text):
            return cls(match[3], match[1], tuple(map(int, match[2].split("x")[:-1])))
        return cls(text)

    def __str__(self) -> str:
        sizes = "".join(f"{size}x" for size in self.shape)
        return f"{self.container}<{sizes}{self.element}>" if self.container else self.element

    @property
    def kind(self) -> str:
        """That of its elements: `int` (signless), `index`, `float`, `complex` or `other`."""
        if re.fullmatch(r"i\d+", self.element):
            return "int"
        if re.fullmatch(r"b?f\d+", self.element):
            return "float"
        name = self.element.partition("<")[0]
        return name if name in ("index", "complex") else "other"

    @property
    def bits(self) -> int:
        """The width of an element."""
        digits = re.search(r"\d+", self.element)
        return int(digits[0]) if digits else 64

    @property
    def scalar(self) -> Type:
        """The type of one element."""
        return Type(self.element)

    @property
    def size(self) -> int:
        """How many elements it has."""
        return math.prod(self.shape)

    def of(self, element: str) -> Type:
        """The same shape with other elements."""
        return self._replace(element=element)

    def shaped(self, *shape: int) -> Type:
        """The same elements in another shape."""
        return self._replace(shape=shape)


BOOL, INDEX = Type("i1"), Type("index")


class Value(NamedTuple):
    """An SSA value. It prints as its name."""

    name: str
    type: Type

    def __str__(self) -> str:
        return self.name


def joined(items: Iterable[object], separator: str = ", ") -> str:
    """The items of a sequence as one list in MLIR's syntax."""
    return separator.join(map(str, items))


def _edge_integer(random: Random, bits: int) -> int:
    """A number near which integer rewrites tend to apply, or to go wrong."""
    top, power = 1 << bits - 1, 1 << random.randrange(bits)
    pools = (
        (0, 1, -1),
        (0, 1, 2, -1, -2),
        (2, 4, 8, 16),
        (3, 5, 7, -3, -4, -8, 10, bits - 1, bits),
        (top, top - 1, top + 1, power, power - 1, -power),
        (random.randrange(-20, 20), random.getrandbits(bits)),
    )
    return random.choice(random.choice(pools))


def _edge_float(random: Random) -> float:
    """A number near which float rewrites tend to apply, or to go wrong."""
    pools = (
        (0.0, 1.0, -0.0, -1.0),
        (0.0, 1.0, 2.0, 0.5),
        (2.0, -2.0, 3.0, 4.0, -0.5, 0.25, 1.5, 2.5, 8.0, 0.1),
        (math.inf, -math.inf, math.nan, 1000.0, *(random.randrange(-64, 64) / 8 for _ in "123")),
    )
    return random.choice(random.choice(pools))


def some_number(random: Random, type: Type, hints: Hints) -> float:
    """An edge of the type's elements, or a number that the pass mentions."""
    is_float = type.kind in ("float", "complex")
    hinted = (*hints.floats * is_float, *hints.integers)
    if hinted and random.random() < 0.4:
        return random.choice(hinted)
    return _edge_float(random) if is_float else _edge_integer(random, max(1, type.bits))


_INFINITY_AND_NAN = {
    "f16": (0x7C00, 0x7E00),
    "bf16": (0x7F80, 0x7FC0),
    "f32": (0x7F80 << 16, 0x7FC0 << 16),
    "f64": (0x7FF0 << 48, 0x7FF8 << 48),
}


def literal(number: float, type: Type) -> str:
    """The number as an element of this type. An integer wraps."""
    if type.kind != "float":
        least = 0 if type.element.startswith("u") or type.bits == 1 else -(1 << type.bits - 1)
        return str((int(number) - least) % (1 << type.bits) + least)
    if math.isfinite(number):
        return f"{number:.17e}" if "e" in repr(float(number)) else repr(float(number))
    infinity, nan = _INFINITY_AND_NAN.get(type.element, (0, 0))
    return f"0x{nan if math.isnan(number) else infinity | (number < 0) << type.bits - 1:X}"
