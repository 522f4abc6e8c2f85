"""What several handlers ask before they let a change happen."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....host.changing.links import address, source_of
from ..guard import Guard
from ..wording import located

Method = Callable[..., Any]


def is_op(guard: Guard, value: Any) -> bool:
    """Whether it is an operation or an op view."""
    return isinstance(value, (guard.ir.Operation, guard.ir.OpView))


def guarded_op(guard: Guard, value: Any) -> Any:
    """The `ir.Operation`, if `value` is an operation of the guard's context. Otherwise `None`."""
    if is_op(guard, value) and value.operation.context is guard.context:
        return value.operation
    return None


def check_not_erased(guard: Guard, op: Any, verb: str) -> None:
    """Refuses to do something to an erased operation."""
    if guard.is_erased(op):
        raise guard.error(
            f"cannot {verb} {located(op)}, which was erased, or is inside what was",
            "erase it last",
        )


def check_usable(guard: Guard, used: Any) -> None:
    """Refuses a value or a block, as an operand or a successor, that is erased or foreign."""
    source = source_of(guard.host, used)
    if source.context is not guard.context:
        raise guard.error(f"cannot use {located(source)}", "it belongs to another context")
    if guard.opened and source == guard.opened.op:
        raise guard.error(
            "cannot use an erased block argument, or an operand read from an erased operation",
            "take what you need from it before erasing it",
        )
    check_not_erased(guard, source, "use a value or a block of")


def check_insertion_point(guard: Guard, point: Any) -> None:
    """Refuses one that is in an erased operation, or before one that has left."""
    block, before = point.block, point.ref_operation
    if before is not None and guard.links.block_of(before) != address(block):
        check_not_erased(guard, before, "insert before")
        raise guard.error(
            f"cannot insert before {located(before)}, which has left the insertion point's block",
            "make a new ir.InsertionPoint",
        )
    if guard.is_erased(block):
        check_not_erased(guard, guard.links.owner_of(block), "insert into")
