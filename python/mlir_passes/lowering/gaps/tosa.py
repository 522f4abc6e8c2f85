"""What MLIR's conversion of TOSA lacks."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.structure import is_used
from ...ir.walk import find
from ...rewriting.pattern import pattern
from ..building.loops import read
from ..building.text import emit, rewrite, run


@pattern("tosa.negate")
def wide_negation(op: Any) -> Any:
    """`0 - x`. MLIR looks for a wider integer to compute in, and there is none."""
    ir = host_of(op).ir
    x, kind = op.operands[0], op.results[0].type
    if not isinstance(x.type, ir.RankedTensorType) or str(x.type.element_type) != "i64":
        return None
    unit = ir.RankedTensorType.get([1] * x.type.rank, x.type.element_type)
    text = f"""
        %zero = arith.constant dense<0> : {unit}
        %result = tosa.sub %zero, %x : ({unit}, {x.type}) -> {kind}"""
    return emit(text, kind, x=x)


def prepare_tosa(op: Any) -> None:
    """Makes variables globals, gives conditions the rank 0 that MLIR expects, and negates `i64`."""
    ir = host_of(op).ir
    uses = [*find(op, "tosa.cond_if")]
    for loop in find(op, "tosa.while_loop"):
        uses.append(list(loop.regions[0].blocks[0].operations)[-1].operation)
    for use in uses:
        condition = use.operands[0]
        if isinstance(condition.type, ir.RankedTensorType) and condition.type.rank:
            text = f"""
                %zero = arith.constant 0 : index
                {read("holds", "condition", condition.type, ["%zero"] * condition.type.rank)}
                %result = tensor.from_elements %holds : tensor<i1>"""
            with use.location, ir.InsertionPoint(use):
                use.operands[0] = emit(text, "tensor<i1>", condition=condition)
    if find(op, "tosa.variable"):
        run(op, "tosa-to-mlprogram")
    rewrite(op, wide_negation)


def drop_tosa_shapes(op: Any) -> None:
    """Removes the operations on TOSA's shapes, which its conversions have read and left unused."""
    for each in reversed(find(op, "tosa.*")):
        if each.name.endswith("_shape") and not is_used(each.result):
            each.erase()
