"""What a pattern asks about a value, an attribute or a type."""

from __future__ import annotations

import re
from typing import Any

from ..host import host_of
from ..model.errors import quoted
from .attributes import as_elements
from .defined.table import definition_of
from .defined.traits import ConstantLike
from .walk import as_name, matches

# The bindings cannot be asked whether an operation is a constant, but dialects name theirs alike.
CONSTANT_NAME = re.compile(r"[._](const|constant|literal)\b", re.IGNORECASE)
_DIALECT_TYPE = re.compile(r"![\w$]+\.[\w$.]+(?:<(.*)>)?", re.DOTALL)


def _ir_of(argument: Any, what: str, *classes: str) -> Any:
    """The `ir` module of an argument that has to be of one of its classes."""
    try:
        ir = host_of(argument).ir
    except TypeError:
        ir = None
    if ir is None or not any(isinstance(argument, getattr(ir, name)) for name in classes):
        hint = "; pass its .result" if "Value" in classes and hasattr(argument, "results") else ""
        raise TypeError(f"expected {what}, got {quoted(argument)}{hint}")
    return ir


def producer(value: Any, *names: Any) -> Any:
    """The op view that defines `value`, if it has one of these names, or if none is given."""
    ir = _ir_of(value, "a value", "Value")
    owner, wanted = value.owner, list(map(as_name, names))
    if isinstance(owner, ir.Block):
        return None
    op = owner.operation
    return op.opview if not wanted or matches(op.name, wanted) else None


def constant(value: Any, *, splat: bool = False) -> Any:
    """The number or the array that a value or an attribute stands for, as `mp.constant` says."""
    ir = _ir_of(value, "a value or an attribute", "Value", "Attribute")
    found = _read(ir, value) if isinstance(value, ir.Attribute) else _read_value(ir, value)
    return _only_element(found) if splat and hasattr(found, "strides") else found


def _only_element(array: Any) -> Any:
    """The number that fills an array, or `None`. Bits are compared, so -0.0 is not 0.0."""
    if not array.size:
        return None
    first = array.flat[:1]
    if any(array.strides) and array.tobytes() != first.tobytes() * array.size:
        return None
    return first.item()


def _read_value(ir: Any, value: Any) -> Any:
    view = producer(value)
    if view is None:
        return None
    op = view.operation
    if len(op.operands) or len(op.results) != 1:
        return None
    names = ["value", "values"]
    if (definition := definition_of(op)) and ConstantLike in definition.traits:
        names += [each.name for each in definition.attributes[:1]]
    elif not CONSTANT_NAME.search(op.name):
        return None
    for name in names:
        if name in op.attributes:
            attribute = op.attributes[name]
            if op.name == "complex.constant":
                return complex(*(_read(ir, part) for part in attribute))
            return _read(ir, attribute)
    return None


def _read(ir: Any, attribute: Any) -> Any:
    if as_elements(attribute) is not None:
        from .arrays import to_array

        return to_array(attribute)
    attribute = attribute.maybe_downcast()
    if isinstance(attribute, ir.BoolAttr | ir.FloatAttr):
        return attribute.value
    if isinstance(attribute, ir.IntegerAttr):
        if getattr(attribute.type, "width", 0) >= 64:  # Its `value` may wrap, or abort.
            return int(str(attribute).partition(" ")[0])
        return attribute.value
    return None


def type_parameters(type: Any) -> tuple[Any, ...]:
    """The parameters of an IRDL type, as attributes and types."""
    ir = _ir_of(type, "a type", "Type")
    # It prints its parameters as a list of attributes, and MLIR 22 has no other way to them.
    if match := _DIALECT_TYPE.fullmatch(str(type)):
        try:
            listed = ir.ArrayAttr(ir.Attribute.parse(f"[{match[1] or ''}]", type.context))
        except ir.MLIRError:
            pass
        else:
            return tuple(
                (item.value if isinstance(item, ir.TypeAttr) else item).maybe_downcast()
                for item in listed
            )
    raise TypeError(f"{type} is not an IRDL type, whose parameters are attributes and types")
