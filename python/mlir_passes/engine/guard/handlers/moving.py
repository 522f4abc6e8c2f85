"""Erasing, detaching, inserting and moving."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....host.changing.handles import track
from ....host.changing.links import address, enclosing
from ..guard import Guard
from ..wording import located
from .checks import Method, check_insertion_point, check_not_erased, guarded_op, is_op


def erase(guard: Guard, original: Method, handle: Any, /) -> None:
    """Buries the operation. Erasing it again does nothing."""
    if op := guarded_op(guard, handle):
        guard.erase_all([op])
    else:
        original(handle)


def detach(guard: Guard, original: Method, handle: Any, /) -> Any:
    """Keeps the operation, which would be freed with the handle."""
    if not (op := guarded_op(guard, handle)):
        return original(handle)
    check_not_erased(guard, op, "detach")
    guard.check_movable(op)
    if owner := guard.owning_handle(op):
        return original(owner)  # The host's own error.
    guard.note(op)
    guard.leaving(op)
    try:
        return original(op)
    finally:
        guard.hold(op, "detached")


def place(guard: Guard, op: Any, parent: Any, put: Callable[[Any, bool], object]) -> None:
    """Has `put(handle, is_detached)` put `op` somewhere directly inside `parent`."""
    check_not_erased(guard, op, "move")
    check_not_erased(guard, parent, "move an operation into")
    if parent.context is not guard.context:
        raise guard.error(f"cannot move {located(op)} to another context", "parse its text there")
    guard.check_movable(op, within_ir=True)
    if len(op.regions) and op in enclosing(parent):
        raise guard.error(f"cannot move {located(op)} into itself", "choose a place outside it")
    owner = guard.owning_handle(op)
    guard.note(op)
    guard.note(parent)
    guard.may_have_strays |= bool(len(op.successors))
    guard.leaving(op)
    put(owner or op, owner is not None)
    if owner:
        del guard.detached[address(op)]
        track([owner], guard.owner)


def move(guard: Guard, original: Method, handle: Any, /, other: Any) -> None:
    """`move_before` and `move_after`, which on the host take no detached operation."""
    op = guarded_op(guard, handle)
    if not op or not is_op(guard, other):
        original(handle, other)
        return
    other = other.operation
    check_not_erased(guard, other, "move an operation next to")
    _check_in_block(guard, other)

    def put(moved: Any, is_detached: bool) -> None:
        if is_detached:
            guard.ir.InsertionPoint(other).insert(moved)
        original(moved, other)

    if op != other:
        place(guard, op, other.parent, put)


def insert(guard: Guard, original: Method, point: Any, /, operation: Any) -> None:
    """`InsertionPoint.insert`, through any handle of a detached operation."""
    if not (op := guarded_op(guard, operation)) or guard.links.block_of(op):
        original(point, operation)
        return
    check_insertion_point(guard, point)
    place(guard, op, guard.links.owner_of(point.block), lambda owner, _: original(point, owner))


def append(guard: Guard, original: Method, block: Any, /, operation: Any) -> None:
    """`Block.append` is checked as any move is, and takes any handle of a detached operation."""
    if op := guarded_op(guard, operation):
        place(guard, op, guard.links.owner_of(block), lambda moved, _: original(block, moved))
    else:
        original(block, operation)


def move_block(guard: Guard, original: Method, block: Any, /, region: Any) -> None:
    """`Block.append_to` refuses erased IR, and a block that holds its target or the pass."""
    links = guard.links
    if isinstance(region, guard.ir.Region) and (target := guarded_op(guard, region.owner)):
        source = links.owner_of(block)
        check_not_erased(guard, source, "move a block of")
        check_not_erased(guard, target, "move a block into")
        if source.context is not guard.context:
            raise guard.error("cannot move a block from another context", "parse its text here")
        if any(links.block_of(op) == address(block) for op in enclosing(target)):
            raise guard.error(
                f"cannot move a block into {located(target)}, which it holds",
                "choose a region outside the block",
            )
        for op in enclosing(guard.running):
            if links.block_of(op) == address(block):
                guard.check_movable(op)
        for cursor in guard.cursors:
            cursor.look_ahead()
            cursor.block_leaving(block)
        guard.may_have_strays = True
        if guard.listener:
            guard.listener.modified.append(source)
    original(block, region)


def _check_in_block(guard: Guard, op: Any) -> None:
    if not guard.links.block_of(op):
        raise guard.error(
            f"needs the place of {located(op)}, which is in no block",
            "insert it first, or use a block inside it",
        )


def place_of(guard: Guard, original: Method, /, operation: Any) -> Any:
    """Whatever looks at an operation's block. The host sees to a handle that owns its operation."""
    op = guarded_op(guard, operation)
    if op and op.attached:
        _check_in_block(guard, op)
    return original(operation)


def point_at(guard: Guard, original: Method, point: Any, /, *args: Any, **kwargs: Any) -> None:
    """`InsertionPoint(op)`, which aborts on a module as on any operation that is in no block."""
    for place in args or kwargs.values():
        if is_op(guard, place) and not guard.links.block_of(op := place.operation):
            op.parent  # noqa: B018 (the host's own error, if the handle owns it)
            _check_in_block(guard, op)
    original(point, *args, **kwargs)


def is_before(guard: Guard, original: Method, handle: Any, /, other: Any) -> Any:
    """`is_before_in_block` refuses operations of two blocks, on which the host aborts."""
    first, second = guarded_op(guard, handle), guarded_op(guard, other)
    if first and second:
        _check_in_block(guard, first)
        if guard.links.block_of(first) != guard.links.block_of(second):
            raise guard.error(
                f"cannot order {located(first)} and {located(second)}, which share no block",
                "compare the operations around them that do",
            )
    return original(handle, other)
