"""Casts whose two types become the same, or change places."""

from __future__ import annotations

from typing import Any

from ...ir.types import element_of, with_element
from ...model.ir import Operation
from .values import CAST, Values

# The casts that widen and that narrow, by the one that is there.
_RESIZING = {
    "arith.extf": ("arith.extf", "arith.truncf"),
    "arith.truncf": ("arith.extf", "arith.truncf"),
    "arith.extsi": ("arith.extsi", "arith.trunci"),
    "arith.extui": ("arith.extui", "arith.trunci"),
    "arith.trunci": ("arith.extsi", "arith.trunci"),
}
# What an index cast is between two integers.
_FROM_INDEX = {"arith.index_cast": "arith.extsi", "arith.index_castui": "arith.extui"}
CASTS = frozenset(
    {CAST, *_RESIZING, *_FROM_INDEX}
    | {"arith.bitcast", "arith.convertf", "complex.bitcast", "memref.cast", "tensor.bitcast"}
    | {"tensor.cast", "vector.bitcast", "tosa.cast", "stablehlo.convert", "mhlo.convert"}
    | {"stablehlo.bitcast_convert", "llvm.bitcast", "llvm.fpext", "llvm.fptrunc", "llvm.sext"}
    | {"llvm.trunc", "llvm.zext", "index.casts", "index.castu"}
)


def replace_cast(op: Operation, values: Values) -> None:
    """Replaces a cast if it cannot stay as it is."""
    operands, results = list(op.operands), list(op.results)
    if all(values.change(value) is None for value in operands + results):
        return
    sources = [type for value in operands for type in values.types_of(value)]
    targets = [type for value in results for type in values.types_of(value)]
    if sources == targets:
        values.replace_flat(op, values.flatten(operands))
        return
    if len(sources) != 1 or len(targets) != 1:
        return
    steps = _steps(values.ir, op.name, sources[0], targets[0])
    if not steps or steps == [(op.name, targets[0])]:
        return
    values.replace(op, [[_build(steps, values.flatten(operands)[0], op, values)]])


def cast_number(value: Any, target: Any, before: Operation, values: Values, *, signed: bool) -> Any:
    """`value` as another float or integer type. It is `None` if `arith` has no such cast."""
    if value.type == target:
        return value
    name = "arith.extsi" if signed else "arith.extui"
    is_float = isinstance(target, values.ir.FloatType)
    is_scalar = element_of(target) is target
    steps = _steps(values.ir, "arith.extf" if is_float else name, value.type, target)
    return _build(steps, value, before, values) if steps and is_scalar else None


def _build(steps: list[tuple[str, Any]], value: Any, before: Operation, values: Values) -> Any:
    ir = values.ir
    for name, type in steps:
        point = ir.InsertionPoint(before)
        new = ir.Operation.create(name, [type], [value], loc=before.location, ip=point).operation
        value = new.result
        values.keep([value])
        values.finish(new)
    return value


def _steps(ir: Any, name: str, source: Any, target: Any) -> list[tuple[str, Any]]:
    """The casts that do the work of `name` between these types, each with its result's type."""
    resizing = _RESIZING.get(_FROM_INDEX.get(name, name))
    kind = ir.FloatType if name.endswith("f") else ir.IntegerType
    old, new = element_of(source), element_of(target)
    if resizing and {type(old), type(new)} == {ir.IntegerType, ir.IndexType}:
        return [("arith.index_castui" if name.endswith("ui") else "arith.index_cast", target)]
    if resizing is None or not (isinstance(old, kind) and isinstance(new, kind)):
        return []
    widen, narrow = resizing
    if old.width != new.width:
        return [(widen if old.width < new.width else narrow, target)]
    # Such as f16 and bf16, between which `arith` has no cast.
    wide = with_element(target, ir.F32Type.get())
    return [(widen, wide), (narrow, target)] if kind is ir.FloatType else []
