"""Cuts that straighten unstructured control flow, with no knowledge of the branches' dialect."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....ir.editing import move_blocks
from ....ir.structure import blocks_of, is_used, operations_of, terminator
from ....ir.walk import find
from .draft import Draft

Graph = dict[Any, list[Any]]
"""The successors of each block of a region. The entry comes first."""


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
            goes_on = block in chosen and block in _reachable(graph)
            while goes_on and graph[block]:
                target = graph[block][which]
                joined = {**graph, block: graph[target]}
                left = _reachable(joined)
                if target in left or all(joined[each] for each in left):
                    break
                _absorb(draft, block, target)
                graph[block], graph[target] = graph[target], []
                goes_on = target in chosen
        _erase_unreachable(draft, graph)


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
        _erase_unreachable(draft, graph)


def _graphs(blocks: Sequence[Any]) -> list[Graph]:
    """Of the regions that hold these blocks. An inner one comes before a cut can erase it."""
    regions = {next(iter(block.region.blocks)): block.region for block in blocks}
    return [
        {block: list(terminator(block).successors) for block in region.blocks}
        for region in reversed(regions.values())
    ]


def _reachable(graph: Graph) -> set[Any]:
    pending = [next(iter(graph))]
    seen = set(pending)
    for block in pending:
        pending += (new := set(graph[block]) - seen)
        seen |= new
    return seen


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


def _erase_unreachable(draft: Draft, graph: Graph) -> None:
    """The bindings erase a block only along with its operation."""
    reachable = _reachable(graph)
    spare = draft.ir.Operation.create("builtin.module", regions=1, ip=False).operation
    move_blocks([block for block in graph if block not in reachable], spare.regions[0])
    spare.erase()
