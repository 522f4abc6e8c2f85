"""Edits that the bindings can make only by creating the operation anew."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar

from .survey import attributes_of

_T = TypeVar("_T")
_SEGMENTS = "operandSegmentSizes"


def without(items: Iterable[_T], positions: Collection[int]) -> list[_T]:
    """The items that are not at these positions."""
    return [item for position, item in enumerate(items) if position not in positions]


def rebuild(
    ir: Any,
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
        kept[_SEGMENTS] = ir.DenseI32ArrayAttr.get(sizes)
    old_results = without(op.results, results)
    new = ir.Operation.create(
        op.name,
        [result.type for result in old_results],
        [*without(op.operands, operands), *more_operands],
        kept,
        list(op.successors),
        len(op.regions),
        loc=op.location,
        ip=ir.InsertionPoint(op),
    ).operation
    for old, region in zip(op.regions, new.regions, strict=True):
        for block in list(old.blocks):
            block.append_to(region)
    for old, result in zip(old_results, new.results, strict=True):
        old.replace_all_uses_with(result)
    op.erase()


def erase_arguments(block: Any, positions: Collection[int]) -> None:
    """Erases unused arguments of a block."""
    for position in sorted(positions, reverse=True):
        block.erase_argument(position)
