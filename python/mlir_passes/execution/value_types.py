"""The type of an argument or a result, as NumPy and as LLVM see it."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..host.jit import as_builtin_type
from ..ir.dtypes import dtype_of, integer_width

POINTER = "!llvm.ptr"

_FLOAT8 = "E3M4", "E4M3", "E4M3FN", "E4M3FNUZ", "E4M3B11FNUZ", "E5M2", "E5M2FNUZ", "E8M0FNU"

# The element types that lie in memory as one of NumPy's does, and what each is in LLVM.
_ELEMENTS = {
    "i1": "i1",
    "index": "i64",
    POINTER: "ptr",
    **{f"{sign}i{bits}": f"i{bits}" for sign in ("", "s", "u") for bits in (2, 4, 8, 16, 32, 64)},
    **{name: name for name in ("f16", "bf16", "f32", "f64")},
    **{f"complex<{name}>": f"struct<({name}, {name})>" for name in ("f32", "f64")},
    **{f"f8{form}": "i8" for form in _FLOAT8},
    **{name: f"i{name[1]}" for name in ("f6E2M3FN", "f6E3M2FN", "f4E2M1FN")},
}
_SHAPED = re.compile(
    r"(?P<kind>tensor|memref)<(?P<shape>\*x|(?:[\d?]+x)*)(?P<element>complex<\w+>|\w+)"
    r"(?:, strided<\[(?P<strides>[^]]*)\](?:, offset: (?P<offset>[^>]+))?>)?(?:, \d+)?>"
)

Sizes = tuple[int | None, ...]
"""`None` stands for a dynamic size."""


@dataclass(frozen=True)
class ValueType:
    """A scalar, a tensor or a memref. It refers to no context."""

    text: str
    """As the program spells it."""
    kind: Literal["scalar", "tensor", "memref"]
    element: str
    shape: Sizes | None = ()
    """`None` if it is unranked."""
    strides: Sizes | None = None
    """In elements. `None` for the identity layout."""
    offset: int | None = 0
    is_read_only: bool = False
    """Whether the compiled code is known not to write to this argument."""

    @functools.cached_property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of an element. A signless integer counts as signed."""
        return dtype_of("ui64" if self.element == POINTER else self.element)

    @property
    def integer_bits(self) -> int | None:
        """The width of an element, if it is an integer or an address."""
        return 64 if self.element == POINTER else integer_width(self.element)

    @property
    def is_signless(self) -> bool:
        """Whether signed and unsigned integers both fit."""
        return self.element[0] == "i" and self.element != "i1"

    @property
    def llvm_fields(self) -> list[str]:
        """The parameters that it becomes in an `llvm.func`."""
        if self.kind == "scalar":
            return [_ELEMENTS[self.element]]
        if self.shape is None:
            return ["i64", "ptr"]
        return ["ptr", "ptr", *["i64"] * (1 + 2 * len(self.shape))]

    @property
    def llvm_result(self) -> str:
        """The result that it becomes in an `llvm.func`."""
        fields = self.llvm_fields
        if self.shape:
            fields[3:] = [f"array<{len(self.shape)} x i64>"] * 2
        return fields[0] if self.kind == "scalar" else f"struct<({', '.join(fields)})>"

    def lowered_to(self, later: ValueType) -> ValueType:
        """`later`, with what a lowering forgets: signs, static sizes, and having been a tensor."""
        if (self.kind == "scalar") != (later.kind == "scalar"):
            return later
        stored_alike = _ELEMENTS[self.element] == _ELEMENTS[later.element]
        if self.element != later.element and not (stored_alike and later.is_signless):
            return replace(later, kind=self.kind)
        shape = later.shape
        if self.shape is not None and shape is not None and len(shape) == len(self.shape):
            shape = tuple(a if b is None else b for a, b in zip(self.shape, shape, strict=True))
        return replace(
            later,
            text=self.text if shape == self.shape else later.text,
            kind=self.kind,
            element=self.element,
            shape=shape,
            is_read_only=(later if later.kind == "tensor" else self).is_read_only,
        )


def _size(text: str) -> int | None:
    return None if text == "?" else int(text)


@functools.lru_cache(4096)
def read_type(text: str) -> ValueType | None:
    """Reads a type as MLIR prints it. `None` if NumPy has nothing like it."""
    builtin = as_builtin_type(text)
    if builtin in _ELEMENTS:
        return ValueType(text, "scalar", builtin)
    shaped = _SHAPED.fullmatch(builtin)
    if not shaped or shaped["element"] not in _ELEMENTS:
        return None
    sizes, strides = shaped["shape"].split("x")[:-1], shaped["strides"]
    return ValueType(
        text,
        "tensor" if shaped["kind"] == "tensor" else "memref",
        shaped["element"],
        None if sizes == ["*"] else tuple(map(_size, sizes)),
        tuple(map(_size, strides.split(", "))) if strides else None,
        _size(shaped["offset"] or "0"),
    )
