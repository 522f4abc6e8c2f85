"""Changing what an operation uses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ....host.changing.links import address
from ..guard import Guard
from ..wording import located
from .checks import Method, check_not_erased, check_usable, guarded_op


def _is_guarded(guard: Guard, value: Any) -> bool:
    return isinstance(value, guard.ir.Value) and guard.host.context_of(value) is guard.context


def _check_link(guard: Guard, old: Any, new: Any) -> None:
    """Before what uses the value `old` is made to use `new`."""
    roots = guard.links.roots
    if not roots(old) == roots(new) == [guard.outermost]:
        check_usable(guard, new)
        guard.note(old)
        guard.note(new)


def replace_uses(
    guard: Guard, original: Method, old: Any, /, with_: Any, *args: Any, **kwargs: Any
) -> None:
    """`replace_all_uses_with` and `replace_all_uses_except` refuse an erased or foreign value."""
    if _is_guarded(guard, old) and isinstance(with_, guard.ir.Value):
        _check_link(guard, old, with_)
        # MLIR never finishes the first. The second has no users but erased ones.
        if address(old) == address(with_) or guard.is_erased(old):
            return
        if guard.listener:
            guard.listener.modified += [use.owner.operation for use in old.uses]
    original(old, with_, *args, **kwargs)


def replace_operand(guard: Guard, original: Method, handle: Any, /, of: Any, with_: Any) -> None:
    """`replace_uses_of_with` refuses an erased operation, and an erased or foreign value."""
    if (op := guarded_op(guard, handle)) and isinstance(with_, guard.ir.Value):
        check_not_erased(guard, op, "change")
        _check_link(guard, op, with_)
    original(handle, of, with_)


def _check_holder_alive(guard: Guard, old: Any) -> None:
    # A list does not tell its operation. But all that an erased one uses is in the graveyard.
    if guard.is_erased(old):
        raise guard.error("cannot change what an erased operation uses", "erase it last")


def set_operand(guard: Guard, original: Method, operands: Any, /, index: Any, value: Any) -> None:
    """`op.operands[index] = value` refuses an erased operation, and an erased or foreign value."""
    if isinstance(value, guard.ir.Value) and _is_guarded(guard, old := operands[index]):
        _check_holder_alive(guard, old)
        _check_link(guard, old, value)
    original(operands, index, value)


def set_successor(guard: Guard, original: Method, blocks: Any, /, index: Any, block: Any) -> None:
    """`op.successors[index] = block` has the IR searched for stray branches at the end."""
    if isinstance(block, guard.ir.Block) and guarded_op(guard, blocks[index].owner):
        _check_holder_alive(guard, blocks[index])
        check_usable(guard, block)
        guard.may_have_strays = True
    original(blocks, index, block)


def erase_argument(guard: Guard, original: Method, block: Any, /, index: Any) -> None:
    """The one thing that no host can take out of the IR without freeing it."""
    if not isinstance(block, guard.ir.Block) or not (
        owner := guarded_op(guard, guard.links.owner_of(block))
    ):
        original(block, index)
        return
    check_not_erased(guard, owner, "change")
    what, count = f"cannot erase argument {index} of a block of", len(block.arguments)
    if index not in range(count):
        raise guard.error(
            f"{what} {located(owner)}, which has {count}",
            "erasing renumbers the others, so go from the last to the first",
        )
    argument = block.arguments[index]
    if users := guard.real_uses(lambda: [(use.owner.operation, 0) for use in argument.uses]):
        raise guard.error(
            f"{what} {located(owner)}: it is still used by {located(users[0][0])}",
            "replace its uses first, or erase the users",
        )
    graveyard, type_, freed = guard.graveyard, argument.type, address(argument)
    original(block, index)
    # An allocator soon hands out what it has just got back. Then handles of the argument
    # refer to a dummy, which can be read and is refused as an operand.
    for _ in range(16):
        if address(graveyard.add_dummy(type_)) == freed:
            break


def uses(guard: Guard, original: Method, value: Any, /) -> Any:
    """Leaves out the uses by what the pass has dropped, which the host would have freed."""
    if not guard.detached or not _is_guarded(guard, value):
        return original(value)
    return _real_uses(guard, original(value), guard.links.roots(value)[0])


def _real_uses(guard: Guard, uses: Iterator[Any], own_root: int) -> Iterator[Any]:
    for use in uses:
        root = guard.links.roots(use.owner)[0]
        if root == own_root or not guard.is_dropped(root):
            yield use
