"""The `index` dialect, with an `index` of 64 bits."""

from __future__ import annotations

from ..core.operation import Constant, Op, Run, operation
from . import integers

for _name, _translate in integers.COMMON.items():
    operation(f"index.{_name}", elementwise=True)(_translate)
operation("index.casts", elementwise=True)(integers.extension("signed"))
operation("index.castu", elementwise=True)(integers.extension("unsigned"))


@operation("index.cmp", elementwise=True)
def cmp(op: Op) -> Run:
    return integers.comparison(op, integers.PREDICATES.index(op.words("pred")[-1]))


@operation("index.constant", "index.bool.constant", elementwise=True)
def constant(op: Op) -> Constant:
    return Constant(op.type.element.wrap(op.get("value")))


@operation("index.sizeof", elementwise=True)
def sizeof(op: Op) -> Constant:
    return Constant(op.type.element.width)
