"""Reading attributes."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ..host import host_of
from ..model.ir import Operation
from .structure import listed


def attribute(op: Operation, name: str) -> Any:
    """An operation's attribute, or `None`."""
    attributes = op.attributes
    return attributes[name] if name in attributes else None  # noqa: SIM401


def attributes_of(op: Any) -> dict[str, Any]:
    """Those of an operation, the inherent ones included, or of a dictionary attribute."""
    return {named.name: named.attr for named in listed(getattr(op, "attributes", op))}


def as_elements(attribute: Any) -> Any:
    """As a `DenseElementsAttr` or a `DenseResourceElementsAttr`, or else `None`."""
    ir = host_of(attribute).ir
    if isinstance(attribute, ir.DenseElementsAttr | ir.DenseResourceElementsAttr):
        return attribute
    if type(attribute) is ir.Attribute:  # The hosts leave a resource as that.
        for kind in (ir.DenseResourceElementsAttr, ir.DenseElementsAttr):
            with suppress(ValueError):
                return kind(attribute)
    return None
