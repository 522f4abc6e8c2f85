"""Tensors that are arguments of blocks. Bufferization fails on some, and overwrites others."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...host.changing.links import address, enclosing
from ...ir.branches import BRANCHES, Graph, graph_of, reachable
from ...ir.structure import block_of, operations_of, terminator
from ...ir.types import is_tensor
from ...rewriting.pattern import pattern
from ..building.buffers import interpose, is_dense
from ..building.text import emit

_MARK = "mlir_passes.defines"
_READERS = "tensor.dim", "tensor.extract"

_Places = dict[int, tuple[Any, int]]
"""The block and the position of each operation of a region, by its address."""


@pattern(*BRANCHES)
def repeated_successor(op: Any) -> Any:
    """Leads each edge but the first through a block of its own. Bufferization converts only one."""
    ir, targets = host_of(op).ir, list(op.successors)
    repeated = [
        (position, target)
        for position, target in enumerate(targets)
        if target in targets[:position] and any(is_tensor(each.type) for each in target.arguments)
    ]
    for position, target in repeated:
        detour = block_of(op.operation).create_after(*(each.type for each in target.arguments))
        here = ir.InsertionPoint(detour)
        ir.Operation.create("cf.br", [], list(detour.arguments), successors=[target], ip=here)
        op.successors[position] = detour
    return op if repeated else None


@pattern(*BRANCHES)
def argument_of_a_block(op: Any) -> Any:
    """Copies it onto itself, which makes it a result. The copy is dropped if it is in place.

    The first branch of a region does so for all its blocks, since the test reads them all.
    """
    home = block_of(op.operation)
    branching = (each for each in home.region.blocks if terminator(each).name in BRANCHES)
    if next(branching) != home:
        return None
    arguments = {block: _unmarked_tensors(block) for block in (home, *branching)}
    if not any(arguments.values()) or _shares_no_buffer(home.region):
        return None
    for block, tensors in arguments.items():
        with host_of(op).ir.InsertionPoint.at_block_begin(block):
            for tensor in reversed(tensors):
                interpose(tensor, _self_copy)
    return op


def _unmarked_tensors(block: Any) -> list[Any]:
    return [
        each
        for each in block.arguments
        if is_dense(each.type) and any(_MARK not in use.owner.attributes for use in each.uses)
    ]


def _self_copy(x: Any) -> Any:
    kind = x.type
    text = f"%result = linalg.copy {{{_MARK}}} ins(%x : {kind}) outs(%x : {kind}) -> {kind}"
    return emit(text, kind, x=x)


def _shares_no_buffer(region: Any) -> bool:
    """Whether each tensor is passed on at most once, by its last use, so that any write is safe.

    That spares a loop which updates one element at a time a copy in each round.
    """
    if region.owner.operation.name != "func.func":
        return False  # It may use tensors from outside too.
    graph = graph_of(region)
    ops = {block: operations_of(block) for block in graph}
    places = {address(op): (block, n) for block in graph for n, op in enumerate(ops[block])}
    for block in graph:
        results = [[each for each in op.results if is_tensor(each.type)] for op in ops[block]]
        if any(len(each) > 1 for each in results):
            return False
        tensors = [each for each in block.arguments if is_tensor(each.type)]
        tensors += [each for group in results for each in group]
        if not all(_is_passed_on_last(each, block, graph, places) for each in tensors):
            return False
    return True


def _is_passed_on_last(tensor: Any, home: Any, graph: Graph, places: _Places) -> bool:
    users = [use.owner.operation for use in tensor.uses]
    sites = [next(filter(None, map(places.get, map(address, enclosing(u))))) for u in users]
    for user, (block, position) in zip(users, sites, strict=True):
        if user.name in _READERS:
            continue
        # Past its own block, it is another tensor.
        later = reachable({None: graph[block], **graph, home: []}) - {home}
        clashes = sum(b in later or (b == block and n >= position) for b, n in sites)
        if address(user) not in places or block in later or clashes > 1:
            return False
    return True
