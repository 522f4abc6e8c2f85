"""Functions that MLIR lowers inaccurately, or not at all."""

from __future__ import annotations

from typing import Any

from ....ir.types import element_of, is_tensor, with_element
from ....rewriting.pattern import pattern
from ...building.float_formats import FORMATS, NARROW
from ...building.text import constant, emit, rewrite
from .narrow import in_wider_floats


@pattern("math.expm1", "math.fpowi", "math.rsqrt")
def round_once(op: Any) -> Any:
    """Computes in `f32` a function of narrow floats that is lowered to several operations."""
    kind = op.results[0].type
    if is_tensor(kind) or str(element_of(kind)) not in NARROW:
        return None
    return in_wider_floats(op, NARROW, "f32")


@pattern("math.expm1")
def expm1(op: Any) -> Any:
    """Computes `tanh(x / 2) * (exp(x) + 1)`, or just `x` if that is too small to be halved."""
    x, kind = op.operands[0], op.results[0].type
    if is_tensor(kind):
        return None
    text = f"""
        {constant("half", 0.5, kind)}
        {constant("one", 1.0, kind)}
        %halved = arith.mulf %x, %half : {kind}
        %tanh = math.tanh %halved : {kind}
        %exp = math.exp %x : {kind}
        %factor = arith.addf %exp, %one : {kind}
        %product = arith.mulf %tanh, %factor : {kind}
        %size = math.absf %x : {kind}
        {constant("tiny", "1.0e-35", kind)}
        %is_tiny = arith.cmpf olt, %size, %tiny : {kind}
        %result = arith.select %is_tiny, %x, %product : {with_element(kind, "i1")}, {kind}"""
    return emit(text, kind, x=x)


def expm1_to_tanh(op: Any) -> None:
    """Rewrites `expm1(x)` as `tanh(x / 2) * (exp(x) + 1)`.

    MLIR would make it `exp(x) - 1`, which has no correct digit for a small `x`.
    """
    rewrite(op, round_once, expm1)


@pattern("math.isinf", "math.isnormal")
def classify(op: Any) -> Any:
    """Compares the magnitude with infinity, and with the smallest normal number."""
    x, truth = op.operands[0], op.results[0].type
    form = FORMATS.get(str(element_of(x.type)))
    if form is None or is_tensor(truth):
        return None
    text = f"""
        %size = math.absf %x : {x.type}
        {constant("least", hex(1 << form.mantissa), x.type)}
        {constant("most", hex(form.largest), x.type)}"""
    if op.operation.name == "math.isinf":
        return emit(f"{text}\n%result = arith.cmpf ogt, %size, %most : {x.type}", truth, x=x)
    text += f"""
        %above = arith.cmpf oge, %size, %least : {x.type}
        %below = arith.cmpf ole, %size, %most : {x.type}
        %result = arith.andi %above, %below : {truth}"""
    return emit(text, truth, x=x)


@pattern("math.clampf")
def clamp(op: Any) -> Any:
    """Takes the minimum with the upper bound, and then the maximum with the lower one."""
    (x, low, high), kind = op.operands, op.results[0].type
    text = f"""
        %capped = arith.minimumf %x, %high : {kind}
        %result = arith.maximumf %capped, %low : {kind}"""
    return emit(text, kind, x=x, low=low, high=high)


@pattern("math.sincos")
def sine_and_cosine(op: Any) -> Any:
    """Computes the sine and the cosine separately."""
    x = op.operands[0]
    return [emit(f"%result = math.{name} %x : {x.type}", x.type, x=x) for name in ("sin", "cos")]


def expand_math_ops(op: Any) -> None:
    """Rewrites the functions that neither LLVM nor the C library has."""
    rewrite(op, round_once, classify, clamp, sine_and_cosine)
