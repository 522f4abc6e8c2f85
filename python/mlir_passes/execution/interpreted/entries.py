"""The functions of a module that can be called from Python, and their signatures."""

from __future__ import annotations

from typing import Any

from ...ir.structure import top_level
from ...ir.symbols import functions_of, is_public, name_of
from ...model.ir import IR
from ..signatures import Signature, type_text
from ..value_types import POINTER, ValueType, read_type
from .core.operation import ir_types_of
from .core.types import type_of


def functions_in(module: IR) -> dict[str, Any]:
    """A module's functions by name. A `hw.module` counts as one."""
    return functions_of(module) | {name_of(each): each for each in top_level(module, "hw.module")}


def returns_struct(function: Any) -> bool:
    """Whether it is an `llvm.func` with several results."""
    return function.name == "llvm.func" and type_text(function).startswith("!llvm.func<struct")


def _value_type(ir_type: Any) -> ValueType | None:
    """As `jit` has it. A vector is passed as a tensor is, and a dialect's type as its storage."""
    if known := read_type(ir_type):
        return None if known.element == POINTER else known
    type = type_of(ir_type)
    if type.element.dtype.hasobject and not type.element.is_integer:
        return None
    shape = type.shape and type.shape + type.lanes
    if type.kind == "memref" and type.lanes:
        return None
    kind = "tensor" if type.kind == "vector" else type.kind
    return ValueType(str(ir_type), kind, type.element.text, shape, type.strides, type.offset)


def signature_of(function: Any) -> Signature | str:
    """Its signature, or else a type that NumPy has nothing like."""
    sides = []
    for types in ir_types_of(function):
        kinds = [_value_type(type) for type in types]
        if None in kinds:
            return str(types[kinds.index(None)])
        sides.append(tuple(filter(None, kinds)))
    return Signature(*sides)


def _is_ambiguous(function: Any, signature: Signature) -> bool:
    """In an `llvm.func`, a struct may have been a complex number, and a small integer a float."""
    kinds = (*signature.arguments, *signature.results)
    has_small = any(kind.element in ("i4", "i6", "i8") for kind in kinds)
    return returns_struct(function) or (function.name == "llvm.func" and has_small)


def callable_signatures(module: IR) -> dict[str, Signature]:
    """The signature of each public function whose types NumPy has, and that says what they mean."""
    functions = {name: each for name, each in functions_in(module).items() if is_public(each)}
    return {
        name: signature
        for name, function in functions.items()
        if isinstance(signature := signature_of(function), Signature)
        and not _is_ambiguous(function, signature)
    }
