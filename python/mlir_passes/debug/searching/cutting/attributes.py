"""Cuts that drop attributes and weights."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from ....ir.attributes import attributes_of
from ....ir.walk import find
from .draft import Draft, ones
from .rebuilding import rebuild

Entry = tuple[Any, str]
"""An operation, and the name of an attribute of it."""

# Others are verified with the help of these, or they can only make the IR invalid.
_STRUCTURAL = {"sym_name", "function_type", "operandSegmentSizes", "resultSegmentSizes"}


def _entries(draft: Draft) -> list[tuple[Any, str, Any]]:
    operations = (draft.root, *find(draft.root, "*"))
    return [(op, name, value) for op in operations for name, value in attributes_of(op).items()]


def weights(draft: Draft) -> list[Entry]:
    """The attributes that hold a resource, or more elements than fit on a line."""
    ir = draft.ir
    return [
        (op, name)
        for op, name, value in _entries(draft)
        if isinstance(value, ir.DenseResourceElementsAttr)
        or (isinstance(value, ir.DenseElementsAttr) and not value.is_splat and len(value) > 8)
    ]


def make_splats(draft: Draft, entries: Sequence[Entry]) -> None:
    """Gives each the same value throughout."""
    for op, name in entries:
        if (splat := ones(draft.ir, op.attributes[name].type)) is not None:
            op.attributes[name] = splat


def droppable(draft: Draft) -> list[Entry]:
    """The attributes that an operation may be valid without."""
    return [
        (op, name)
        for op, name, _ in _entries(draft)
        if name not in _STRUCTURAL or (name, op.name) == ("sym_name", "builtin.module")
    ]


def drop(draft: Draft, entries: Sequence[Entry]) -> None:
    """Drops them. An inherent one goes back to its default, which only a new operation gets."""
    for _, group in itertools.groupby(reversed(entries), lambda entry: id(entry[0])):
        operations, names = zip(*group, strict=True)
        op = operations[0]
        if op == draft.root or all("." in name for name in names):
            for name in names:
                del op.attributes[name]
        else:
            rebuild(op, attributes=names)
