"""Reductions, scans and products of vectors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.elementwise import exact
from ...core.operation import Op, Run, operation
from ...core.types import Element
from ...core.values import Poison, Value, item, join, merged, rearranged, split
from ...numeric import floats
from ..elements import part, reshaped
from ..indexing import access_of, loop_sizes
from ..reductions import combined, contracted, identity, reduced
from .masks import outer_mask, selected

operation("vector.fma")(floats.floating(floats.fused_multiply_add))


def _kind(op: Op) -> str:
    return (op.words("kind") or ["add"])[0]


def _as_result(op: Op, value: Value) -> Value:
    """A result from an array that has its elements."""
    value = reshaped(value, op.type.sizes, op.type.element)
    return item(value, (), op.type.element) if op.type.kind == "scalar" else value


def _folded(
    kind: str, element: Element, start: Value, terms: Value, axes: Sequence[int], mask: Value
) -> Value:
    """`reduced`, without the terms that a mask switches off."""
    if mask is not None:
        terms = selected(mask, terms, identity(kind, element), element)
    kept = [1 if axis in axes else size for axis, size in enumerate(terms.shape)]
    return reduced(kind, element, reshaped(start, kept, element), terms, axes, terms.shape)


@operation("vector.reduction")
def reduction(op: Op) -> Run:
    kind, element, mask = _kind(op), op.type.element, outer_mask(op)
    forbidden = [
        (test, op.origin(f"met {what} in spite of {flag}"))
        for flag, what, test in (("nnan", "a NaN", np.isnan), ("ninf", "an infinity", np.isinf))
        if element.is_float and flag in op.flags
    ]

    def run(vector: Value, *given: Value) -> Value:
        start = given[0] if given else identity(kind, element)
        total = _folded(kind, element, start, vector, range(len(vector.shape)), mask())
        for test, origin in forbidden:
            terms = vector if mask() is None else selected(mask(), vector, 0, element)
            if any(test(split(each, element)[0]).any() for each in (terms, total, *given)):
                return Poison(origin)
        return _as_result(op, total)

    return run


@operation("vector.multi_reduction")
def multi_reduction(op: Op) -> Run:
    kind, element, mask = _kind(op), op.type.element, outer_mask(op)
    axes = sorted(op.get("reduction_dims"))
    return lambda vector, start: _as_result(op, _folded(kind, element, start, vector, axes, mask()))


@operation("vector.scan")
def scan(op: Op) -> Run:
    """As in MLIR's lowering, an inclusive scan ignores its initial value."""
    kind, element = _kind(op), op.type.element
    axis, is_inclusive = op.get("reduction_dim"), op.get("inclusive")

    def run(vector: Value, initial: Value) -> Sequence[Value]:
        before = (slice(None),) * axis
        rows = [part(vector, (*before, n), element) for n in range(vector.shape[axis])]
        totals, rest = (rows[:1], rows[1:]) if is_inclusive else ([initial], rows[:-1])
        for row in rest:
            totals.append(combined(kind, element, totals[-1], row))
        return rearranged(lambda *all: np.stack(all, axis), element, *totals), totals[-1]

    return run


def _promoted(value: Value, source: Element, target: Element) -> Value:
    if source is target:
        return value
    data, origins = split(value, source)
    return join(target.cast(exact(data, source) if source.is_integer else data), origins)


@operation("vector.contract")
def contract(op: Op) -> Run:
    kind, element, mask = _kind(op), op.type.element, outer_mask(op)
    accesses = list(map(access_of, op.get("indexing_maps")))
    sizes = loop_sizes(accesses, [type.sizes for type in op.operand_types])
    axes = [loop for loop in range(len(sizes)) if loop not in accesses[2].loops]

    def run(lhs: Value, rhs: Value, acc: Value) -> Value:
        acc = reshaped(acc, op.type.sizes, element)
        a, b, start = (
            access.view(_promoted(value, type.element, element), sizes, element)
            for access, value, type in zip(accesses, (lhs, rhs, acc), op.operand_types, strict=True)
        )
        if kind == "add" and mask() is None:
            total = contracted(element, start, a, b, axes, sizes)
        else:
            total = _folded(kind, element, start, combined("mul", element, a, b), axes, mask())
        return _as_result(op, accesses[2].placed(total, acc, sizes, element))

    return run


@operation("vector.outerproduct")
def outerproduct(op: Op) -> Run:
    kind, element, mask = _kind(op), op.type.element, outer_mask(op)
    column = (-1, 1)[: len(op.type.sizes)]

    def run(a: Value, b: Value, *given: Value) -> Value:
        a = reshaped(a, column, element)
        if not given:
            return combined("mul", element, a, b)
        if kind == "add" and element.is_float:
            data, origins = zip(*(split(each, element) for each in (a, b, *given)), strict=True)
            total = join(element.cast(floats.fused_multiply_add(*data)), merged(origins))
        else:
            total = combined(kind, element, combined("mul", element, a, b), given[0])
        return total if mask() is None else selected(mask(), total, given[0], element)

    return run


@operation("vector.matrix_multiply")
def matrix_multiply(op: Op) -> Run:
    """Its matrices are in column-major order, which is LLVM's default."""
    rows, depth, columns = map(op.get, ("lhs_rows", "lhs_columns", "rhs_columns"))
    element = op.type.element
    start = np.full((columns, 1, rows), identity("add", element), element.dtype)

    def run(a: Value, b: Value) -> Value:
        a, b = reshaped(a, (1, depth, rows), element), reshaped(b, (columns, depth, 1), element)
        return _as_result(op, contracted(element, start, a, b, [1], (columns, depth, rows)))

    return run
