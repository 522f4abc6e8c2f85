"""Calling a compiled function."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _native
from ..calling.arguments import Copy, Scalar, Shaped
from ..calling.arrays import descriptor_at, view
from ..calling.conversions import as_numpy
from ..calling.frames import Frame, scalar_from
from ..calling.storage import loaded, stored_dtype
from ..executable import Function
from ..signatures import Signature
from ..value_types import ValueType
from .linking.program import Program
from .sizes import Place, Ties


class CompiledFunction(Function):
    """Any thread may call it."""

    def __init__(
        self, program: Program, name: str, signature: Signature, ties: Ties | None
    ) -> None:
        self.name, self.signature = name, signature
        self._program = program
        self._frame = Frame(signature)
        self._arguments = [
            (Scalar if kind.kind == "scalar" else Shaped)(kind, f"argument {n + 1} of @{name}")
            for n, kind in enumerate(signature.arguments)
        ]
        self._results = list(zip(signature.results, self._frame.result_fields, strict=True))
        tensors, self._memrefs = (
            [n for n, kind in enumerate(signature.arguments) if kind.kind == wanted]
            for wanted in ("tensor", "memref")
        )
        self._pairs = list(itertools.product(tensors, self._memrefs))
        self._ties = ties.under(signature) if ties else []

    def __repr__(self) -> str:
        return f"<compiled function @{self.name}{self.signature}>"

    def __call__(self, *values: Any) -> Any:
        arguments, frame = self._arguments, self._frame
        if len(values) != len(arguments):
            raise TypeError(
                f"@{self.name}{self.signature} takes {len(arguments)} "
                f"argument{'s' * (len(arguments) != 1)}, got {len(values)}"
            )
        shared = [t for t, m in self._pairs if _overlap(values[t], values[m])]
        fields: list[Any] = []
        held: list[Any] = []
        for n, argument in enumerate(arguments):
            fields += argument.fields(values[n], held, n in shared)
        for place, decider in self._ties:
            self._check_size(fields, place, decider)

        packed = frame.arguments.pack(*fields)
        data, unclaimed = self._program.call(self.name, packed, frame.slot, frame.results.size)
        returned = frame.results.unpack(data)
        results = [_result(kind, returned[part], unclaimed) for kind, part in self._results]
        for each in held:
            if isinstance(each, Copy):
                each.write_back([as_numpy(values[n]) for n in self._memrefs])
        return None if not results else results[0] if len(results) == 1 else tuple(results)

    def _check_size(self, fields: list[Any], place: Place, decider: Place | int) -> None:
        got = self._size(fields, place)
        wanted = decider if isinstance(decider, int) else self._size(fields, decider)
        if got != wanted:
            reason = "as the function uses it"
            if isinstance(decider, Place):
                reason = f"like dimension {decider.axis} of argument {decider.argument + 1}"
            raise ValueError(
                f"argument {place.argument + 1} of @{self.name} must be "
                f"{self.signature.arguments[place.argument].text} with size {wanted} in dimension "
                f"{place.axis}, {reason}, got {got}"
            )

    def _size(self, fields: list[Any], place: Place) -> Any:
        return fields[self._frame.argument_fields[place.argument].start + 3 + place.axis]


def _overlap(tensor: Any, memref: Any) -> bool:
    """Lists and numbers are copied anyway."""
    are_arrays = hasattr(tensor, "__array__") and hasattr(memref, "__array__")
    return are_arrays and np.may_share_memory(as_numpy(tensor), as_numpy(memref))


def _result(kind: ValueType, fields: Sequence[Any], unclaimed: list[int]) -> Any:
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
        return loaded(kind, view(fields, stored_dtype(kind)).copy())
    unclaimed.remove(fields[0])
    return loaded(kind, view(fields, stored_dtype(kind), owns=True))
