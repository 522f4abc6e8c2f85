"""Rebuilding an operation, and moving blocks. The bindings cannot do either in place."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..host import host_of
from ..model.ir import IR, Operation
from .attributes import attributes_of
from .structure import listed


def create_like(
    op: IR,
    operands: Sequence[Any],
    types: Sequence[Any],
    attributes: Mapping[str, Any] | None = None,
    **place: Any,
) -> Any:
    """A new operation with the name, successors and attributes of `op`, and with empty regions.

    `place` is `loc` and `ip`, which by default are the current ones.
    """
    old = op.operation
    kept = attributes_of(old) if attributes is None else dict(attributes)
    parts = list(types), list(operands), kept, listed(old.successors), len(old.regions)
    return host_of(old).ir.Operation.create(old.name, *parts, **place).operation


def recreate(
    op: Operation,
    operands: Sequence[Any],
    types: Sequence[Any],
    attributes: Mapping[str, Any] | None = None,
) -> Any:
    """`create_like` just before `op`, with its location. The new one takes over its blocks."""
    here = host_of(op).ir.InsertionPoint(op)
    new = create_like(op, operands, types, attributes, loc=op.location, ip=here)
    for old_region, new_region in zip(listed(op.regions), listed(new.regions), strict=True):
        move_blocks(list(old_region.blocks), new_region)
    return new


def move_blocks(blocks: Sequence[Any], region: Any) -> None:
    """Moves these blocks to the end of a region."""
    for block in blocks:
        block.append_to(region)


def inline_block(block: Any, arguments: Sequence[Any]) -> list[Any]:
    """Moves all but a block's terminator to the insertion point. Returns what that was given."""
    here = host_of(block.owner).ir.InsertionPoint.current
    for argument, value in zip(block.arguments, arguments, strict=True):
        argument.replace_all_uses_with(value)
    *inside, end = block.operations
    for each in inside:
        here.insert(each.detach_from_parent())
    return list(end.operands)


def erase_arguments(block: Any, positions: Collection[int]) -> None:
    """Erases unused arguments of a block."""
    for position in sorted(positions, reverse=True):
        block.erase_argument(position)
