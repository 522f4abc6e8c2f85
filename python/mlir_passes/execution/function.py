"""Calling a compiled function."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .calling.arrays import Array, descriptor_at, laid_out, memory, strides_in_place, view
from .calling.conversions import as_array, as_scalar
from .calling.frames import Frame, scalar_from
from .linking.program import Program
from .signatures import Signature
from .value_types import ValueType


class Function:
    """A public function of an `Executable`. Any thread may call it."""

    def __init__(self, program: Program, name: str, signature: Signature) -> None:
        self.name, self.signature = name, signature
        self._program = program
        self._frame = Frame(signature)
        self._labels = [f"argument {n + 1} of @{name}" for n in range(len(signature.arguments))]
        self._memrefs = [n for n, kind in enumerate(signature.arguments) if kind.kind == "memref"]

    def __repr__(self) -> str:
        return f"<compiled function @{self.name}{self.signature}>"

    def __call__(self, *arguments: Any) -> Any:
        kinds, frame = self.signature.arguments, self._frame
        if len(arguments) != len(kinds):
            raise TypeError(
                f"@{self.name}{self.signature} takes {len(kinds)} "
                f"argument{'s' * (len(kinds) != 1)}, got {len(arguments)}"
            )
        fields: list[Any] = []
        held: list[Any] = []  # What the descriptors point to.
        copies: list[tuple[Array, Array, str]] = []
        for kind, value, label in zip(kinds, arguments, self._labels, strict=True):
            if kind.kind == "scalar":
                fields.append(as_scalar(kind, value, label))
                continue
            is_memref = kind.kind == "memref"
            array = as_array(kind, value, label, in_place=is_memref)
            is_safe = array.flags.writeable if is_memref else self._stays(kind, array, arguments)
            # The allocation is given as null, so that freeing an argument does nothing.
            if is_safe and (strides := strides_in_place(kind, array)) is not None:
                offset = kind.offset or 0
                start = array.ctypes.data - offset * array.itemsize
                descriptor = [0, start, offset, *array.shape, *strides]
                held.append(array)
            else:
                descriptor, copy = laid_out(kind, array)
                held.append(memory(0, 0, descriptor[0]))
                descriptor[0] = 0
                if is_memref:
                    copies.append((array, copy, label))
            if kind.shape is None:
                held.append(np.array(descriptor, np.int64))
                descriptor = [array.ndim, held[-1].ctypes.data]
            fields += descriptor

        results = self._call(frame.arguments.pack(*fields))
        for array, copy, label in copies:
            _write_back(array, copy, label)
        return None if not results else results[0] if len(results) == 1 else tuple(results)

    def _stays(self, kind: ValueType, tensor: Array, arguments: Sequence[Any]) -> bool:
        """Whether nothing writes to a tensor's memory, not even through another argument."""
        return kind.is_read_only and not (
            self._memrefs and any(np.may_share_memory(tensor, arguments[n]) for n in self._memrefs)
        )

    def _call(self, packed: bytes) -> list[Any]:
        frame = self._frame
        data, allocations = self._program.call(self.name, packed, frame.results.size)
        fields, unclaimed = frame.results.unpack(data), set(allocations)
        return [
            _result(kind, fields[part], unclaimed)
            for kind, part in zip(self.signature.results, frame.result_fields, strict=True)
        ]


def _result(kind: ValueType, fields: Sequence[Any], unclaimed: set[int]) -> Any:
    """A result takes over the memory that the call allocated for it, and copies any other.

    That may be an argument's, a global's, a library's, or that of an earlier result.
    """
    if kind.kind == "scalar":
        return scalar_from(kind, fields[0])
    if kind.shape is None:
        rank, address = fields
        fields = descriptor_at(rank, address)
        if address in unclaimed:
            unclaimed.remove(address)
            _native.free(address)
    if fields[0] not in unclaimed:
        return view(fields, kind.dtype).copy()
    unclaimed.remove(fields[0])
    return view(fields, kind.dtype, owns=True)


def _write_back(array: Array, copy: Array, label: str) -> None:
    """Makes what the function wrote to the copy of a memref appear in the caller's array."""
    if array.tobytes() == copy.tobytes():
        return
    if not array.flags.writeable:
        raise ValueError(f"{label} is a read-only array, and the function wrote to it")
    array[...] = copy
