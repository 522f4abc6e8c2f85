"""Verifying terminators, dominance and isolation around the operations of a Python dialect."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...host import host_of
from ...host.changing.links import address, links_of
from ...model.ir import Operation
from ..structure import blocks_of, listed, operations_of, parent_of, terminator, verifies
from .records import OperationDefinition
from .traits import IsIsolatedFromAbove, IsTerminator, NoTerminator

Known = Mapping[str, OperationDefinition]
Problems = Iterator[tuple[Operation, str]]

_is_terminator: dict[tuple[str, str], bool] = {}
_needs_terminator: dict[tuple[str, str], bool] = {}


def _refuses_more(checked: Operation, block: Any, answers: dict[tuple[str, str], bool]) -> bool:
    """Whether valid IR stops being so when a block gets one more operation at its end.

    That is the only way to ask every host about a registered operation's traits.
    """
    host = host_of(checked)
    if (key := (host.package, checked.name)) not in answers:
        ir, name = host.ir, "builtin.unrealized_conversion_cast"
        extra = ir.Operation.create(name, [ir.NoneType.get()], ip=False).operation
        block.append(extra)
        try:
            answers[key] = not verifies(checked)
        finally:
            extra.erase()
    return answers[key]


def misplaced(
    root: Operation, ours: Sequence[tuple[Operation, OperationDefinition]], known: Known
) -> Problems:
    """The terminators that end no block, and the others that end one which needs a terminator."""
    parents = {
        address(parent): parent for op, _ in ours if op is not root and (parent := op.parent)
    }
    ends = {address(root)}
    for parent in parents.values():
        for block in blocks_of(parent):
            last = terminator(block)
            ends.add(address(last))
            definition = known.get(last.name)
            if definition is None or definition.is_registered:
                continue
            if len(last.successors):
                yield last, "requires 0 successors"
            elif IsTerminator not in definition.traits and _is_strict(parent, block):
                yield last, f"ends a block of '{parent.name}', but is no terminator"
    for op, definition in ours:
        if IsTerminator in definition.traits and address(op) not in ends:
            yield op, "must be the last operation in the parent block"


def _is_strict(parent: Operation, block: Any) -> bool:
    """Whether the blocks of a registered operation need terminators."""
    if parent.name == "builtin.module" or not parent.context.is_registered_operation(parent.name):
        return False
    return _refuses_more(parent, block, _needs_terminator)


def _ends_in_terminator(block: Any, known: Known) -> bool:
    if not len(block.operations):
        return False
    last = terminator(block)
    if last.context.is_registered_operation(last.name):
        return _refuses_more(last, block, _is_terminator)
    return last.name not in known or IsTerminator in known[last.name].traits


def region_problems(op: Operation, definition: OperationDefinition, known: Known) -> Problems:
    """What is wrong with the regions of one operation."""
    regions = listed(op.regions)
    if any(len(spare.blocks) for spare in regions[len(definition.regions) :]):
        yield op, f"expected {len(definition.regions)} region, but found {len(regions)}"
    for field, region in zip(definition.regions, regions, strict=False):
        blocks = list(region.blocks)
        if NoTerminator in definition.traits:
            if len(blocks) > 1:
                yield op, f"expects region {field.name!r} to have 0 or 1 blocks"
        elif not all(_ends_in_terminator(block, known) for block in blocks):
            advice = "end it with one, or give the operation the trait NoTerminator"
            yield op, f"has a block with no terminator in region {field.name!r}; {advice}"
        if len(blocks) == 1:  # MLIR takes only such a region for a graph, in which order is free.
            yield from _used_too_early(blocks[0])
    if IsIsolatedFromAbove in definition.traits:
        for user, _ in links_of(host_of(op)).captures(op):
            if address(user) != address(op):
                yield user, f"using value defined outside the region of '{op.name}'"


def _used_too_early(block: Any) -> Problems:
    children = operations_of(block)
    positions = {address(child): position for position, child in enumerate(children)}
    for position, child in enumerate(children):
        for use in (use for result in listed(child.results) for use in result.uses):
            holder = user = use.owner.operation
            while holder is not None and address(holder) not in positions:
                holder = parent_of(holder)
            if holder is not None and positions[address(holder)] <= position:
                yield user, f"operand #{use.operand_number} does not dominate this use"
