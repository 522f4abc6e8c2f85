"""The `cf` dialect."""

from __future__ import annotations

from ....ir.structure import ancestors, segment_slices
from ....ir.symbols import symbol_of
from ...errors import AssertionFailed
from ..core.operation import Op, Run, operation
from ..core.values import Value, defined, is_array


@operation("cf.br")
def br(op: Op) -> Run:
    return lambda *operands: (0, operands)


@operation("cf.cond_br")
def cond_br(op: Op) -> Run:
    _, if_true, if_false = op.segments
    return lambda *all: (0, all[if_true]) if all[0] else (1, all[if_false])


@operation("cf.switch")
def switch(op: Op) -> Run:
    wrap, (_, default, others) = op.operand_types[0].element.wrap, op.segments
    passed = [default, *segment_slices(op.get("case_operand_segments"), others.start)]
    successors: dict[int, int] = {}
    for successor, value in enumerate(op.get("case_values", ()), 1):
        successors.setdefault(wrap(value), successor)

    def run(*operands: Value) -> Value:
        successor = successors.get(defined(operands[0], "branches on"), 0)
        return successor, operands[passed[successor]]

    return run


@operation("cf.assert", elementwise=True)
def assert_(op: Op) -> Run:
    def run(condition: Value) -> None:
        if not (defined(condition, "asserts").all() if is_array(condition) else condition):
            function = next(filter(None, map(symbol_of, ancestors(op.ir))))
            raise AssertionFailed(f"an assertion failed in @{function}\n{op.get('msg')}")

    return run
