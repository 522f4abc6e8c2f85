"""Buffers that a task may still use after the operation that started it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ...host import host_of
from ...host.changing.links import enclosing
from ...ir.structure import block_of, terminator

_ASYNC = "async.execute", "async.call"
_DEFERRED = "omp.task", "omp.taskloop", "omp.target"


def _waits(handle: Any) -> Iterator[Any]:
    """The operations that wait for a token or a value, or for a group that it is added to."""
    for use in handle.uses:
        user = use.owner.operation
        if user.name in ("async.await", "async.await_all"):
            yield user
        elif user.name == "async.add_to_group" and use.operand_number == 0:
            yield from _waits(user.operands[1])


def _finish(task: Any, home: Any) -> None:
    ir, block = host_of(task).ir, block_of(task)
    if not any(block_of(wait) in (block, home) for each in task.results for wait in _waits(each)):
        with task.location, ir.InsertionPoint(terminator(block)):
            handle = task.results[0]
            value = str(handle.type).removeprefix("!async.value<").removesuffix(">")
            types = [] if value == "!async.token" else [ir.Type.parse(value)]
            ir.Operation.create("async.await", types, [handle])


def await_tasks(users: Iterable[Any], home: Any) -> bool:
    """Makes the tasks that hold `users` finish before the block `home` does.

    Returns `False` if that cannot be done, as for a task of OpenMP that outlives the block.
    """
    outside = list(enclosing(home.owner.operation))
    for user in users:
        is_running = False
        for op in enclosing(user):
            if op.name in _ASYNC and op not in outside:
                _finish(op, home)
            elif op.name in (*_DEFERRED, "omp.parallel", "omp.taskgroup") and op not in outside:
                is_running = op.name in _DEFERRED
        if is_running:
            return False
    return True
