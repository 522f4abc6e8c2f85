"""Cuts that straighten unstructured control flow, with no knowledge of the branches' dialect."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....ir.branches import Graph, erase_unreachable, graph_of, reachable
from ....ir.structure import blocks_of, is_used, operations_of, terminator
from ....ir.walk import find
from .draft import Draft


def branching(draft: Draft) -> list[Any]:
    """The blocks that end in a branch."""
    holders = (draft.root, *find(draft.root, "*"))
    return [block for op in holders for block in blocks_of(op) if len(terminator(block).successors)]


def follow(draft: Draft, blocks: Sequence[Any], which: int) -> None:
    """Puts a successor in place of each one's branch, unless something else leads there, or no
    way out of the region would be left."""
    chosen = set(blocks)
    for graph in _graphs(blocks):
        for block in list(graph):
            goes_on = block in chosen and block in reachable(graph)
            while goes_on and graph[block]:
                target = graph[block][which]
                joined = {**graph, block: graph[target]}
                left = reachable(joined)
                if target in left or all(joined[each] for each in left):
                    break
                _absorb(draft, block, target)
                graph[block], graph[target] = graph[target], []
                goes_on = target in chosen
        erase_unreachable(graph)


def leave(draft: Draft, blocks: Sequence[Any]) -> None:
    """Has each leave its region as some other block does, instead of branching."""
    chosen = set(blocks)
    for graph in _graphs(blocks):
        exits = [terminator(block) for block, successors in graph.items() if not successors]
        for block in [block for block in graph if block in chosen and exits]:
            branch = terminator(block)
            values = [
                draft.stand_in(old.type, branch, branch.operands) for old in exits[0].operands
            ]
            new = exits[0].clone(ip=draft.ir.InsertionPoint(branch)).operation
            for position, value in enumerate(values):
                new.operands[position] = value
            draft.drop(branch)
            graph[block] = []
        erase_unreachable(graph)


def _graphs(blocks: Sequence[Any]) -> list[Graph]:
    """Of the regions that hold these blocks. An inner one comes before a cut can erase it."""
    regions = {next(iter(block.region.blocks)): block.region for block in blocks}
    return [graph_of(region) for region in reversed(regions.values())]


def _absorb(draft: Draft, block: Any, target: Any) -> None:
    branch = terminator(block)
    passed = list(branch.operands)
    is_plain = len(branch.successors) == 1 and len(passed) == len(target.arguments)
    for position, argument in enumerate(target.arguments):
        if not is_used(argument):
            continue
        new = passed[position] if is_plain else draft.stand_in(argument.type, branch, passed)
        argument.replace_all_uses_with(new)
    for op in operations_of(target):
        op.move_before(branch)
    draft.drop(branch)
