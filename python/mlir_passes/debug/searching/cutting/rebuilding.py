"""Edits that the bindings can make only by creating the operation anew."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar

from ....host import host_of
from ....ir.attributes import attributes_of
from ....ir.editing import recreate

_T = TypeVar("_T")
_SEGMENTS = "operandSegmentSizes"


def without(items: Iterable[_T], positions: Collection[int]) -> list[_T]:
    """The items that are not at these positions."""
    return [item for position, item in enumerate(items) if position not in positions]


def rebuild(
    op: Any,
    *,
    operands: Collection[int] = (),
    results: Collection[int] = (),
    attributes: Collection[str] = (),
    more_operands: Sequence[Any] = (),
) -> None:
    """Replaces `op` by one that lacks these operands, unused results and attributes."""
    kept = {name: value for name, value in attributes_of(op).items() if name not in attributes}
    if operands and _SEGMENTS in kept:
        bounds = itertools.pairwise([0, *itertools.accumulate(kept[_SEGMENTS])])
        sizes = [sum(position not in operands for position in range(*pair)) for pair in bounds]
        kept[_SEGMENTS] = host_of(op).ir.DenseI32ArrayAttr.get(sizes)
    old_results = without(op.results, results)
    types = [result.type for result in old_results]
    new = recreate(op, [*without(op.operands, operands), *more_operands], types, kept)
    for old, result in zip(old_results, new.results, strict=True):
        old.replace_all_uses_with(result)
    op.erase()
