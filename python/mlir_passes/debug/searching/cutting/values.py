"""Cuts that drop unused arguments and results."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ....ir.editing import erase_arguments
from ....ir.structure import blocks_of, is_used, terminator
from ....ir.walk import find
from .draft import Draft
from .function import Function
from .rebuilding import rebuild


class Slot(NamedTuple):
    """An argument or a result, of a `Function` or of an operation."""

    owner: Any
    position: int
    is_result: bool = True


def _by_owner(slots: Sequence[Slot]) -> Iterator[tuple[Any, set[int], set[int]]]:
    """Each owner, from the last, with the positions of its arguments and of its results."""
    for _, group in itertools.groupby(reversed(slots), lambda slot: id(slot.owner)):
        own = list(group)
        arguments = {slot.position for slot in own if not slot.is_result}
        yield own[0].owner, arguments, {slot.position for slot in own if slot.is_result}


def of_functions(draft: Draft) -> list[Slot]:
    """The arguments that a function does not use, and the results that no call of it does."""
    slots = []
    for function in draft.functions():
        calls, shape = draft.users_of(function), (function.declared, function.result_count)
        if function.returns and all(
            "callee" in op.attributes and (len(op.operands), len(op.results)) == shape
            for op in calls
        ):
            slots += [
                Slot(function, position, is_result=False)
                for position, value in enumerate(function.entry.arguments)
                if not is_used(value)
            ]
            slots += [
                Slot(function, position)
                for position in range(function.result_count)
                if not any(is_used(op.results[position]) for op in calls)
            ]
    return slots


def drop_from_functions(draft: Draft, slots: Sequence[Slot]) -> None:
    """Drops them from the functions and from their calls."""
    function: Function
    for function, arguments, results in _by_owner(slots):
        for call in draft.users_of(function):
            stale = ("arg_attrs", "res_attrs")
            rebuild(call, operands=arguments, results=results, attributes=stale)
        function.change(arguments, results)


def _types(values: Any) -> list[Any]:
    return [value.type for value in values]


def of_nests(draft: Draft) -> list[Slot]:
    """The unused results of operations whose blocks all yield their results, as loops do."""
    return [
        Slot(op, position)
        for op in find(draft.root, "*")
        if len(op.regions) and (blocks := blocks_of(op))
        if all(_types(terminator(block).operands) == _types(op.results) for block in blocks)
        for position, result in enumerate(op.results)
        if not is_used(result)
    ]


def drop_from_nests(draft: Draft, slots: Sequence[Slot]) -> None:
    """Drops them with what is yielded for them. A value that a loop carried keeps its first."""
    for op, _, results in _by_owner(slots):
        types = _types(op.results)
        carriers = [b for b in blocks_of(op) if _types(b.arguments)[-len(types) :] == types]
        is_loop = carriers and _types(op.operands)[-len(types) :] == types
        from_end = [position - len(types) for position in results] if is_loop else []
        for block in blocks_of(op):
            rebuild(terminator(block), operands=results)
        for block in carriers:
            arguments, operands = list(block.arguments), list(op.operands)
            for position in from_end:
                arguments[position].replace_all_uses_with(operands[position])
            erase_arguments(block, [len(arguments) + position for position in from_end])
        initial = {len(op.operands) + position for position in from_end}
        rebuild(op, operands=initial, results=results)
