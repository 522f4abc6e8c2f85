"""How arguments and results lie in memory, between Python and compiled code."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir.structure import segment_slices
from ..signatures import Signature
from ..value_types import ValueType
from .storage import ALIGNMENT, loaded, stored_dtype


class Frame:
    """The layout of one function's arguments and results.

    A scalar is one field, of bytes. An array is the integers of its descriptor. Each parameter of
    the `llvm.func` gets `slot` bytes, and the result follows the last one.
    """

    def __init__(self, signature: Signature) -> None:
        scalars = (kind for kind in signature.arguments if kind.kind == "scalar")
        self.slot = max([ALIGNMENT, *(stored_dtype(kind).itemsize for kind in scalars)])
        self.arguments = struct.Struct("".join(map(self._argument_format, signature.arguments)))
        self.results = struct.Struct(_results_format(signature.results))
        self.argument_fields = _slices(signature.arguments)
        self.result_fields = _slices(signature.results)

    def _argument_format(self, kind: ValueType) -> str:
        if kind.kind == "scalar":
            return f"{self.slot}s"
        return f"q{self.slot - 8}x" * len(kind.llvm_fields)


def scalar_from(kind: ValueType, data: bytes) -> Any:
    """The Python number that a field holds."""
    return loaded(kind, np.frombuffer(data, stored_dtype(kind), 1)).item()


def _results_format(kinds: Sequence[ValueType]) -> str:
    """The results are a struct, whose fields LLVM aligns as C does."""
    text = ""
    for kind in kinds:
        if kind.kind == "scalar":
            alignment = ALIGNMENT if kind.dtype == object else kind.dtype.alignment
            text += f"{-struct.calcsize(text) % alignment}x{stored_dtype(kind).itemsize}s"
        else:
            text += f"{len(kind.llvm_fields)}q"
    return text


def _slices(kinds: Sequence[ValueType]) -> list[slice]:
    return segment_slices(len(kind.llvm_fields) for kind in kinds)
