"""Floats that LLVM lacks, or for which it calls a runtime that `ExecutionEngine` does not have."""

from __future__ import annotations

from typing import Any

from ...ir.editing import create_like
from ...ir.types import element_of, with_element
from ...rewriting.pattern import pattern
from ..building.float_formats import FORMATS, extension, rounding
from ..building.text import cast, constant, emit, rewrite

_EMULATED = {name for name in FORMATS if name not in ("f64", "f32", "f16")}

_ARITHMETIC = (
    *(
        f"arith.{name}f"
        for name in [
            "add",
            "sub",
            "mul",
            "div",
            "rem",
            "neg",
            "cmp",
            "maximum",
            "minimum",
            "maxnum",
            "minnum",
        ]
    ),
    *(f"arith.{name}" for name in ["sitofp", "uitofp", "fptosi", "fptoui"]),
    *(f"vector.{name}" for name in ["contract", "fma", "outerproduct", "print", "reduction"]),
    "math.*",
)
ROOTS = (*_ARITHMETIC, "arith.truncf", "arith.extf")


def _format(value: Any) -> str:
    return str(element_of(value.type))


def _mode(op: Any) -> int:
    """To the nearest even number, downward, upward, toward zero, or to the nearest away from it."""
    return op.attributes["roundingmode"].value if "roundingmode" in op.attributes else 0


@pattern(*_ARITHMETIC)
def compute_wider(op: Any) -> Any:
    """Computes in `f32`, and rounds the result."""
    operation = op.operation
    narrow = _EMULATED.intersection(map(_format, (*op.operands, *op.results)))
    if not narrow or operation.parent.name == "vector.mask":
        return None
    if operation.name == "vector.print" and narrow == {"bf16"}:
        return None
    wide = "f64" if operation.name.endswith("itofp") else "f32"  # Integers would be rounded twice.
    operands = [cast("arith.extf", v, wide) if _format(v) in narrow else v for v in op.operands]
    types = [with_element(r.type, wide) if _format(r) in narrow else r.type for r in op.results]
    new = create_like(op, operands, types).results
    pairs = zip(new, op.results, strict=True)
    return [v if v.type == old.type else cast("arith.truncf", v, _format(old)) for v, old in pairs]


@pattern("arith.truncf")
def round_directed(op: Any) -> Any:
    """Rounds to the nearest, and steps to a neighbour. LLVM would ignore the rounding mode."""
    x, kind = op.operands[0], op.results[0].type
    form = FORMATS.get(_format(op.results[0]))
    if not _mode(op) or form is None or form.specials != "ieee":
        return None
    wide, bits, truth = x.type, with_element(kind, f"i{form.width}"), with_element(kind, "i1")
    # For each mode, when to go to the next larger and the next smaller magnitude.
    outwards, inwards = [
        ("arith.andi %is_short, %is_negative", "arith.andi %is_long, %is_positive"),
        ("arith.andi %is_short, %is_positive", "arith.andi %is_long, %is_negative"),
        ("arith.andi %is_short, %is_long", "arith.andi %is_long, %is_long"),
        ("arith.andi %is_short, %is_tie", "arith.andi %is_short, %is_long"),
    ][_mode(op) - 1]
    text = f"""{constant("one", 1, bits)} {constant("zero", 0.0, wide)}
        %size = math.absf %x : {wide}
        %nearest = arith.truncf %x : {wide} to {kind}
        %code = arith.bitcast %nearest : {kind} to {bits}
        %larger = arith.addi %code, %one : {bits}
        %smaller = arith.subi %code, %one : {bits}
        %next = arith.bitcast %larger : {bits} to {kind}
        %wide_nearest = arith.extf %nearest : {kind} to {wide}
        %wide_next = arith.extf %next : {kind} to {wide}
        %nearest_size = math.absf %wide_nearest : {wide}
        %next_size = math.absf %wide_next : {wide}
        %below = arith.subf %size, %nearest_size : {wide}
        %above = arith.subf %next_size, %size : {wide}
        %is_tie = arith.cmpf oeq, %below, %above : {wide}
        %is_short = arith.cmpf olt, %nearest_size, %size : {wide}
        %is_long = arith.cmpf ogt, %nearest_size, %size : {wide}
        %is_negative = arith.cmpf olt, %x, %zero : {wide}
        %is_positive = arith.cmpf ogt, %x, %zero : {wide}
        %outwards = {outwards} : {truth}
        %inwards = {inwards} : {truth}
        %other = arith.select %inwards, %smaller, %code : {truth}, {bits}
        %chosen = arith.select %outwards, %larger, %other : {truth}, {bits}
        %result = arith.bitcast %chosen : {bits} to {kind}"""
    return emit(text, kind, x=x)


@pattern("arith.truncf")
def truncate(op: Any) -> Any:
    """Rounds to the nearest with integer arithmetic."""
    x, result = op.operands[0], op.results[0]
    old, new = _format(x), _format(result)
    if old not in FORMATS or (new not in _EMULATED and (old, new) != ("f64", "f16")):
        return None
    if _mode(op):
        return None
    # The smallest scale is a subnormal `f32`.
    wide = "f64" if old == "f64" or FORMATS[new].specials == "scale" else "f32"
    x = x if old == wide else cast("arith.extf", x, wide)
    return emit(rounding(x.type, FORMATS[wide], result.type, FORMATS[new]), result.type, x=x)


@pattern("arith.extf")
def extend(op: Any) -> Any:
    """Extends to `f32` with integer arithmetic, and goes on from there."""
    x, new = op.operands[0], _format(op.results[0])
    if _format(x) not in _EMULATED - {"bf16"}:
        return None
    single = with_element(x.type, "f32")
    value = emit(extension(x.type, FORMATS[_format(x)], single), single, x=x)
    if new == "f32":
        return value
    return cast(
        "arith.truncf" if element_of(op.results[0].type).width < 32 else "arith.extf", value, new
    )


def emulate_narrow_floats(op: Any) -> None:
    """Computes `bf16`, and floats of 8 bits or fewer, in `f32`, and rounds as `ml_dtypes` does."""
    rewrite(op, compute_wider, round_directed, truncate, extend)
