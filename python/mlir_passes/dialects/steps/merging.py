"""Merging equal operations, as `cse` does, and gathering constants, as `canonicalize` does."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import takewhile
from typing import Any

from ...host import host_of
from ...host.changing.links import address
from ...ir.attributes import attributes_of
from ...ir.defined.records import OperationDefinition
from ...ir.defined.traits import Commutative, ConstantLike, IsIsolatedFromAbove
from ...ir.structure import is_used, listed, operations_of, parent_of
from ...model.ir import Operation

PURE_DIALECT = "arith."
"""All its operations are free of effects, on every host."""

Known = Mapping[str, OperationDefinition]
Scope = ChainMap[Hashable, Operation]


def _walk(root: Operation, known: Known) -> Iterator[tuple[Operation, Scope, Any]]:
    """The operations without regions, in order, each with its block's scope and its entry block.

    That is the first block of the nearest region that is isolated from above.
    """
    host, context = host_of(root), root.context

    def blocks(op: Operation, scope: Scope, entry: Any) -> list[Any]:
        definition = known.get(op.name)
        is_isolated = op is root or not (definition or context.is_registered_operation(op.name))
        if definition is None or definition.is_registered:
            is_isolated = is_isolated or host.backend.is_isolated(context, op.name)
        else:
            is_isolated = is_isolated or IsIsolatedFromAbove in definition.traits
        return [
            (iter(operations_of(block)), Scope(), region.blocks[0])
            if is_isolated
            else (iter(operations_of(block)), scope.new_child(), entry)
            for region in listed(op.regions)
            for block in region.blocks
        ]

    pending = blocks(root, Scope(), None)[::-1]
    while pending:
        children, scope, entry = pending[-1]
        for op in children:
            if len(op.regions):
                pending += blocks(op, scope, entry)[::-1]
                break
            yield op, scope, entry
        else:
            pending.pop()


def kind_of(op: Operation, definition: OperationDefinition | None) -> Hashable:
    """What equivalent operations have in common, apart from their operands and regions."""
    attributes = op.attributes
    listed_ones = attributes_of(op).items() if len(attributes) else ()
    # Those that the host's parser has read as properties can only be asked for by name.
    names = definition.attribute_names if definition else ()
    declared = [(name, attributes[name]) for name in names if name in attributes]
    return op.name, *op.results.types, *listed_ones, *declared


def _key(op: Operation, definition: OperationDefinition | None) -> Hashable:
    operands = [*map(address, listed(op.operands))]
    if definition and Commutative in definition.traits:
        operands.sort()
    return kind_of(op, definition), *operands


def _replace(op: Operation, earlier: Operation) -> None:
    for old, new in zip(listed(op.results), listed(earlier.results), strict=True):
        old.replace_all_uses_with(new)


def merge_equal(root: Operation, known: Known, *, removes_dead: bool) -> bool:
    """Replaces each pure operation by an equal one that encloses or precedes it, if there is one.

    Returns whether there was any. It also merges those of `arith`, which they are often mixed
    with, and for which MLIR does not look out of the regions of an unregistered operation.
    """
    pure = {name for name, each in known.items() if each.is_pure and not each.is_registered}
    needless = []
    for op, scope, _ in _walk(root, known):
        if (name := op.name) not in pure and not name.startswith(PURE_DIALECT):
            continue
        if removes_dead and not any(map(is_used, listed(op.results))):
            needless.append(op)
            continue
        key = _key(op, known.get(name))
        if (earlier := next((each[key] for each in scope.maps if key in each), None)) is None:
            scope.maps[0][key] = op
        else:
            _replace(op, earlier)
            needless.append(op)
    for op in needless:
        op.erase()
    return bool(needless)


def gather_constants(root: Operation, known: Known, is_constant: Callable[[str], bool]) -> bool:
    """Keeps one of each constant, at the start of its function. Returns whether any were equal."""
    ours = {n for n, each in known.items() if ConstantLike in each.traits and each.is_pure}
    kept: dict[Hashable, Operation] = {}
    starts: dict[int, tuple[set[int], Operation | None]] = {}
    """For each entry block, the constants that it starts with, and what follows them."""
    needless = []
    for op, _, entry in _walk(root, known):
        # MLIR moves no constant out of the region of an unregistered operation.
        is_stuck = op.name == "arith.constant" and parent_of(op).name in known
        if op.name not in ours and not is_stuck:
            continue
        if (
            earlier := kept.setdefault((address(entry), _key(op, known.get(op.name))), op)
        ) is not op:
            _replace(op, earlier)
            needless.append(op)
            continue
        if address(entry) not in starts:
            children = operations_of(entry)
            leading = [*takewhile(lambda e: is_constant(e.name) and not len(e.regions), children)]
            starts[address(entry)] = {*map(address, leading)}, [*children, None][len(leading)]
        in_place, following = starts[address(entry)]
        if address(op) not in in_place:
            op.move_before(following)
    for op in needless:
        op.erase()
    return bool(needless)
