"""The attributes that go with an operation's types: signatures, and the values of constants."""

from __future__ import annotations

import math
import re
from typing import Any

from ...host.internals.raw_elements import resource_name
from ...ir.attributes import as_elements, attributes_of
from ...ir.queries import constant
from ...ir.types import element_of
from ...model.ir import Operation
from .types import Unconvertible, shown
from .values import Values

# Any other number is a setting, such as a predicate or an axis, whose type the operation fixes.
_DATA = frozenset({"value", "values", "initial_value", "case_values", "min_val", "max_val"})


class Attributes:
    """Converts each distinct constant once, so that shared weights stay shared."""

    def __init__(self, values: Values) -> None:
        self._ir = values.ir
        self._values = values
        self._constants: dict[Any, Any] = {}

    def changes(self, op: Operation) -> dict[str, Any]:
        """The attributes of `op` that change, with their new values."""
        ir = self._ir
        changed, data, held = {}, [], []
        for name, attribute in attributes_of(op).items():
            if isinstance(attribute, ir.TypeAttr):
                if (new := self._type(name, attribute.value)) is not None:
                    changed[name] = ir.TypeAttr.get(new)
                    held.append(attribute.value)
            elif name in _DATA or (
                not len(op.operands)
                and len(op.results) == 1
                and isinstance(attribute.type, ir.ShapedType)
                and attribute.type == op.results[0].type
            ):
                data.append((name, attribute))
        if data:
            around = list(op.results) + list(op.operands)
            held += [each.type for each in around if self._values.change(each) is not None]
        for name, attribute in data if held else ():
            changed[name] = self._data(attribute, set(map(element_of, held)))
        return changed

    def _type(self, name: str, old: Any) -> Any:
        """The new type for an attribute that is one, or `None`."""
        types = self._values.types
        is_signature = name == "function_type" and isinstance(old, self._ir.FunctionType)
        new = types.with_new_parts(old) if is_signature else types[old]
        if new is None or new == (old,):
            return None
        if len(new) != 1:
            what = f"{old} becomes {shown(new)}"
            raise Unconvertible(f"{what} in its attribute {name!r}, so it needs a pattern")
        # TOSA accumulates in a type that is at least as wide as what it reads.
        return None if name == "acc_type" and getattr(new[0], "width", 0) < old.width else new[0]

    def _data(self, attribute: Any, elements: set[Any]) -> Any:
        """Converts the numbers that are of one of these types."""
        if isinstance(attribute, self._ir.ArrayAttr):
            return self._ir.ArrayAttr.get([self._data(each, elements) for each in attribute])
        if element_of(attribute.type) not in elements:
            return attribute
        if attribute not in self._constants:
            self._constants[attribute] = self._constant(attribute)
        return self._constants[attribute]

    def _constant(self, attribute: Any) -> Any:
        ir, old = self._ir, attribute.type
        types = self._values.types.pieces(old)
        if types == (old,):
            return attribute
        why = f"its value has the type {old}, which becomes {shown(types)}, so it needs a pattern"
        if len(types) != 1:
            raise Unconvertible(why)
        new = types[0]
        is_resource = isinstance(as_elements(attribute), ir.DenseResourceElementsAttr)
        try:
            value = constant(attribute)
        except TypeError as error:
            raise Unconvertible(f"{error}, so it needs a pattern") from None
        if value is None and is_resource:
            return ir.Attribute.parse(f"dense_resource<__elided__> : {new}")
        if value is not None:
            if isinstance(new, ir.RankedTensorType | ir.VectorType) and new.has_static_shape:
                return _dense(value, new, resource_name(attribute) if is_resource else None)
            if isinstance(value, int | float):
                if isinstance(new, ir.FloatType):
                    return _float(ir, value, new)
                if isinstance(new, ir.IntegerType | ir.IndexType):
                    _check_integers(value, value, value % 1 == 0, new)
                    return ir.Attribute.parse(f"{int(value)} : {new}")
        raise Unconvertible(why)


def _float(ir: Any, value: float, type: Any) -> Any:
    new = ir.FloatAttr.get(type, float(value))
    if math.isnan(new.value) != math.isnan(value):
        raise Unconvertible(f"{type} cannot hold its value {value}")
    return new


def _check_integers(least: Any, most: Any, are_whole: bool, type: Any) -> None:
    """A signless type holds what either reading of its bits can give. `index` is signed."""
    width = getattr(type, "width", 64)
    low = 0 if getattr(type, "is_unsigned", False) else -(1 << width - 1)
    high = 1 << width - getattr(type, "is_signed", True)
    if not are_whole:
        raise Unconvertible(f"{type} cannot hold its value, which is not a whole number")
    if least < low or most >= high:
        raise Unconvertible(f"{type} cannot hold its value {least if least < low else most}")


def _dense(value: Any, type: Any, resource: str | None) -> Any:
    import numpy as np

    from ...ir.arrays import from_array
    from ...ir.dtypes import dtype_of, integer_width

    element, old = type.element_type, np.asarray(value)
    try:
        dtype = dtype_of(element)
    except TypeError as error:
        raise Unconvertible(f"{error}, so it needs a pattern") from None
    if old.size and not any(old.strides):  # A splat.
        old = old.flat[:1].reshape(())
    elif old.size == math.prod(type.shape):
        old = old.reshape(type.shape)
    else:
        raise Unconvertible(f"{type} cannot hold its {old.size} elements")
    if old.dtype.kind == "c" and dtype.kind != "c":
        raise Unconvertible(f"{type} cannot hold its complex numbers")
    with np.errstate(all="ignore"):
        is_integer = integer_width(element) is not None
        if is_integer and old.size:
            are_whole = old.dtype.kind in "biu" or bool((old % 1 == 0).all())
            least, most = np.array([old.min(), old.max()]).tolist()
            _check_integers(least, most, are_whole, element)
        new = old.astype(dtype)
        if not is_integer and (lost := np.isnan(new) != np.isnan(old)).any():
            raise Unconvertible(f"{element} cannot hold its value {old[lost][0]}")
    name = resource and re.sub(r"\W+", "_", f"{resource}_{element}")
    return from_array(new, type, resource=name)
