"""Constants, and the parts of structs, arrays and vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....host import host_of
from .....ir.attributes import as_elements
from .....ir.structure import listed
from ...core.operation import Constant, Op, Run, operation, read_attribute, read_constant
from ...core.types import Type
from ...core.values import Poison, Value, all_poison, item, poison_of, rearranged
from ...errors import Unsupported
from .layouts import POINTER, Layout, layout_of
from .pointers import Pointer, part_of


def constant_value(attribute: Any, layout: Layout) -> Value:
    """The value of a constant's or a global's attribute. `None` stands for zeros."""
    ir, element = host_of(attribute).ir if attribute is not None else None, layout.element
    if ir is None:
        return _from_numbers(np.zeros(()), layout)
    if isinstance(attribute, ir.StringAttr):
        return _from_numbers(np.frombuffer(attribute.value_bytes, np.int8), layout)
    if isinstance(attribute, ir.ArrayAttr) and element is None:
        return tuple(constant_value(a, layout.part(n)[1]) for n, a in enumerate(listed(attribute)))
    if as_elements(attribute) is not None:
        return _from_numbers(read_attribute(attribute), layout)
    is_number = isinstance(attribute, ir.IntegerAttr | ir.FloatAttr | ir.BoolAttr)
    if element is None or not is_number:
        raise Unsupported(f"its value is no {'number' if element else 'aggregate'}")
    scalar = read_constant(attribute, Type(element.text, "scalar", element))
    return scalar if layout.repeats is None else np.full(layout.repeats, scalar, element.dtype)


def _from_numbers(numbers: Any, layout: Layout) -> Value:
    """`numbers` has the dimensions of the nested arrays, or none."""
    if layout.element is POINTER:
        return Pointer(None, 0)
    if layout.element is None:
        if numbers.dtype.kind == "c":
            raise Unsupported("its value has complex numbers")
        rows = [numbers[n, ...] if numbers.ndim else numbers for n in range(layout.length)]
        return tuple(_from_numbers(row, layout.part(n)[1]) for n, row in enumerate(rows))
    if layout.repeats is None:
        return layout.element.wrap(numbers[()])
    return np.broadcast_to(numbers, layout.repeats).astype(layout.element.dtype)


@operation("llvm.mlir.constant", elementwise=True)
def constant(op: Op) -> Constant:
    value = op.ir.attributes["value"]
    if op.type.kind == "scalar" and not op.type.is_opaque:
        return Constant(read_constant(value, op.type))
    return Constant(constant_value(value, layout_of(op.type.text)))


@operation("llvm.mlir.zero")
def zero(op: Op) -> Constant:
    return Constant(constant_value(None, layout_of(op.type.text)))


@operation("llvm.mlir.poison", "llvm.mlir.undef")
def poison(op: Op) -> Constant:
    return Constant(poison_of(op.origin("asks for it"), op.type))


@operation("llvm.extractvalue")
def extractvalue(op: Op) -> Run:
    path = op.get("position")

    def run(value: Value) -> Value:
        for index in path:
            value = part_of(value, index)
        return poison_of(value.origin, op.type) if type(value) is Poison else value

    return run


def _inserted(whole: Value, new: Value, layout: Layout, path: Sequence[int]) -> Value:
    if not path:
        return new
    parts = [part_of(whole, index) for index in range(layout.length)]
    parts[path[0]] = _inserted(parts[path[0]], new, layout.part(path[0])[1], path[1:])
    return tuple(parts)


@operation("llvm.insertvalue")
def insertvalue(op: Op) -> Run:
    layout, path = layout_of(op.type.text), op.get("position")
    return lambda whole, new: _inserted(whole, new, layout, path)


def _lane(op: Op) -> Run:
    """From an index to a position in the first operand, or else poison."""
    (size,), outside = op.operand_types[0].sizes, Poison(op.origin("had an index out of bounds"))
    if op.operand_types[0].element.scalar is np.object_:
        raise Unsupported(f"it takes a {op.operand_types[0].text}")
    return lambda index: index if type(index) is Poison or 0 <= index < size else outside


@operation("llvm.extractelement")
def extractelement(op: Op) -> Run:
    lane = _lane(op)

    def run(vector: Value, index: Value) -> Value:
        at = lane(index)
        return at if type(at) is Poison else item(vector, (at,), op.type.element)

    return run


@operation("llvm.insertelement")
def insertelement(op: Op) -> Run:
    lane, lanes = _lane(op), np.arange(op.type.sizes[0])

    def run(vector: Value, new: Value, index: Value) -> Value:
        if type(at := lane(index)) is Poison:
            return poison_of(at.origin, op.type)
        return rearranged(lambda v, x: np.where(lanes == at, x, v), op.type.element, vector, new)

    return run


@operation("llvm.shufflevector")
def shufflevector(op: Op) -> Run:
    mask, element = op.get("mask"), op.type.element
    last = all_poison(op.origin("has -1 in its mask"), element, (1,))
    return lambda a, b: rearranged(lambda *all: np.concatenate(all)[mask], element, a, b, last)
