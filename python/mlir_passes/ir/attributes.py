"""Reading attributes."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from ..host import host_of
from ..model.ir import Operation
from .structure import listed

APPROXIMATING_FLAGS = frozenset({"reassoc", "contract", "arcp", "afn"})
"""The `fastmath` flags that allow another rounding."""
_FAST = APPROXIMATING_FLAGS | {"nnan", "ninf", "nsz"}


def attribute(op: Operation, name: str) -> Any:
    """An operation's attribute, or `None`."""
    attributes = op.attributes
    return attributes[name] if name in attributes else None  # noqa: SIM401


def attributes_of(op: Any) -> dict[str, Any]:
    """Those of an operation, the inherent ones included, or of a dictionary attribute."""
    return {named.name: named.attr for named in listed(getattr(op, "attributes", op))}


def words_of(op: Operation, name: str) -> list[str]:
    """Those of an attribute such as `#vector.kind<add>`, or none if the operation lacks it."""
    found = attribute(op, name)
    return [] if found is None else re.findall(r"\w+", str(found).rpartition("<")[2])


def flags_of(op: Operation) -> frozenset[str]:
    """The words of its `fastmath` and `overflow`, and `isExact` and `nonNeg` if it has them.

    `fast` brings all that it stands for.
    """
    flags = {name for name in ("isExact", "nonNeg") if name in op.attributes}
    for name in ("fastmath", "fastmathFlags", "overflowFlags"):
        flags.update(words_of(op, name))
    return frozenset(flags | _FAST if "fast" in flags else flags)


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
