"""Functions that the program declares and Python implements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ... import _native
from ...host import host_of
from ...ir.symbols import name_of, rename
from ...model.errors import quoted
from ...model.ir import Operation
from ..signatures import Signature
from ..value_types import ValueType
from .arrays import Array, descriptor_at, laid_out, memory, view
from .conversions import as_array, as_scalar
from .frames import Frame, scalar_from
from .printing import hand_over_streams
from .storage import ALIGNMENT, loaded, stored, stored_dtype

CALL_BACK = "mlir_passes.call_back"
"""The extension's function that calls a Python object with the address of a frame."""

DECLARATION = f"llvm.func @{CALL_BACK}(!llvm.ptr, !llvm.ptr)"


class Callback:
    """Calls a Python function with the values in a frame, and stores its results there.

    The function gets copies, which it may keep. What it writes to a memref is copied back.
    """

    def __init__(self, name: str, signature: Signature, function: Callable[..., Any]) -> None:
        self._name, self._signature, self._function = name, signature, function
        self._frame = Frame(signature)

    def __call__(self, address: int) -> None:
        frame, kinds = self._frame, self._signature.arguments
        data = memory(address, frame.arguments.size + frame.results.size)
        fields = frame.arguments.unpack_from(data)
        given = list(map(_argument, kinds, (fields[part] for part in frame.argument_fields)))
        copies = [
            value if kind.kind == "scalar" else loaded(kind, value.copy())
            for kind, value in zip(kinds, given, strict=True)
        ]
        returned = self._function(*copies)
        for kind, array, copy in zip(kinds, given, copies, strict=True):
            # An unchanged one may be a constant, in memory that cannot be written.
            if kind.kind == "memref" and array.tobytes() != (now := stored(kind, copy)).tobytes():
                array[...] = now
        frame.results.pack_into(data, frame.arguments.size, *self._result_fields(returned))
        hand_over_streams()

    def _result_fields(self, returned: Any) -> list[Any]:
        kinds = self._signature.results
        values = returned if len(kinds) > 1 else [returned][: len(kinds)]
        if not isinstance(values, tuple | list) or len(values) != len(kinds):
            raise TypeError(
                f"the symbol @{self._name}{self._signature} must return {len(kinds)} results, "
                f"got {quoted(returned)}"
            )
        fields: list[Any] = []
        for position, (kind, value) in enumerate(zip(kinds, values, strict=True)):
            label = f"result {position + 1} of the symbol @{self._name}"
            if kind.kind == "scalar":
                fields.append(as_scalar(kind, value, label))
            else:
                fields += _given_away(kind, as_array(kind, value, label, in_place=False))
        return fields

    def define(self, declaration: Operation) -> None:
        """Replaces an `llvm.func` with one that calls this object, which must outlive the code."""
        ir, signature, slot = host_of(declaration).ir, self._signature, self._frame.slot
        types = list(map(_spelled, signature.llvm_parameters))
        size = self._frame.arguments.size + self._frame.results.size + slot
        lines = [
            f"%size = llvm.mlir.constant({size} : i64) : i64",
            f"%frame = llvm.alloca %size x i8 {{alignment = {ALIGNMENT}}} : (i64) -> !llvm.ptr",
            *(
                f"%slot{n} = llvm.getelementptr %frame[{n * slot}] : (!llvm.ptr) -> !llvm.ptr, i8"
                for n in range(len(types) + 1)
            ),
            *(f"llvm.store %a{n}, %slot{n} : {kind}, !llvm.ptr" for n, kind in enumerate(types)),
            f"%id = llvm.mlir.constant({id(self)} : i64) : i64",
            "%self = llvm.inttoptr %id : i64 to !llvm.ptr",
            f"llvm.call @{CALL_BACK}(%self, %frame) : (!llvm.ptr, !llvm.ptr) -> ()",
        ]
        header = f"llvm.func @f({', '.join(f'%a{n}: {kind}' for n, kind in enumerate(types))})"
        if signature.results:
            result = _spelled(signature.llvm_result)
            header += f" -> {result}"
            lines.append(f"%result = llvm.load %slot{len(types)} : !llvm.ptr -> {result}")
            lines.append(f"llvm.return %result : {result}")
        else:
            lines.append("llvm.return")
        text = "\n".join([header, "{", *lines, "}", DECLARATION])
        parsed = ir.Module.parse(text, declaration.context)
        defined = parsed.body.operations[0].operation.clone(ip=ir.InsertionPoint(declaration))
        rename(defined, name_of(declaration))
        declaration.erase()


def _spelled(llvm_type: str) -> str:
    """A type as it is written outside another type of the LLVM dialect."""
    return f"!llvm.{llvm_type}" if llvm_type.startswith(("ptr", "struct")) else llvm_type


def _argument(kind: ValueType, fields: Sequence[Any]) -> Any:
    if kind.kind == "scalar":
        return scalar_from(kind, fields[0])
    return view(descriptor_at(*fields) if kind.shape is None else fields, stored_dtype(kind))


def _given_away(kind: ValueType, array: Array) -> list[int]:
    """The fields of a copy that the compiled code owns."""
    descriptor, _ = laid_out(kind, stored(kind, array))
    if kind.shape is not None:
        return descriptor
    address = _native.allocate(8 * len(descriptor))
    np.frombuffer(memory(address, 8 * len(descriptor)), np.int64)[:] = descriptor
    return [array.ndim, address]
