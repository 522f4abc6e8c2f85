"""How arguments and results lie in memory, between Python and compiled code."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..signatures import Signature
from ..value_types import ValueType

SLOT = 16
"""The bytes that each parameter of an `llvm.func` gets. The result follows the last one."""

_ALIGNED = {1: "", 2: "0h", 4: "0i", 8: "0q"}


class Frame:
    """The layout of one function's arguments and results.

    A scalar is one field, of bytes. An array is the integers of its descriptor.
    """

    def __init__(self, signature: Signature) -> None:
        self.arguments = struct.Struct("".join(map(_argument_format, signature.arguments)))
        self.results = struct.Struct("".join(map(_result_format, signature.results)))
        self.argument_fields = _slices(signature.arguments)
        self.result_fields = _slices(signature.results)


def scalar_from(kind: ValueType, data: bytes) -> Any:
    """The Python number that a field holds."""
    # LLVM defines only the lowest bit of an `i1` in memory.
    return bool(data[0] & 1) if kind.element == "i1" else np.frombuffer(data, kind.dtype, 1).item()


def _argument_format(kind: ValueType) -> str:
    return f"{SLOT}s" if kind.kind == "scalar" else f"q{SLOT - 8}x" * len(kind.llvm_fields)


def _result_format(kind: ValueType) -> str:
    """The results are a struct, whose fields LLVM aligns as C does."""
    if kind.kind == "scalar":
        return f"{_ALIGNED[kind.dtype.alignment]}{kind.dtype.itemsize}s"
    return f"{len(kind.llvm_fields)}q"


def _slices(kinds: Sequence[ValueType]) -> list[slice]:
    ends = itertools.accumulate((len(kind.llvm_fields) for kind in kinds), initial=0)
    return list(itertools.starmap(slice, itertools.pairwise(ends)))
