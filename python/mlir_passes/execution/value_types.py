"""The type of an argument or a result, as NumPy and as LLVM see it."""

from __future__ import annotations

import functools
import importlib
import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..host.jit import as_builtin_type
from .errors import ExecutionError

POINTER = "!llvm.ptr"

# For each element type, NumPy's name and LLVM's.
_ELEMENTS = {
    "i1": ("bool", "i1"),
    "index": ("int64", "i64"),
    POINTER: ("uint64", "ptr"),
    **{
        f"{sign}i{bits}": (f"{'u' * (sign == 'u')}int{bits}", f"i{bits}")
        for sign in ("", "s", "u")
        for bits in (8, 16, 32, 64)
    },
    **{f"f{bits}": (f"float{bits}", f"f{bits}") for bits in (16, 32, 64)},
    "complex<f32>": ("complex64", "struct<(f32, f32)>"),
    "complex<f64>": ("complex128", "struct<(f64, f64)>"),
    "bf16": ("bfloat16", "bf16"),
    **{
        f"f8{form}": (f"float8_{form.lower()}", "i8")
        for form in "E3M4 E4M3 E4M3FN E4M3FNUZ E4M3B11FNUZ E5M2 E5M2FNUZ E8M0FNU".split()  # noqa: SIM905
    },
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

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of an element. A signless integer counts as signed."""
        return dtype_of(self.element)

    @property
    def is_signless(self) -> bool:
        """Whether signed and unsigned integers both fit."""
        return self.element[0] == "i" and self.element != "i1"

    @property
    def llvm_fields(self) -> list[str]:
        """The parameters that it becomes in an `llvm.func`."""
        if self.kind == "scalar":
            return [_ELEMENTS[self.element][1]]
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
        stored_alike = _ELEMENTS[self.element][1] == _ELEMENTS[later.element][1]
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


@functools.cache
def dtype_of(element: str) -> np.dtype[Any]:
    """The NumPy type of an element type that `read_type` accepts."""
    name = _ELEMENTS[element][0]
    if not hasattr(np, name):
        try:
            importlib.import_module("ml_dtypes")  # It teaches NumPy the name.
        except ImportError:
            raise ExecutionError(f"NumPy has no {element}: run `pip install ml_dtypes`") from None
    return np.dtype(name)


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
