"""Sums of narrow floats, which PyTorch takes in `f32` and torch-mlir's lowering does not."""

from __future__ import annotations

from typing import Any

from ....host import host_of
from ....host.changing.links import address
from ....ir.queries import producer
from ....ir.structure import terminator
from ....ir.types import with_element
from ....rewriting.pattern import pattern
from ...building.float_formats import NARROW
from ...building.text import cast, rewrite


def _combiner(op: Any) -> Any:
    """The addition or multiplication that an operation on narrow floats yields, if it has one."""
    if not (len(op.regions) and len(op.results)):
        return None
    if any(str(result.type.element_type) not in NARROW for result in op.results):
        return None
    yielded, *others = terminator(op.regions[0].blocks[0]).operands
    return None if others else producer(yielded, "arith.addf", "arith.mulf")


def _widen(op: Any, combiner: Any, operands: range, arguments: list[Any]) -> Any:
    """Makes these operands, these arguments of the region and the results `f32`, in place."""
    ir = host_of(op).ir
    for position in operands:
        op.operands[position] = cast("arith.extf", op.operands[position], "f32")
    for value in (*arguments, combiner.result):
        value.set_type(ir.F32Type.get())
    with ir.InsertionPoint(combiner):
        for position, value in enumerate(combiner.operands):
            if address(value) not in map(address, arguments):
                combiner.operands[position] = cast("arith.extf", value, "f32")
    for result in op.results:
        narrow, uses = result.type, [(use.owner, use.operand_number) for use in result.uses]
        result.set_type(with_element(narrow, "f32"))
        rounded = cast("arith.truncf", result, narrow.element_type)
        rounded.owner.move_after(op)
        for user, position in uses:
            user.operands[position] = rounded
    return op


@pattern("linalg.*")
def wide_reduction(op: Any) -> Any:
    """Widens an output that is only added to, or multiplied."""
    if (combiner := _combiner(op)) is None:
        return None
    total = list(op.regions[0].blocks[0].arguments)[-1]
    if [address(use.owner.operation) for use in total.uses] != [address(combiner.operation)]:
        return None
    return _widen(op, combiner, range(len(op.operands) - 1, len(op.operands)), [total])


@pattern("tm_tensor.scan")
def wide_scan(op: Any) -> Any:
    """Widens a running sum or product."""
    block = op.regions[0].blocks[0]
    if (combiner := _combiner(op)) is None or len(block.operations) > 2:
        return None
    return _widen(op, combiner, range(len(op.operands)), list(block.arguments))


def widen_accumulators(op: Any) -> None:
    """Sums and multiplies narrow floats in `f32`, in what torch-mlir has lowered to linalg."""
    rewrite(op, wide_reduction, wide_scan)
