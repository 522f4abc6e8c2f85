"""Where the bindings' handling of dense and `dense_resource` attributes needs help."""

from __future__ import annotations

from contextlib import suppress
from typing import Any


def attribute_of(op: Any, name: str) -> Any:
    """`op.attributes[name]`, or `None` for dense complex numbers, which no host hands out.

    Reading those from a `NamedAttribute` aborts some hosts.
    """
    try:
        return op.attributes[name]
    except (TypeError, RuntimeError):
        return None


def as_elements(ir: Any, attribute: Any) -> Any:
    """As a `DenseElementsAttr` or a `DenseResourceElementsAttr`, or else `None`."""
    if isinstance(attribute, ir.DenseElementsAttr | ir.DenseResourceElementsAttr):
        return attribute
    if type(attribute) is ir.Attribute:  # The hosts leave a resource as that.
        for kind in (ir.DenseResourceElementsAttr, ir.DenseElementsAttr):
            with suppress(ValueError):
                return kind(attribute)
    return None


def dense_from_bytes(ir: Any, data: Any, type: Any) -> Any:
    """`data` is a flat `uint8` array, with whole bytes for each element, or for one of a splat."""
    get = ir.DenseElementsAttr.get
    if str(type.element_type) not in ("i1", "si1", "ui1"):
        return get(data, type=type, context=type.context)
    if data.size == 1:
        element = ir.IntegerAttr.get(type.element_type, int(data[0]))
        return ir.DenseElementsAttr.get_splat(type, element)
    try:
        return get(data, type=type, context=type.context)
    except ValueError:  # Up to MLIR 22, they are packed.
        import numpy as np

        return get(np.packbits(data, bitorder="little"), type=type, context=type.context)
