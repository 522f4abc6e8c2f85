"""Updating a tensor where it lies, when a loop carries it and nothing else can see the old one.

Otherwise each `tensor.insert_slice` of a tiled loop would copy the whole tensor.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .operation import Op, Region
from .types import Element
from .values import Poisoned, Value, join, rearranged, split

_READERS = "tensor.dim", "tensor.extract", "tensor.extract_slice", "vector.transfer_read"
"""Their results share no memory with a tensor that a `Scratch` holds."""
_WRITERS = "tensor.insert", "tensor.insert_slice", "vector.transfer_write"
"""Their second operand is the destination."""
_FIRST_CARRIED = 3
"""Among the operands of an `scf.for`."""


class Scratch:
    """The copy of a tensor that one loop has made, and may write to until it ends."""

    def __init__(self) -> None:
        self._own: Value = None

    def replaced(self, value: Value, index: tuple[Any, ...], new: Value, element: Element) -> Value:
        """The tensor with something else at a NumPy index. Only the first time is it copied."""
        data, origins = split(value, element)
        if value is not self._own:
            data, origins = data.copy(), None if origins is None else origins.copy()
        new_data, new_origins = split(new, element)
        data[(*index, ...)] = new_data
        if origins is None and new_origins is not None:
            origins = np.zeros(data.shape, new_origins.dtype)
        if origins is not None:
            origins[(*index, ...)] = 0 if new_origins is None else new_origins
        self._own = data if origins is None else Poisoned(data, origins)
        return self._own

    def released(self, value: Value) -> Value:
        """The tensor for others to use, which is not written to again."""
        self._own = None
        return join(value.data, value.origins) if type(value) is Poisoned else value


def scratch_of(op: Op) -> Scratch | None:
    """That of the loop whose tensor the operation reads or writes, if it has one."""
    return op.shared.get("scratch")


def detached(op: Op, part: Value) -> Value:
    """What an operation has read, safe from later writes to its source."""
    return rearranged(np.copy, op.type.element, part) if scratch_of(op) else part


def scratches_for(loop: Op) -> dict[int, Scratch]:
    """Gives one to each tensor that an `scf.for` only updates, by its position among the results.

    It takes the place of those of inner loops.
    """
    found = {}
    for position, type in enumerate(loop.result_types):
        # A watcher may keep the values that it is shown.
        if type.kind == "tensor" and loop.runtime.watch is None:
            if (chain := _through_loop(loop, position)) is None:
                continue
            found[position] = scratch = Scratch()
            for op, carried in chain:
                if carried is None:
                    op.shared["scratch"] = scratch
                else:
                    op.shared["scratches"].pop(carried, None)
    return found


_Chain = list[tuple[Op, int | None]]
"""The readers and writers of a tensor, and the inner loops with its position in them."""


def _through_loop(loop: Op, position: int) -> _Chain | None:
    body = loop.regions[0]
    return _to_yield(body, body.arguments[1 + position], position)


def _to_yield(region: Region, value: int, position: int) -> _Chain | None:
    """Follows a tensor to the terminator. Each version must be dead once the next is made."""
    chain: _Chain = []
    *operations, end = region.operations
    for at, op in enumerate(operations):
        if not (users := list(_users(op, value))):
            continue
        if all(_only_reads(each, value) for each in users):
            chain += [(each, None) for each in users]
            continue
        later = region.operations[at + 1 :]
        if any(True for each in later for _ in _users(each, value)):
            return None
        if (step := _through(op, users, value)) is None:
            return None
        chain, value = chain + step[0], step[1]
    is_yielded = [n for n, each in enumerate(end.operands) if each == value] == [position]
    return chain if is_yielded else None


def _through(op: Op, users: list[Op], value: int) -> tuple[_Chain, int] | None:
    """What updates the tensor within an operation, and the result that is its next version."""
    if op.name == "scf.if":
        for position, result in enumerate(op.results):
            then, otherwise = (_to_yield(region, value, position) for region in op.regions)
            if then is not None and otherwise is not None:
                return then + otherwise, result
    if users != [op] or op.operands.count(value) != 1:
        return None
    if op.name in _WRITERS and op.operands[1] == value:
        return [(op, None)], op.results[0]
    if op.name == "scf.for" and "scratches" in op.shared:
        position = op.operands.index(value) - _FIRST_CARRIED
        if (inner := _through_loop(op, position)) is not None:
            return [(op, position), *inner], op.results[position]
    return None


def _only_reads(op: Op, value: int) -> bool:
    return op.name in _READERS and value not in op.operands[1:]


def _users(op: Op, value: int) -> Iterator[Op]:
    if value in op.operands:
        yield op
    for region in op.regions:
        for each in region.operations:
            yield from _users(each, value)
