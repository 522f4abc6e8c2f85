"""The `ub` dialect."""

from __future__ import annotations

from typing import NoReturn

from ..core.operation import Constant, Op, Run, operation
from ..core.values import poison_of
from ..errors import Undefined, Unsupported


@operation("ub.poison", elementwise=True)
def poison(op: Op) -> Constant:
    if op.type.kind == "tensor" and not op.type.is_static:
        raise Unsupported("its shape is not known")
    return Constant(poison_of(op.origin("asks for it"), op.type))


@operation("ub.unreachable")
def unreachable(op: Op) -> Run:
    def run() -> NoReturn:
        raise Undefined("was reached")

    return run
