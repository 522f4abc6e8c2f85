"""Rounding modes, which LLVM takes for a promise about the processor's state and not an order."""

from __future__ import annotations

from typing import Any

from ....ir.attributes import attributes_of
from ....ir.editing import create_like
from ....ir.types import element_of, is_tensor, with_element
from ....rewriting.pattern import pattern
from ...building.float_formats import FORMATS, width_of
from ...building.text import cast, constant, emit
from ...refusal import refusal

_MODE = "roundingmode"
_DOWNWARD, _UPWARD, _TOWARD_ZERO, _TIES_AWAY = 1, 2, 3, 4


def rounding_mode(op: Any) -> int:
    """The number of an operation's mode, which is 0 for the usual one."""
    return int(op.attributes[_MODE].value) if _MODE in op.attributes else 0


def _sum_rounded_to_odd(kind: Any, mode: int) -> str:
    """Lines that add `%a` and `%b`. An inexact `%result` is odd, so can be rounded again."""
    bits, truth = with_element(kind, f"i{width_of(element_of(kind))}"), with_element(kind, "i1")
    # The sum of opposites is -0 only when rounding downward.
    signed_zero = "%opposite" if mode == _DOWNWARD else "%sum"
    return f"""{constant("zero", 0.0, kind)} {constant("one", 1, bits)}
        %sum = arith.addf %a, %b : {kind}
        %minus_a = arith.negf %a : {kind}
        %minus_sum = arith.subf %minus_a, %b : {kind}
        %opposite = arith.negf %minus_sum : {kind}
        %b_kept = arith.subf %sum, %a : {kind}
        %a_kept = arith.subf %sum, %b_kept : {kind}
        %a_lost = arith.subf %a, %a_kept : {kind}
        %b_lost = arith.subf %b, %b_kept : {kind}
        %lost = arith.addf %a_lost, %b_lost : {kind}
        %is_inexact = arith.cmpf one, %lost, %zero : {kind}
        %lost_is_negative = arith.cmpf olt, %lost, %zero : {kind}
        %is_negative = arith.cmpf olt, %sum, %zero : {kind}
        %is_long = arith.xori %lost_is_negative, %is_negative : {truth}
        %code = arith.bitcast %sum : {kind} to {bits}
        %smaller = arith.subi %code, %one : {bits}
        %truncated = arith.select %is_long, %smaller, %code : {truth}, {bits}
        %odd_code = arith.ori %truncated, %one : {bits}
        %odd = arith.bitcast %odd_code : {bits} to {kind}
        %result = arith.select %is_inexact, %odd, {signed_zero} : {truth}, {kind}"""


@pattern("arith.addf", "arith.subf", "arith.mulf", "arith.divf", "arith.convertf")
def round_arithmetic(op: Any) -> Any:
    """Computes with over twice the digits, and leaves the rounding to `arith.truncf`."""
    operation, kind = op.operation, op.results[0].type
    if is_tensor(kind) or not (_MODE in op.attributes or operation.name == "arith.convertf"):
        return None
    mode, element = rounding_mode(op), element_of(kind)
    if not mode and operation.name != "arith.convertf":
        del op.attributes[_MODE]
        return op
    if str(element) not in FORMATS:
        raise refusal(op, f"a rounding mode cannot be given to {element}")
    wide = with_element(kind, "f128" if element.width == 64 else "f64")
    a, *others = (cast("arith.extf", each, element_of(wide)) for each in op.operands)
    if operation.name in ("arith.addf", "arith.subf"):
        [b] = others
        if operation.name == "arith.subf":
            b = cast("arith.negf", b, element_of(wide))
        a = emit(_sum_rounded_to_odd(wide, mode), wide, a=a, b=b)
    elif others:
        kept = {name: each for name, each in attributes_of(operation).items() if name != _MODE}
        a = create_like(op, [a, *others], [wide], kept).result
    result = cast("arith.truncf", a, element)
    if mode:
        result.owner.attributes[_MODE] = op.attributes[_MODE]
    return result


@pattern("arith.truncf")
def round_directed(op: Any) -> Any:
    """Rounds the magnitude to the nearest, and steps to a neighbour if the mode asks for that."""
    x, kind, mode = op.operands[0], op.results[0].type, rounding_mode(op)
    form = FORMATS.get(str(element_of(kind)))
    if _MODE not in op.attributes or is_tensor(kind):
        return None
    if not mode:
        del op.attributes[_MODE]
        return op
    if form is None:
        raise refusal(op, f"a rounding mode cannot be given to {element_of(kind)}")
    wide, bits, truth = x.type, with_element(kind, f"i{form.width}"), with_element(kind, "i1")
    outwards, inwards = {
        _DOWNWARD: ("%is_short, %is_negative", "%is_long, %is_positive"),
        _UPWARD: ("%is_short, %is_positive", "%is_long, %is_negative"),
        _TOWARD_ZERO: ("%is_short, %is_long", "%is_long, %is_long"),
        _TIES_AWAY: ("%is_short, %is_tie", "%is_short, %is_long"),
    }[mode]
    goes_outwards, factor = ("%is_beyond", 1.0) if mode == _TIES_AWAY else ("%outwards", 2.0)
    # What is too large goes the usual way if it is rounded outward, and so does an infinity or NaN.
    text = f"""{constant("one", 1, bits)} {constant("zero", 0.0, wide)}
        {constant("top", form.largest, bits)}
        %size = math.absf %x : {wide}
        %largest = arith.bitcast %top : {bits} to {kind}
        %limit = arith.extf %largest : {kind} to {wide}
        %is_beyond = arith.cmpf ugt, %size, %limit : {wide}
        %bounded = arith.select %is_beyond, %limit, %size : {truth}, {wide}
        %nearest = arith.truncf %bounded : {wide} to {kind}
        %code = arith.bitcast %nearest : {kind} to {bits}
        %larger = arith.addi %code, %one : {bits}
        %smaller = arith.subi %code, %one : {bits}
        %next = arith.bitcast %larger : {bits} to {kind}
        %nearest_size = arith.extf %nearest : {kind} to {wide}
        %next_size = arith.extf %next : {kind} to {wide}
        %below = arith.subf %size, %nearest_size : {wide}
        %above = arith.subf %next_size, %size : {wide}
        %is_tie = arith.cmpf oeq, %below, %above : {wide}
        %is_short = arith.cmpf olt, %nearest_size, %size : {wide}
        %is_long = arith.cmpf ogt, %nearest_size, %size : {wide}
        %is_negative = arith.cmpf olt, %x, %zero : {wide}
        %is_positive = arith.cmpf ogt, %x, %zero : {wide}
        %outwards = arith.andi {outwards} : {truth}
        %inwards = arith.andi {inwards} : {truth}
        %other = arith.select %inwards, %smaller, %code : {truth}, {bits}
        %chosen = arith.select %outwards, %larger, %other : {truth}, {bits}
        %narrow = arith.bitcast %chosen : {bits} to {kind}
        %magnitude = arith.extf %narrow : {kind} to {wide}
        %signed = math.copysign %magnitude, %x : {wide}
        %nothing = arith.subf %size, %size : {wide}
        %is_special = arith.cmpf uno, %nothing, %nothing : {wide}
        %overflows = arith.andi %is_beyond, {goes_outwards} : {truth}
        %is_usual = arith.ori %is_special, %overflows : {truth}
        {constant("factor", factor, wide)}
        %raised = arith.mulf %x, %factor : {wide}
        %exact = arith.select %is_usual, %raised, %signed : {truth}, {wide}
        %result = arith.truncf %exact : {wide} to {kind}"""
    return emit(text, kind, x=x)


PATTERNS = round_arithmetic, round_directed
