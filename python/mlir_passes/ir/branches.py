"""Which blocks of a region lead to which."""

from __future__ import annotations

from typing import Any

from ..host import host_of
from .editing import move_blocks
from .structure import terminator

BRANCHES = "cf.br", "cf.cond_br", "cf.switch"

Graph = dict[Any, list[Any]]
"""The successors of each block of a region. The entry comes first."""


def graph_of(region: Any) -> Graph:
    """That of a region whose blocks all have a terminator."""
    return {block: list(terminator(block).successors) for block in region.blocks}


def reachable(graph: Graph) -> set[Any]:
    """The blocks that the entry leads to, and the entry."""
    pending = [next(iter(graph))]
    seen = set(pending)
    for block in pending:
        pending += (new := set(graph[block]) - seen)
        seen |= new
    return seen


def erase_unreachable(graph: Graph) -> None:
    """Erases the other blocks. The bindings erase one only along with its operation."""
    live = reachable(graph)
    if dead := [block for block in graph if block not in live]:
        ir = host_of(dead[0]).ir
        spare = ir.Operation.create("builtin.module", regions=1, ip=False).operation
        move_blocks(dead, spare.regions[0])
        spare.erase()
