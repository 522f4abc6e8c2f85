"""The type of an argument or a result, as NumPy and as LLVM see it."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..host import host_of
from ..host.jit import as_builtin_type
from ..ir.dtypes import bit_width, dtype_of, integer_width
from ..ir.types import has_layout, is_memref, is_tensor

POINTER = "!llvm.ptr"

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

    @functools.cached_property
    def integer_bits(self) -> int | None:
        """The width of an element, if it is an integer or an address."""
        return 64 if self.element == POINTER else integer_width(self.element)

    @functools.cached_property
    def has_spare_bits(self) -> bool:
        """Whether an element fills only a part of its bytes, as an `i1` or an `i20` does."""
        return self.element != POINTER and bit_width(self.element) < 8 * self.dtype.itemsize

    @property
    def is_signless(self) -> bool:
        """Whether signed and unsigned integers both fit."""
        return self.element[0] == "i" and self.element != "i1"

    @property
    def llvm_element(self) -> str:
        """What an element becomes in the LLVM dialect, which has no floats of under 16 bits."""
        if self.element == POINTER:
            return "ptr"
        if self.dtype.kind == "c":
            part = f"f{4 * self.dtype.itemsize}"
            return f"struct<({part}, {part})>"
        bits = bit_width(self.element)
        return f"i{bits}" if self.integer_bits or bits < 16 else self.element

    @property
    def llvm_fields(self) -> list[str]:
        """The parameters that it becomes in an `llvm.func`."""
        if self.kind == "scalar":
            return [self.llvm_element]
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
        stored_alike = self.llvm_element == later.llvm_element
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


def scalar_type(element: str) -> ValueType | None:
    """The scalar type of this name, such as `f32`. `None` if NumPy has nothing like it."""
    kind = ValueType(element, "scalar", element)
    try:
        kind.dtype  # noqa: B018
    except TypeError:
        return None
    return kind


def read_type(type: Any) -> ValueType | None:
    """Describes an `ir.Type`. `None` if NumPy has nothing like it."""
    ir, text, builtin = host_of(type).ir, str(type), as_builtin_type(type)
    if not is_tensor(builtin) and not is_memref(builtin):
        scalar = scalar_type(str(builtin))
        return scalar and replace(scalar, text=text)
    element = scalar_type(str(builtin.element_type))
    space = getattr(builtin, "memory_space", None)
    if element is None or element.element == POINTER:
        return None
    if getattr(builtin, "encoding", None) is not None:
        return None
    if space is not None and not isinstance(space, ir.IntegerAttr):
        return None

    def static(sizes: list[int]) -> Sizes:
        return tuple(None if size == ir.ShapedType.get_dynamic_size() else size for size in sizes)

    shape = static(builtin.shape) if builtin.has_rank else None
    shaped = ValueType(text, "tensor" if is_tensor(builtin) else "memref", element.element, shape)
    if not has_layout(builtin):
        return shaped
    try:
        strides, offset = builtin.get_strides_and_offset()
    except RuntimeError:  # A layout such as a tiled one.
        return None
    return replace(shaped, strides=static(strides) or None, offset=static([offset])[0])
