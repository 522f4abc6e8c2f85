"""Finding and counting operations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ..host import host_of
from ..host.changing.handles import owner_of, track
from ..host.changing.mutators import get_guard
from ..host.internals.dialect_modules import settle_dialects
from ..model.errors import quoted


def as_name(wanted: str | type) -> str:
    """The name that `find` looks for: an operation's, or a prefix and `*`."""
    name = getattr(wanted, "OPERATION_NAME", None) if isinstance(wanted, type) else wanted
    if not isinstance(name, str):
        raise TypeError(f"expected the name or the class of an operation, got {quoted(wanted)}")
    if "*" in name[:-1] or ("." not in name and name != "*"):
        raise ValueError(
            f"{quoted(name)} would match nothing: expected a name such as 'arith.addi', "
            "or a dialect such as 'arith.*'"
        )
    return name


def matches(name: str, wanted: Iterable[str]) -> bool:
    """Whether `find` would return an operation of this name. `wanted` comes from `as_name`."""
    return any(name.startswith(each[:-1]) if each[-1] == "*" else name == each for each in wanted)


def find(op: Any, *names: str | type) -> list[Any]:
    """The operations strictly under `op` that have one of these names, as `mp.find` says."""
    if not names:
        raise TypeError("find() needs the name of an operation, or '*' for all")
    host = host_of(op)
    root, wanted = host.operation(op), [as_name(name) for name in names]
    found = host.backend.find(root, wanted)
    track(found, owner_of(host, op))
    if found and get_guard() is not None:
        settle_dialects(host.extension, wanted)
    return found


def op_counts(op: Any) -> Counter[str]:
    """How many operations of each name there are strictly under `op`."""
    host = host_of(op)
    return Counter(host.backend.op_counts(host.operation(op)))
