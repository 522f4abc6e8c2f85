"""What MLIR's conversion of TOSA lacks."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.attributes import attribute
from ...ir.editing import create_like
from ...ir.queries import constant
from ...ir.structure import is_used, terminator
from ...ir.types import with_element
from ...ir.walk import find
from ...rewriting.pattern import pattern
from ..building.float_formats import NARROW
from ..building.loops import read
from ..building.text import cast, emit, rewrite, run
from ..faults import tosa as faults


@pattern("tosa.negate")
def wide_negation(op: Any) -> Any:
    """Computes `0 - x`. MLIR looks for a wider integer to compute in, and there is none."""
    ir = host_of(op).ir
    x, kind = op.operands[0], op.results[0].type
    if not isinstance(x.type, ir.RankedTensorType) or str(x.type.element_type) != "i64":
        return None
    unit = ir.RankedTensorType.get([1] * x.type.rank, x.type.element_type)
    text = f"""
        %zero = arith.constant dense<0> : {unit}
        %result = tosa.sub %zero, %x : ({unit}, {x.type}) -> {kind}"""
    return emit(text, kind, x=x)


_SUMS = "matmul matmul_t conv2d conv3d depthwise_conv2d transpose_conv2d fully_connected"
_IN_STEPS = *_SUMS.split(), "reduce_sum", "reduce_product", "sigmoid"


def _cast(tensor: Any, element: object) -> Any:
    """A constant stays one, since a zero point has to be."""
    if constant(tensor, splat=True) == 0:
        kind = with_element(tensor.type, element)
        return emit(f"%result = arith.constant dense<0.0> : {kind}", kind, x=tensor)
    return cast("tosa.cast", tensor, element)


@pattern(*(f"tosa.{name}" for name in _IN_STEPS))
def round_once(op: Any) -> Any:
    """Sums narrow floats in `f32`, unless the operation names another accumulator."""
    kind = op.results[0].type
    accumulator = attribute(op, "acc_type")
    if str(kind.element_type) not in NARROW or str(accumulator) not in ("None", "f32"):
        return None
    operands = [_cast(each, "f32") for each in op.operands]
    return _cast(create_like(op, operands, [with_element(kind, "f32")]).result, kind.element_type)


def prepare_tosa(op: Any) -> None:
    """Rewrites what MLIR's conversion lacks.

    Variables become globals, conditions get the rank 0, and narrow floats are summed in `f32`.
    """
    ir = host_of(op).ir
    uses = [*find(op, "tosa.cond_if")]
    for loop in find(op, "tosa.while_loop"):
        uses.append(terminator(loop.regions[0].blocks[0]))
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
    rewrite(op, wide_negation, round_once)


def is_left_by_tosa(op: Any) -> bool:
    """Whether the conversion of TOSA may have left something for `mp-finish-tosa`."""
    return bool(find(op, "tosa.*", "linalg.fill", "builtin.unrealized_conversion_cast"))


def finish_tosa(op: Any) -> None:
    """Completes `mp-avoid-tosa-faults`, and removes the shapes that conversion leaves unused."""
    faults.finish_workarounds(op)
    for each in reversed(find(op, "tosa.*")):
        if each.name.endswith("_shape") and not is_used(each.result):
            each.erase()
