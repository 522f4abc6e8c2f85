"""Finding and counting operations."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..host import host_of
from ..model.errors import quoted


class _Found(list[Any]):
    """A list that keeps the IR alive, which the handles in it do not."""

    __slots__ = ("owner",)
    owner: Any


def find(op: Any, *names: str) -> list[Any]:
    """The operations strictly under `op` that have one of these names, in pre-order.

    `"arith.*"` stands for a dialect, and `"*"` for everything. The results are `ir.Operation`s;
    `.opview` gives the dialect's class.
    """
    if not names:
        raise TypeError("find() needs the name of an operation, or '*' for all")
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"expected the name of an operation, got {quoted(name)}")
        if "*" in name[:-1] or ("." not in name and name != "*"):
            raise ValueError(
                f"{quoted(name)} would match nothing: expected a name such as 'arith.addi', "
                "or a dialect such as 'arith.*'"
            )
    host = host_of(op)
    found = _Found(host.backend.find(host.operation(op), names))
    found.owner = op
    return found


def op_counts(op: Any) -> Counter[str]:
    """How many operations of each name there are strictly under `op`."""
    host = host_of(op)
    return Counter(host.backend.op_counts(host.operation(op)))
