"""Calling a compiled function."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _native
from ...engine.running.diagnostics import render
from ...model.diagnostic import Diagnostic
from ..calling.arguments import Copy, Scalar, Shaped
from ..calling.arrays import descriptor_at, view
from ..calling.conversions import as_numpy
from ..calling.frames import Frame, scalar_from
from ..calling.storage import loaded, stored_dtype
from ..errors import SizeMismatch
from ..executable import Function
from ..signatures import Signature
from ..value_types import ValueType
from .argument_sizes import Place, SizeRule, SizeRules
from .linking.program import Program


class CompiledFunction(Function):
    """Any thread may call it."""

    def __init__(
        self, program: Program, name: str, signature: Signature, rules: SizeRules | None
    ) -> None:
        self.name, self.signature = name, signature
        self._program = program
        self._frame = Frame(signature)
        self._arguments = [
            (Scalar if kind.kind == "scalar" else Shaped)(kind, f"argument {n + 1} of @{name}")
            for n, kind in enumerate(signature.arguments)
        ]
        dtypes = map(stored_dtype, signature.results)
        self._results = list(zip(signature.results, dtypes, self._frame.result_fields, strict=True))
        tensors, self._memrefs = (
            [n for n, kind in enumerate(signature.arguments) if kind.kind == wanted]
            for wanted in ("tensor", "memref")
        )
        self._pairs = list(itertools.product(tensors, self._memrefs))
        self._size_rules = rules.under(signature) if rules else []

    def __repr__(self) -> str:
        return f"<compiled function @{self.name}{self.signature}>"

    def __call__(self, *values: Any) -> Any:
        arguments, frame = self._arguments, self._frame
        if len(values) != len(arguments):
            raise self.signature.wrong_count(self.name, len(values))
        shared = (
            [t for t, m in self._pairs if _overlap(values[t], values[m])] if self._pairs else ()
        )
        fields: list[Any] = []
        held: list[Any] = []
        for n, argument in enumerate(arguments):
            fields += argument.fields(values[n], held, n in shared)
        for rule in self._size_rules:
            self._check_size(fields, rule)

        packed = frame.arguments.pack(*fields)
        data, unclaimed = self._program.call(self.name, packed, frame.slot, frame.results.size)
        returned = frame.results.unpack(data)
        results = [
            _result(kind, dtype, returned[part], unclaimed) for kind, dtype, part in self._results
        ]
        if unclaimed:
            self._program.free_leftovers(unclaimed)
        for each in held if self._memrefs else ():
            if isinstance(each, Copy):
                each.write_back([as_numpy(values[n]) for n in self._memrefs])
        return None if not results else results[0] if len(results) == 1 else tuple(results)

    def _check_size(self, fields: list[Any], rule: SizeRule) -> None:
        place, decider, location = rule
        got = self._size(fields, place)
        wanted = decider if isinstance(decider, int) else self._size(fields, decider)
        if got != wanted:
            reason = "as the function uses it"
            if isinstance(decider, Place):
                reason = f"like dimension {decider.axis} of argument {decider.argument + 1}"
            note = render([Diagnostic("note", location, "the sizes meet here")])
            raise SizeMismatch(
                f"argument {place.argument + 1} of @{self.name} must be "
                f"{self.signature.arguments[place.argument].text} with size {wanted} in dimension "
                f"{place.axis}, {reason}, got {got}\n{note}"
            )

    def _size(self, fields: list[Any], place: Place) -> Any:
        return fields[self._frame.argument_fields[place.argument].start + 3 + place.axis]


def _overlap(tensor: Any, memref: Any) -> bool:
    """Lists and numbers are copied anyway."""
    are_arrays = hasattr(tensor, "__array__") and hasattr(memref, "__array__")
    return are_arrays and np.may_share_memory(as_numpy(tensor), as_numpy(memref))


def _result(
    kind: ValueType, dtype: np.dtype[Any], fields: Sequence[Any], unclaimed: list[int]
) -> Any:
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
    if fields[0] in unclaimed:
        unclaimed.remove(fields[0])
        array = view(fields, dtype, owns=True)
    else:
        array = view(fields, dtype).copy()
    return loaded(kind, array) if kind.has_spare_bits or dtype is not kind.dtype else array
