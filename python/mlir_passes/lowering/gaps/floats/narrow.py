"""Floats that LLVM lacks, or for which it calls a runtime that `ExecutionEngine` does not have."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ....ir.editing import create_like
from ....ir.types import element_of, with_element
from ....rewriting.pattern import pattern
from ...building.float_formats import FORMATS, extension, rounding
from ...building.text import cast, emit, rewrite
from .rounding import PATTERNS as ROUNDING

_EMULATED = {name for name in FORMATS if name not in ("f64", "f32", "f16")}

_BINARY = "add sub mul div rem neg cmp maximum minimum maxnum minnum"
_ARITHMETIC = (
    *(f"arith.{name}f" for name in _BINARY.split()),
    *(f"arith.{name}" for name in ["sitofp", "uitofp", "fptosi", "fptoui"]),
    *(f"vector.{name}" for name in ["contract", "fma", "outerproduct", "print", "reduction"]),
    "math.*",
)
ROOTS = (*_ARITHMETIC, "arith.truncf", "arith.extf", "arith.convertf")


def _format(value: Any) -> str:
    return str(element_of(value.type))


def in_wider_floats(op: Any, narrow: Collection[str], wide: str) -> list[Any]:
    """The results of `op`, computed in `wide` where it has one of `narrow`, and rounded once."""
    operands = [cast("arith.extf", v, wide) if _format(v) in narrow else v for v in op.operands]
    types = [with_element(r.type, wide) if _format(r) in narrow else r.type for r in op.results]
    pairs = zip(create_like(op, operands, types).results, op.results, strict=True)
    return [v if v.type == old.type else cast("arith.truncf", v, _format(old)) for v, old in pairs]


@pattern(*_ARITHMETIC)
def compute_wider(op: Any) -> Any:
    """Computes in `f32`, and rounds the result."""
    operation = op.operation
    narrow = _EMULATED.intersection(map(_format, (*op.operands, *op.results)))
    if not narrow or operation.parent.name == "vector.mask":
        return None
    if operation.name == "vector.print" and narrow == {"bf16"}:
        return None
    # In `f32`, an integer or the exact sum of a product would be rounded twice.
    wide = "f64" if operation.name.endswith(("itofp", "fma")) else "f32"
    return in_wider_floats(op, narrow, wide)


@pattern("arith.truncf")
def truncate(op: Any) -> Any:
    """Rounds to the nearest with integer arithmetic."""
    x, result = op.operands[0], op.results[0]
    old, new = _format(x), _format(result)
    if old not in FORMATS or (new not in _EMULATED and (old, new) != ("f64", "f16")):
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
    rewrite(op, *ROUNDING)
    rewrite(op, compute_wider, truncate, extend)
