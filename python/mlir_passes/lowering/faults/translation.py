"""What goes wrong after the LLVM dialect: in the translation to LLVM's own IR, or in LLVM."""

from __future__ import annotations

import itertools
import math
import sys
from typing import Any

from ...host import host_of
from ...host.conversions import conversions_of
from ...ir.attributes import attribute
from ...ir.walk import find
from ...rewriting.pattern import Pattern, pattern
from ..building.text import emit, emit_all

_ROOTS = "llvm.mlir.constant", "llvm.mlir.global"
_TO_INTEGERS = "llvm.fptosi", "llvm.fptoui"


def _negative_zeros(op: Any) -> Any:
    """The value of a constant or a global, if that is an array that is all -0."""
    ir, value = host_of(op).ir, attribute(op, "value")
    if not isinstance(value, ir.DenseFPElementsAttr) or not value.is_splat:
        return None
    kind = op.results[0].type if len(op.results) else op.attributes["global_type"]
    is_array = str(kind).startswith("!llvm.array")
    return value if is_array and str(value.get_splat_value()).startswith("-0.000000e+00") else None


@pattern(*_ROOTS)
def array_of_negative_zeros(op: Any) -> Any:
    """Gives it as bytes, or row by row. MLIR would take it for an array of +0."""
    ir, value = host_of(op).ir, _negative_zeros(op)
    if value is None:
        return None
    shape, element = value.type.shape, value.type.element_type
    if not len(op.results):
        size = element.width // 8
        data = (1 << element.width - 1).to_bytes(size, sys.byteorder) * math.prod(shape)
        op.attributes["value"] = ir.StringAttr.get(data)
        as_bytes = ir.Type.parse(f"!llvm.array<{len(data)} x i8>")
        op.attributes["global_type"] = ir.TypeAttr.get(as_bytes)
        if "alignment" not in op.attributes:
            op.attributes["alignment"] = ir.Attribute.parse(str(size))
        return op
    kind, row = op.results[0].type, f"vector<{shape[-1]}x{element}>"
    text = f"%row = llvm.mlir.constant(dense<-0.0> : {row}) : {row}\n"
    text += f"%rows0 = llvm.mlir.poison : {kind}\n"
    for count, place in enumerate(itertools.product(*map(range, shape[:-1])), 1):
        text += f"%rows{count} = llvm.insertvalue %row, %rows{count - 1}{list(place)} : {kind}\n"
    return emit_all(text, {f"rows{count}": kind}, {"old": op.results[0]})


@pattern(*_TO_INTEGERS)
def integer_between_floats(op: Any) -> Any:
    """Freezes it. LLVM would take a way there and back for `trunc`, even if the signs differ."""
    result = op.results[0]
    if all(use.owner.operation.name == "llvm.freeze" for use in result.uses):
        return None
    text = f"""%integer = {op.operation.name} %x : {op.operands[0].type} to {result.type}
        %result = llvm.freeze %integer : {result.type}"""
    return emit(text, result.type, x=op.operands[0])


def needed_patterns(op: Any) -> list[Pattern]:
    """Those that the host needs, and that have anything to do under `op`."""
    conversions, needed = conversions_of(host_of(op)), []
    if not conversions.translates_negative_zeros and any(
        _negative_zeros(each) is not None for each in find(op, *_ROOTS)
    ):
        needed.append(array_of_negative_zeros)
    if (
        not conversions.keeps_integers_between_floats
        and find(op, *_TO_INTEGERS)
        and find(op, "llvm.sitofp", "llvm.uitofp")
    ):
        needed.append(integer_between_floats)
    return needed
