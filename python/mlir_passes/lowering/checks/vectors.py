"""What the operations that move vectors to and from memrefs require. Only active lanes count."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...ir.affine import dimensions_of
from ...ir.dtypes import integer_width
from ...ir.queries import constant
from ...ir.structure import parent_of
from ...ir.types import is_memref
from ..building.text import emit, emit_all
from .checker import Checker, Rule
from .emitting import Guard
from .layouts import extent, layout_of
from .polynomials import ONE, ZERO, Polynomial


def _parts(op: Any) -> tuple[Any, list[Any], list[Any]]:
    """The memref, its indices, and the operands after those."""
    operands = list(op.operands)
    at = next(n for n, operand in enumerate(operands) if is_memref(operand.type))
    end = at + 1 + operands[at].type.rank
    return operands[at], operands[at + 1 : end], operands[end:]


def _mask(op: Any, own: Sequence[Any]) -> Any:
    """That of a `vector.mask` around it, or else the first of `own`, or `None`."""
    parent = parent_of(op)
    return parent.operands[0] if parent.name == "vector.mask" else next(iter(own), None)


def _lengths(check: Checker, vector: Any) -> list[Polynomial]:
    return [
        (check.read.derived("vscale") if is_scalable else ONE) * size
        for size, is_scalable in zip(vector.shape, vector.scalable_dims, strict=True)
    ]


def _leading_lanes(check: Checker, mask: Any) -> list[Polynomial] | None:
    """How many lanes are active in each dimension, if it is known that they are the first."""
    op, lengths = check.read.definer(mask), _lengths(check, mask.type)
    if op is not None and op.name == "vector.create_mask":
        counts = check.read.values(op.operands)
        return [check.read.derived("min", *pair) for pair in zip(counts, lengths, strict=False)]
    return lengths if constant(mask, splat=True) is True else None


def _flat(check: Checker, vector: Any) -> Any:
    if vector.type.rank == 1:
        return vector
    ir = check.read.ir
    kind = ir.VectorType.get([math.prod(vector.type.shape)], vector.type.element_type)
    return ir.Operation.create("vector.shape_cast", [kind], [vector]).result


def _active_extremes(check: Checker, mask: Any, offsets: Any) -> tuple[list[Polynomial], Guard]:
    """The least and the greatest of the active lanes' offsets, and whether any is active."""
    with check.here():
        mask, offsets = _flat(check, mask), _flat(check, offsets)
        wide = str(mask.type).replace("xi1>", "xi64>")
        bits = integer_width(offsets.type.element_type) or 64
        is_index = str(offsets.type.element_type) == "index"
        cast = "index_cast" if is_index else "extsi" if bits < 64 else "trunci"
        text = f"""
            %wide = arith.{"bitcast" if str(offsets.type) == wide else cast} %offsets
                : {offsets.type} to {wide}
            %greatest = arith.constant dense<{2**63 - 1}> : {wide}
            %least = arith.constant dense<{-(2**63)}> : {wide}
            %for_low = arith.select %mask, %wide, %greatest : {mask.type}, {wide}
            %for_high = arith.select %mask, %wide, %least : {mask.type}, {wide}
            %low = vector.reduction <minsi>, %for_low : {wide} into i64
            %high = vector.reduction <maxsi>, %for_high : {wide} into i64
            %is_any = vector.reduction <or>, %mask : {mask.type} into i1
            %any = arith.extui %is_any : i1 to i64"""
        results = dict.fromkeys(("low", "high", "any"), "i64")
        found = emit_all(text, results, {"mask": mask, "offsets": offsets})
    *extremes, is_any = check.read.values(found)
    return extremes, (ZERO, is_any)


def _positions(check: Checker, mask: Any, dimension: int) -> Any:
    """A vector with each lane's position along one dimension of a mask."""
    kind = str(mask.type).replace("xi1>", "xindex>")
    if mask.type.scalable and mask.type.rank == 1:
        text = f"%result = vector.step : {kind}"
    else:
        positions = np.indices(mask.type.shape)[dimension].tolist()
        text = f"%result = arith.constant dense<{positions}> : {kind}"
    with check.here():
        return emit(text, kind, mask=mask)


def _block(
    check: Checker,
    buffer: Any,
    indices: Sequence[Polynomial],
    lengths: Mapping[int, Polynomial],
    mask: Any = None,
    padded: Sequence[int] = (),
) -> None:
    """A block with these lengths along some axes, which in rising order are those of the mask.

    Along the `padded` ones, the lowering leaves out what lies beyond the end.
    """
    sizes, axes = check.read.sizes(buffer), sorted(lengths)
    leading = None if mask is None else _leading_lanes(check, mask)
    counts = dict(lengths) if leading is None else dict(zip(axes, leading, strict=False))
    guards = [(ZERO, count) for count in counts.values()]
    ends: dict[int, list[Polynomial]] = {}
    if mask is not None and leading is None:
        for dimension, axis in enumerate(axes):
            ends[axis], is_any = _active_extremes(check, mask, _positions(check, mask, dimension))
            guards.append(is_any)
    for axis in range(min([0, *axes]), len(sizes)):
        # A vector may have more dimensions than the memref, if their length is 1.
        index, size = (indices[axis], sizes[axis]) if axis >= 0 else (ZERO, ONE)
        is_reached = [*guards, *((indices[a], sizes[a]) for a in padded if a != axis)]
        limit, where = None if axis in padded else size, f"dimension {axis}"
        for end in ends.get(axis, ()):
            check.index(index + end, limit, where, (), is_reached)
        if axis not in ends:
            check.index(index, limit, where, [(ONE, counts.get(axis, ONE))], is_reached)


def _trailing(check: Checker, buffer: Any, vector: Any) -> dict[int, Polynomial]:
    if vector == buffer.type.element_type:
        return {}
    return dict(enumerate(_lengths(check, vector), buffer.type.rank - vector.rank))


def _vector_of(op: Any) -> Any:
    return (op.results[0] if len(op.results) else op.operands[0]).type


def _load_or_store(check: Checker, op: Any) -> None:
    buffer, indices, _ = _parts(op)
    _block(check, buffer, check.read.values(indices), _trailing(check, buffer, _vector_of(op)))


def _affine_load_or_store(check: Checker, op: Any) -> None:
    buffer, *inputs = list(op.operands)[op.name.endswith("store") :]
    indices = check.read.applied(op.attributes["map"], check.read.values(inputs))
    _block(check, buffer, indices, _trailing(check, buffer, _vector_of(op)))


def _masked(check: Checker, op: Any) -> None:
    buffer, indices, (mask, vector) = _parts(op)
    _block(check, buffer, check.read.values(indices), _trailing(check, buffer, vector.type), mask)


def _packed(check: Checker, op: Any) -> None:
    """The active lanes follow each other in memory."""
    buffer, indices, (mask, _) = _parts(op)
    with check.here():
        mask = _flat(check, mask)
        wide = str(mask.type).replace("xi1>", "xi32>")
        text = f"""
            %ones = arith.extui %mask : {mask.type} to {wide}
            %result = vector.reduction <add>, %ones : {wide} into i32"""
        count = check.read.value(emit(text, "i32", mask=mask))
    _block(check, buffer, check.read.values(indices), {buffer.type.rank - 1: count})


def _transfer(check: Checker, op: Any) -> None:
    buffer, indices, rest = _parts(op)
    mask = _mask(op, rest[op.name == "vector.transfer_read" :])
    axes = dimensions_of(op.attributes["permutation_map"])
    pairs = zip(axes, _lengths(check, _vector_of(op)), strict=False)
    lengths = {axis: length for axis, length in pairs if axis is not None}
    promises = (
        [each.value for each in op.attributes["in_bounds"]] if "in_bounds" in op.attributes else []
    )
    promised = {axis for axis, holds in zip(axes, promises, strict=False) if holds}
    padded = [axis for axis in lengths if axis not in promised]
    _block(check, buffer, check.read.values(indices), lengths, mask, padded)


def _gather_or_scatter(check: Checker, op: Any) -> None:
    """The offsets count from one element, and may lead into other rows."""
    buffer, indices, (offsets, mask, _) = _parts(op)
    if (outer := _mask(op, ())) is not None:
        with check.here():
            mask = check.read.ir.Operation.create("arith.andi", [mask.type], [mask, outer]).result
    extremes, is_any = _active_extremes(check, mask, offsets)
    if buffer.type.rank == 1:
        first, limit, where = (
            check.read.value(indices[0]),
            check.read.size(buffer, 0),
            "dimension 0",
        )
    else:
        (offset, strides), (start, limit) = layout_of(check, buffer), extent(check, buffer)
        distances = map(Polynomial.__mul__, check.read.values(indices), strides)
        first, where = sum(distances, offset - start), "the whole buffer"
    for extreme in extremes:
        check.index(first + extreme, limit, where, (), [is_any])


RULES: dict[str, Rule] = {
    "affine.vector_load": _affine_load_or_store,
    "affine.vector_store": _affine_load_or_store,
    "vector.compressstore": _packed,
    "vector.expandload": _packed,
    "vector.gather": _gather_or_scatter,
    "vector.load": _load_or_store,
    "vector.maskedload": _masked,
    "vector.maskedstore": _masked,
    "vector.scatter": _gather_or_scatter,
    "vector.store": _load_or_store,
    "vector.transfer_read": _transfer,
    "vector.transfer_write": _transfer,
}
