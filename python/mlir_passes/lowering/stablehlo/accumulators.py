"""Sums of narrow floats. StableHLO leaves their precision open, and JAX takes `f32`."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...host.changing.links import address
from ...ir.editing import create_like
from ...ir.structure import operations_of
from ...ir.types import with_element
from ...rewriting.pattern import pattern
from ..building.elements import converted
from ..building.float_formats import NARROW


def _is_narrow(op: Any) -> bool:
    return len(op.results) == 1 and str(op.results[0].type.element_type) in NARROW


def _in_single_precision(op: Any, count: int) -> Any:
    """The operation with empty regions, and with its first `count` operands and its result wide."""
    operands = list(op.operands)
    operands[:count] = (converted(each, "f32") for each in operands[:count])
    return create_like(op, operands, [with_element(op.results[0].type, "f32")])


@pattern(
    *("stablehlo.dot", "stablehlo.dot_general", "stablehlo.convolution", "stablehlo.dynamic_conv"),
    "stablehlo.logistic",
    benefit=2,
)
def round_once(op: Any) -> Any:
    """Computes in `f32` what takes several steps, and rounds the result."""
    if not _is_narrow(op):
        return None
    return converted(_in_single_precision(op, 2).result, op.results[0].type.element_type)


@pattern("stablehlo.reduce", "stablehlo.reduce_window", benefit=2)
def wide_reduction(op: Any) -> Any:
    """Does the same for a region that only adds or multiplies its two arguments."""
    ir, block = host_of(op).ir, op.regions[0].blocks[0]
    step, *rest = operations_of(block)
    if not _is_narrow(op) or step.name not in ("stablehlo.add", "stablehlo.multiply"):
        return None
    if len(rest) > 1 or {*map(address, step.operands)} != {*map(address, block.arguments)}:
        return None
    new, single = _in_single_precision(op, 2), ir.Type.parse("tensor<f32>")
    body = new.regions[0].blocks.append(single, single)
    with ir.InsertionPoint(body):
        total = ir.Operation.create(step.name, [single], list(body.arguments))
        ir.Operation.create("stablehlo.return", [], [total.result])
    return converted(new.result, op.results[0].type.element_type)


PATTERNS = round_once, wide_reduction
