"""Arithmetic that MLIR expands or folds wrongly."""

from __future__ import annotations

import math
from typing import Any

from ...ir.queries import constant as constant_of
from ...ir.queries import producer
from ...ir.types import element_of, is_tensor, with_element
from ...rewriting.pattern import pattern
from ..building.float_formats import width_of
from ..building.text import constant, emit, joined

_GUARD = "mlir_passes.guard"


def _corrected_quotient(op: Any, signs: str, step: str) -> Any:
    """Steps from a truncated quotient that is inexact, if `signs` holds of `a ^ b` and 0."""
    (a, b), kind = op.operands, op.results[0].type
    if str(element_of(kind)) == "i1":
        return a  # Only 0 / -1 is defined, and MLIR's folder aborts on -1 / -1.
    if is_tensor(kind):
        return None
    truth = with_element(kind, "i1")
    text = f"""{constant("zero", 0, kind)} {constant("one", 1, kind)}
        %quotient = arith.divsi %a, %b : {kind}
        %rest = arith.remsi %a, %b : {kind}
        %signs = arith.xori %a, %b : {kind}
        %is_inexact = arith.cmpi ne, %rest, %zero : {kind}
        %has_sign = arith.cmpi {signs}, %signs, %zero : {kind}
        %steps = arith.andi %is_inexact, %has_sign : {truth}
        %next = {step} %quotient, %one : {kind}
        %result = arith.select %steps, %next, %quotient : {truth}, {kind}"""
    return emit(text, kind, a=a, b=b)


@pattern("arith.ceildivsi", "index.ceildivs")
def ceiling_division(op: Any) -> Any:
    """Corrects the truncated quotient. MLIR negates the dividend, and the least one overflows."""
    return _corrected_quotient(op, "sge", "arith.addi")


@pattern("arith.floordivsi", "index.floordivs")
def floor_division(op: Any) -> Any:
    """Corrects the truncated quotient. MLIR's has only 64 bits, or overflows on the side."""
    return _corrected_quotient(op, "slt", "arith.subi")


@pattern("arith.remsi", "index.rems")
def remainder_by_minus_one(op: Any) -> Any:
    """Divides by 1 in place of -1, since the processor traps on the least integer's remainder."""
    divisor, kind = op.operands[1], op.results[0].type
    choice = producer(divisor, "arith.select")
    if (choice is not None and _GUARD in choice.attributes) or str(element_of(kind)) == "i1":
        return None
    if is_tensor(kind) or constant_of(divisor, splat=True) not in (None, -1):
        return None
    text = f"""{constant("one", 1, kind)} {constant("minus_one", -1, kind)}
        %traps = arith.cmpi eq, %divisor, %minus_one : {kind}
        %result = arith.select %traps, %one, %divisor {{{_GUARD}}}
          : {with_element(kind, "i1")}, {kind}"""
    op.operands[1] = emit(text, kind, divisor=divisor)
    return op


@pattern("arith.maximumf", "arith.minimumf")
def extremum_of_zeros(op: Any) -> Any:
    """Puts -0 below +0, which `arith-expand` takes to be equal."""
    (a, b), kind = op.operands, op.results[0].type
    bits, truth = with_element(kind, f"i{width_of(element_of(kind))}"), with_element(kind, "i1")
    beats, merge = ("ogt", "andi") if op.operation.name == "arith.maximumf" else ("olt", "ori")
    text = f"""
        %wins = arith.cmpf {beats}, %a, %b : {kind}
        %is_nan = arith.cmpf uno, %a, %a : {kind}
        %is_first = arith.ori %wins, %is_nan : {truth}
        %chosen = arith.select %is_first, %a, %b : {truth}, {kind}
        %a_bits = arith.bitcast %a : {kind} to {bits}
        %b_bits = arith.bitcast %b : {kind} to {bits}
        %merged_bits = arith.{merge} %a_bits, %b_bits : {bits}
        %merged = arith.bitcast %merged_bits : {bits} to {kind}
        %are_equal = arith.cmpf oeq, %a, %b : {kind}
        %result = arith.select %are_equal, %merged, %chosen : {truth}, {kind}"""
    return None if is_tensor(kind) else emit(text, kind, a=a, b=b)


@pattern("arith.maxnumf", "arith.minnumf")
def extremum_with_a_constant(op: Any) -> Any:
    """Compares and selects, since the folder lets a NaN beat what folds to a constant."""
    (a, b), kind = op.operands, op.results[0].type
    truth, beats = with_element(kind, "i1"), "ogt" if "max" in op.operation.name else "olt"
    text = f"""
        %wins = arith.cmpf {beats}, %a, %b : {kind}
        %is_alone = arith.cmpf uno, %b, %b : {kind}
        %is_first = arith.ori %wins, %is_alone : {truth}
        %result = arith.select %is_first, %a, %b : {truth}, {kind}"""
    return emit(text, kind, a=a, b=b)


@pattern("complex.sin", "complex.cos")
def complex_sine(op: Any) -> Any:
    """Uses `sinh` and `cosh`. MLIR's difference of exponentials loses a small imaginary part."""
    z, kind = op.operands[0], op.results[0].type
    part = kind.element_type
    real, imaginary = ("%sin", "%cos") if op.operation.name == "complex.sin" else ("%cos", "%minus")
    text = f"""
        %x = complex.re %z : {kind}
        %y = complex.im %z : {kind}
        {joined(f"%# = math.# %x : {part}", ("sin", "cos"), " ")}
        {joined(f"%# = math.# %y : {part}", ("sinh", "cosh"), " ")}
        %minus = arith.negf %sin : {part}
        %real = arith.mulf {real}, %cosh : {part}
        %imaginary = arith.mulf {imaginary}, %sinh : {part}
        %result = complex.create %real, %imaginary : {kind}"""
    return emit(text, kind, z=z)


@pattern("math.ipowi")
def power_of_a_bit(op: Any) -> Any:
    """Only zero to a power other than 0 is not 1. MLIR's folder aborts on `i1`."""
    (x, power), kind = op.operands, op.results[0].type
    if str(element_of(kind)) != "i1":
        return None
    return emit(f"%result = arith.cmpi uge, %x, %power : {kind}", kind, x=x, power=power)


@pattern("math.atan2")
def angle_of_zeros(op: Any) -> Any:
    """Gives two zeros the angle of C's `atan2`, by their signs. MLIR's folder makes it NaN."""
    (y, x), kind = op.operands, op.results[0].type
    if _GUARD in op.attributes or (is_tensor(kind) and not kind.has_static_shape):
        return None
    if str(element_of(kind)) not in ("f16", "bf16", "f32", "f64"):
        return None  # It is computed in `f32`, and comes here again.
    truth = with_element(kind, "i1")
    text = f"""{constant("zero", 0.0, kind)} {constant("pi", math.pi, kind)}
        %angle = math.atan2 %y, %x {{{_GUARD}}} : {kind}
        %y_is_zero = arith.cmpf oeq, %y, %zero : {kind}
        %x_is_zero = arith.cmpf oeq, %x, %zero : {kind}
        %are_zeros = arith.andi %y_is_zero, %x_is_zero : {truth}
        %signed_pi = math.copysign %pi, %x : {kind}
        %points_left = arith.cmpf olt, %signed_pi, %zero : {kind}
        %size = arith.select %points_left, %pi, %zero : {truth}, {kind}
        %of_zeros = math.copysign %size, %y : {kind}
        %result = arith.select %are_zeros, %of_zeros, %angle : {truth}, {kind}"""
    return emit(text, kind, y=y, x=x)


@pattern("vector.fma")
def narrow_fma(op: Any) -> Any:
    """Makes it `math.fma`. MLIR lets LLVM round the product, where the processor cannot fuse."""
    (a, b, c), kind = op.operands, op.results[0].type
    if str(element_of(kind)) != "f16":
        return None
    return emit(f"%result = math.fma %a, %b, %c : {kind}", kind, a=a, b=b, c=c)


FOLDED = ceiling_division, floor_division, extremum_with_a_constant, power_of_a_bit, angle_of_zeros
"""Those for operations that a folder gets wrong."""
PATTERNS = *FOLDED, remainder_by_minus_one, extremum_of_zeros, complex_sine, narrow_fma
