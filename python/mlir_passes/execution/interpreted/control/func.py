"""The `func` dialect."""

from __future__ import annotations

from ..core.operation import Constant, Op, Run, operation, returning, yields
from ..core.values import defined

yields("func.return")


@operation("func.call")
def call(op: Op) -> Run:
    callee = op.callee("callee")
    if len(op.results) == 1:
        return lambda *operands: callee(operands)[0]
    return lambda *operands: callee(operands)


@operation("func.constant")
def constant(op: Op) -> Constant:
    return Constant(op.callee("value"))


@operation("func.call_indirect")
def call_indirect(op: Op) -> Run:
    return returning(op, lambda callee, *operands: defined(callee, "calls")(operands))
