"""What lies inside an operation, and around it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import accumulate, islice, pairwise
from typing import Any

from ..host import host_of
from ..host.changing.links import enclosing
from ..model.ir import IR, Operation


def listed(items: Any) -> list[Any]:
    """`list` for regions and attributes, which the bindings stop by a slow C++ exception."""
    return [items[index] for index in range(len(items))]


def segment_slices(sizes: Iterable[int], start: int = 0) -> list[slice]:
    """Where each group lies in a flat list, given sizes such as `operandSegmentSizes`."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=start))]


def ancestors(op: Operation) -> Iterator[Any]:
    """The operations around `op`, from the inside out."""
    return islice(enclosing(op), 1, None)


def parent_of(op: Operation) -> Any:
    """The operation that holds `op`, or `None`, which `op.parent` is not for a detached one."""
    return next(ancestors(op), None)


def block_of(op: Operation) -> Any:
    """The block that holds `op`."""
    return host_of(op).ir.InsertionPoint(op).block


def blocks_of(op: Operation) -> list[Any]:
    """The blocks of all its regions that hold an operation."""
    return [b for region in listed(op.regions) for b in region.blocks if len(b.operations)]


def operations_of(block: Any) -> list[Any]:
    """A block's operations, as `ir.Operation`s."""
    return [child.operation for child in block.operations]


def terminator(block: Any) -> Any:
    """A block's last operation."""
    return block.operations[len(block.operations) - 1].operation


def top_level(module: IR, *names: str) -> list[Any]:
    """The operations that stand directly in a module: those of these names, or else all."""
    children = operations_of(module.operation.regions[0].blocks[0])
    return [child for child in children if not names or child.name in names]


def has_body(op: Operation) -> bool:
    """Whether a function is defined here, or a global has an initializer region."""
    return bool(len(op.regions) and len(op.regions[0].blocks))


def is_used(value: Any) -> bool:
    """Whether any operation uses it."""
    return next(iter(value.uses), None) is not None


def verifies(op: IR) -> bool:
    """Whether MLIR's verifier accepts it."""
    try:
        return bool(op.operation.verify())
    except host_of(op).ir.MLIRError:
        return False


def as_module(op: IR) -> IR:
    """A module as it is, and anything else copied into one."""
    host = host_of(op)
    root = host.operation(op)
    if root.name == "builtin.module":
        return op
    module: IR = host.ir.Module.create(root.location)
    root.clone(ip=host.ir.InsertionPoint(module.operation.regions[0].blocks[0]))
    try:
        module.operation.verify()
    except host.ir.MLIRError as error:
        error.add_note(f"If this {root.name!r} refers to others, give the module around it.")
        raise
    return module
