"""Reading and checking what a pattern returns."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

from ...host import Host
from ...host.changing.links import source_of
from ...model.errors import quoted
from ...model.ir import Operation
from ..replace import as_values, check_sources
from .types import Types, shown
from .values import Values

Group = Sequence[Any]
"""The values that take the place of one."""


def groups_of(
    host: Host, name: str, op: Operation, returned: Any, wanted: Sequence[Types]
) -> list[Group]:
    """The values for each result of `op`. They may come flat, or as one item for each."""
    if isinstance(returned, bool):
        raise TypeError(
            f"pattern {name!r} returned {returned}; return the converted results, "
            "or None if it does not apply"
        )
    items = returned if isinstance(returned, (list, tuple)) else [returned]
    try:
        groups: list[Group] = [as_values(host, item) for item in items]
    except TypeError as error:
        raise TypeError(f"pattern {name!r} returned {quoted(returned)}: {error}") from None
    flat = list(chain.from_iterable(groups))
    check_sources(host, op, [source_of(host, value) for value in flat])
    if len(wanted) == 1:
        return [flat]
    if len(groups) == len(wanted) and any(isinstance(item, (list, tuple)) for item in items):
        return groups
    if [value.type for value in flat] == [result.type for result in op.results]:
        return [[value] for value in flat]
    if len(flat) == sum(map(len, wanted)):
        rest = iter(flat)
        return [list(islice(rest, len(types))) for types in wanted]
    if len(groups) == len(wanted):
        return groups
    raise TypeError(
        f"pattern {name!r} returned {len(flat)} value(s) for {op.name}, whose "
        f"{len(wanted)} result(s) become {shown(chain.from_iterable(wanted))}"
    )


def check_types(
    values: Values, name: str, op: Operation, groups: Sequence[Group], wanted: Sequence[Types]
) -> None:
    """Raises unless each group will have its result's new types, once it is converted."""
    for number, (group, types) in enumerate(zip(groups, wanted, strict=True)):
        if tuple(type for value in group for type in values.types_of(value)) != types:
            old = op.results[number].type
            fate = f"keeps the type {old}" if types == (old,) else f"becomes {shown(types)}"
            raise TypeError(
                f"pattern {name!r} returned {shown(value.type for value in group)} for result "
                f"{number} of {op.name}, which {fate}"
            )
