"""The `async` dialect's tasks, each of which runs to its end as soon as it is started.

A task can wait only for what was started before it, so that is one of the orders that may happen.
A token is `None`, and an `!async.value` is its value.
"""

from __future__ import annotations

from ..core.operation import Op, Run, operation, returning, yields

yields("async.yield")


@operation("async.execute")
def execute(op: Op) -> Run:
    body, operands = op.regions[0].run, op.segments[1]
    return returning(op, lambda *all: (None, *body(all[operands])))


@operation("async.await")
def await_(op: Op) -> Run:
    return lambda awaited: awaited


@operation("async.create_group")
def create_group(op: Op) -> Run:
    return lambda size: []


@operation("async.add_to_group")
def add_to_group(op: Op) -> Run:
    def run(member: object, group: list[object]) -> int:
        group.append(member)
        return len(group) - 1

    return run


@operation("async.await_all")
def await_all(op: Op) -> Run:
    return lambda group: None
