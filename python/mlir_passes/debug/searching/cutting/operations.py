"""Cuts that drop symbols and operations, and flatten regions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....ir.structure import blocks_of, is_used, operations_of
from ....ir.symbols import symbol_of, symbols_used
from ....ir.walk import find
from .draft import Draft, is_source
from .function import Function


def at_depth(draft: Draft, depth: int) -> list[Any]:
    """The operations that many levels under the root, of which none holds another."""
    level = [draft.root]
    for _ in range(depth):
        level = [op for outer in level for block in blocks_of(outer) for op in operations_of(block)]
    return level


def computations(draft: Draft, depth: int) -> list[Any]:
    """The operations of a level but for sources, which are cheap and often needed as they are."""
    ends = draft.survey.terminators
    return [op for op in at_depth(draft, depth) if op.name not in ends and not is_source(op)]


def sources(draft: Draft, used: bool) -> list[Any]:
    """The constants and their like that are used, or else those that are not."""
    found = filter(is_source, find(draft.root, "*"))
    return [op for op in found if any(map(is_used, op.results)) == used]


def drop(draft: Draft, operations: Sequence[Any]) -> None:
    """Drops them, and whatever refers to a symbol among them."""
    symbols = {symbol_of(op) for op in operations} - {None}
    for op in reversed(operations):
        draft.drop(op)
    for op in reversed(draft.symbol_users() if symbols else ()):
        can_go = op.name not in draft.survey.terminators and symbol_of(op) is None
        if can_go and not symbols.isdisjoint(symbols_used(op)):
            draft.drop(op)


def nests(draft: Draft) -> list[Any]:
    """The operations with regions that might be replaced by what they hold."""
    return [
        op
        for op in find(draft.root, "*")
        if len(op.regions)
        and blocks_of(op)
        and all(len(region.blocks) < 2 for region in op.regions)
        and op.name not in draft.survey.terminators
        and (op.name == "builtin.module" or symbol_of(op) is None)
        and not Function.of(draft.ir, op)
    ]


def flatten(draft: Draft, operations: Sequence[Any]) -> None:
    """Replaces each by the contents of its regions. Its results become what they yield."""
    for op in reversed(operations):
        for block in blocks_of(op):
            for argument in filter(is_used, block.arguments):
                argument.replace_all_uses_with(draft.stand_in(argument.type, op, op.operands))
            for child in operations_of(block):
                if child.name not in draft.survey.terminators:
                    child.move_before(op)
                    continue
                for result, yielded in zip(op.results, child.operands, strict=False):
                    if result.type == yielded.type:
                        result.replace_all_uses_with(yielded)
        draft.drop(op)
