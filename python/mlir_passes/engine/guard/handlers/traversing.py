"""Loops, walks and native runs, during which the IR may change."""

from __future__ import annotations

from functools import partial
from typing import Any

from ....host.changing.handles import run_own_manager
from ....host.changing.mutators import call_with_guard
from ..closing import settle
from ..guard import Guard
from ..loops import WalkCursor, iterate
from ..wording import located
from .checks import Method, guarded_op


def loop(guard: Guard, original: Method, operations: Any, /) -> Any:
    """`for op in block`, which skips an operation that has left before its turn."""
    if not isinstance(operations, guard.ir.Block | guard.ir.OperationList):
        return original(operations)
    return iterate(guard.cursors, guard.links, partial(original, operations))


def walk(
    guard: Guard, original: Method, handle: Any, /, callback: Any, *args: Any, **kwargs: Any
) -> None:
    """Stops a walk before it follows an operation that has left."""
    if not (root := guarded_op(guard, handle)) or not callable(callback):
        call_with_guard(guard, partial(original, handle, callback, *args, **kwargs))
        return
    is_pre_order = guard.ir.WalkOrder.PRE_ORDER in (*args[:1], kwargs.get("walk_order"))
    cursor = WalkCursor(guard.links, root, is_post_order=not is_pre_order)
    interrupt = guard.ir.WalkResult.INTERRUPT

    def visit(op: Any) -> Any:
        cursor.current = op
        result = callback(op)
        if cursor.is_derailed:
            cursor.is_derailed = result != interrupt
            return interrupt
        if result is None:
            raise guard.error(
                "has a `walk` callback that returned None", "return ir.WalkResult.ADVANCE"
            )
        return result

    try:
        guard.cursors.append(cursor)
        call_with_guard(guard, partial(original, handle, visit, *args, **kwargs))
    finally:
        guard.cursors.remove(cursor)
    if cursor.is_derailed:
        raise guard.error(
            f"erased or moved {located(cursor.culprit)}, where a `walk` was to go on",
            "loop over mp.find(op, ...) instead",
        )


def walk_tables(
    guard: Guard, original: Method, /, from_op: Any, all_sym_uses_visible: Any, callback: Any
) -> None:
    """`walk_symbol_tables`, which finds the tables before the first call can change any."""
    found: list[tuple[Any, bool]] = []
    original(from_op, all_sym_uses_visible, lambda *arguments: found.append(arguments))
    for op, is_visible in found:
        if not (guarded_op(guard, op) and guard.is_erased(op)):
            call_with_guard(guard, callback, op, is_visible)


def run_native(guard: Guard, original: Method, /, *args: Any, **kwargs: Any) -> Any:
    """The host's own `PassManager.run`."""
    settle(guard)
    return run_own_manager(original, *args, **kwargs)
