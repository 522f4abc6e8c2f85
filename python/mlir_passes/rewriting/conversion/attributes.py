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
from .signs import Readers, Signs
from .types import Unconvertible, shown
from .values import Values

# Any other number is a setting, such as a predicate or an axis, whose type the operation fixes.
_DATA = frozenset({"value", "values", "initial_value", "case_values", "min_val", "max_val"})


class Attributes:
    """Converts each distinct constant once, so that shared weights stay shared."""

    def __init__(self, values: Values, root: Operation) -> None:
        self._ir = values.ir
        self._values = values
        self._signs = Signs(root)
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
            changed[name] = self._data(op, attribute, set(map(element_of, held)))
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

    def _data(self, op: Operation, attribute: Any, elements: set[Any]) -> Any:
        """Converts the numbers that are of one of these types."""
        if isinstance(attribute, self._ir.ArrayAttr):
            return self._ir.ArrayAttr.get([self._data(op, each, elements) for each in attribute])
        if element_of(attribute.type) not in elements:
            return attribute
        if attribute in self._constants:
            return self._constants[attribute]
        return self._constant(op, attribute)

    def _constant(self, op: Operation, attribute: Any) -> Any:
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
        is_dense = isinstance(new, ir.RankedTensorType | ir.VectorType) and new.has_static_shape
        is_scalar = isinstance(new, ir.FloatType | ir.IntegerType | ir.IndexType)
        if value is None or not (is_dense or (is_scalar and isinstance(value, int | float))):
            raise Unconvertible(why)
        try:
            return self._numbers(op, attribute, value, new)
        except TypeError as error:  # NumPy has no such type.
            raise Unconvertible(f"{error}, so it needs a pattern") from None

    def _numbers(self, op: Operation, attribute: Any, value: Any, type: Any) -> Any:
        import numpy as np

        from ...ir.arrays import from_array
        from ...ir.dtypes import integer_width, wrap_integers
        from . import numbers

        ir, source, target = self._ir, element_of(attribute.type), element_of(type)
        old, is_scalar = np.asarray(value), target is type
        if old.size and not any(old.strides):  # A splat.
            old = old.flat[:1].reshape(())
        elif old.size == math.prod(type.shape):
            old = old.reshape(type.shape)
        else:
            raise Unconvertible(f"{type} cannot hold its {old.size} elements")
        if old.dtype.kind == "c" and not isinstance(target, ir.ComplexType):
            raise Unconvertible(f"{type} cannot hold its complex numbers")
        if str(source) in ("f80", "f128"):
            _check_is_double(ir, attribute, target)
        asked = []

        def ask(*, is_offset: bool) -> Readers:
            asked.append(op)
            return self._signs.readers(op, is_offset=is_offset)

        read, is_full = numbers.as_read(old, source, target, ask)
        key = (attribute, is_full, read is old) if asked else attribute
        if key in self._constants:
            return self._constants[key]
        if integer_width(target) is not None:
            numbers.check_integers(read, target, may_use_top_bit=is_full)
            new = read if is_scalar else wrap_integers(read, target)
        else:
            is_wide = is_scalar and str(target) in ("f80", "f128", "tf32")  # NumPy lacks these.
            stand_in = (ir.F32Type if str(target) == "tf32" else ir.F64Type).get()
            new = numbers.rounded(read, stand_in if is_wide else target)
        if not is_scalar:
            is_resource = isinstance(as_elements(attribute), ir.DenseResourceElementsAttr)
            name = (
                re.sub(r"\W+", "_", f"{resource_name(attribute)}_{target}") if is_resource else None
            )
            made = from_array(new, type, resource=name)
        elif isinstance(type, ir.FloatType):
            made = ir.FloatAttr.get(type, float(new))
        else:
            made = ir.Attribute.parse(f"{int(new)} : {type}")
        self._constants[key] = made
        return made


def _check_is_double(ir: Any, attribute: Any, target: Any) -> None:
    """The bindings read a float as a double, which may lose what `target` would keep."""
    value = attribute.value
    is_exact = math.isnan(value) or ir.FloatAttr.get(attribute.type, value) == attribute
    if not is_exact and (getattr(target, "width", 64) > 64 or value == 0 or math.isinf(value)):
        raise Unconvertible("its value is not that of an f64, so it needs a pattern")
