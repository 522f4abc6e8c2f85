"""What TOSA's folders and its conversion to linalg get wrong.

The patterns here only mark operations. `finish_workarounds` acts on the marks after the conversion.
"""

from __future__ import annotations

import math
from typing import Any

from ...host import host_of
from ...ir.editing import create_like
from ...ir.queries import producer
from ...ir.walk import find
from ...rewriting.pattern import pattern
from ...rewriting.replace import replace
from ..building.float_formats import FORMATS
from ..building.identities import identity

_CAST = "builtin.unrealized_conversion_cast"
_BARRIER = "mlir_passes.barrier"
_EXTREMUM = "mlir_passes.extremum"


@pattern("tosa.cast", "tosa.exp", "tosa.log", "tosa.add", "tosa.sub", "tosa.mul")
def folded_operand(op: Any) -> Any:
    """Hides the operands from folders, which take `exp(log(x))` for `x`, and `x * 0.0` for 0."""
    ir, changed = host_of(op).ir, False
    for position, x in enumerate(list(op.operands)[:2]):
        is_exact = op.operation.name != "tosa.cast" and str(x.type.element_type) not in FORMATS
        if is_exact or not x.type.has_static_shape or not producer(x) or producer(x, _CAST):
            continue
        barrier = ir.Operation.create(_CAST, [x.type], [x, x], {_BARRIER: ir.UnitAttr.get()})
        op.operands[position], changed = barrier.result, True
    return op if changed else None


@pattern("tosa.reduce_max", "tosa.reduce_min", "tosa.argmax", "tosa.max_pool2d")
def extremum_of_infinities(op: Any) -> Any:
    """Marks the location, by which to find the finite number that MLIR will start from."""
    if str(op.operands[0].type.element_type) not in FORMATS or _EXTREMUM in str(op.location):
        return None
    marked = host_of(op).ir.Location.name(_EXTREMUM, op.location)
    return create_like(op, list(op.operands), [op.results[0].type], loc=marked)


def finish_workarounds(op: Any) -> None:
    """Removes the barriers, and starts each maximum and minimum from an infinity."""
    ir = host_of(op).ir
    for cast in find(op, _CAST):
        if _BARRIER in cast.attributes:
            replace(cast, cast.operands[0])
    for constant in find(op, "arith.constant"):
        value = constant.attributes["value"]
        is_finite = isinstance(value, ir.FloatAttr) and 0 < abs(value.value) < math.inf
        if is_finite and _EXTREMUM in str(constant.location):
            start = identity("maximumf" if value.value < 0 else "minimumf", value.type)
            constant.attributes["value"] = ir.Attribute.parse(f"{start} : {value.type}")


PATTERNS = folded_operand, extremum_of_infinities
