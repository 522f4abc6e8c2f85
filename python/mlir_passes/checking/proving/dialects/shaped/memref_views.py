"""The operations of `memref` that give another view of a buffer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .....engine.guard.wording import located
from .....execution.interpreted.core.types import type_of
from ...formulas.terms import Unsupported
from ...running.attributes import get, index_of, mixed, segments
from ...running.machine import Machine, operation
from ...running.memory import MemRef, has_identity_layout, row_major
from ...running.values import Scalar, is_within, known, sizes_of


def _has_known_layout(memref: MemRef) -> bool:
    return all(buffer.has_known_layout for buffer in memref.buffers)


def _as_result(machine: Machine, op: Any, memref: MemRef) -> MemRef:
    """What the result's type says of the sizes and the layout has to be true."""
    type = type_of(op.results[0].type)
    if type.shape is None:
        return memref
    if not type.allows(memref.shape):
        raise Unsupported(f"gives a memref with the sizes {list(memref.shape)} as a {type.text}")
    is_identity = has_identity_layout(op.results[0].type)
    strides = row_major(memref.shape) if is_identity else type.strides
    if strides is None:
        raise Unsupported(f"gives a {type.text}, whose layout is not strided")
    triples = zip(memref.shape, strides, memref.strides, strict=True)
    is_wrong = any(size > 1 and stated not in (None, real) for size, stated, real in triples)
    is_misplaced = (
        machine.terms.false if type.offset is None else ~memref.offset.equals(type.offset)
    )
    reason = f"{located(op)} gives a memref whose layout is not that of its type"
    machine.give_up_if(machine.terms.true if is_wrong else is_misplaced, reason)
    return memref


@operation("memref.cast", "memref.memory_space_cast")
def _cast(machine: Machine, op: Any, memref: MemRef) -> MemRef:
    is_plainer = str(op.results[0].type).count("?") < str(op.operands[0].type).count("?")
    if is_plainer and not _has_known_layout(memref):
        raise Unsupported("assumes a layout of a tensor's buffer")
    return _as_result(machine, op, memref)


def _slice(machine: Machine, op: Any, operands: Sequence[Any]) -> tuple[Any, ...]:
    [[memref], *dynamic] = segments(op, operands)
    names = "static_offsets", "static_sizes", "static_strides"
    offsets, sizes, strides = (
        mixed(machine, op, *pair) for pair in zip(names, dynamic, strict=True)
    )
    if any(known(size) < 0 for size in sizes):
        raise Unsupported("has a negative size")
    return memref, machine.index(offsets), tuple(map(known, sizes)), tuple(map(known, strides))


@operation("memref.subview")
def _subview(machine: Machine, op: Any, *operands: Any) -> MemRef:
    memref, offsets, sizes, steps = _slice(machine, op, operands)
    if all(sizes):
        lasts = [
            at + (size - 1) * step for at, size, step in zip(offsets, sizes, steps, strict=True)
        ]
        is_inside = is_within(offsets + lasts, memref.shape * 2, machine.terms)
        machine.give_up_if(~is_inside, f"{located(op)} may reach outside its source")
    strides = [step * stride for step, stride in zip(steps, memref.strides, strict=True)]
    kept = _kept_axes(get(op, "static_sizes"), type_of(op.results[0].type).shape or ())
    shape, strides = [sizes[axis] for axis in kept], [strides[axis] for axis in kept]
    view = MemRef(memref.buffers, memref.position(offsets), tuple(shape), tuple(strides))
    return _as_result(machine, op, view)


def _kept_axes(sizes: Sequence[int], result: Sequence[int | None]) -> list[int]:
    """Which of several dimensions of size 1 is dropped makes no difference to the elements."""
    kept: list[int] = []
    for axis, size in enumerate(sizes):
        if size != 1 or (len(kept) < len(result) and result[len(kept)] == 1):
            kept.append(axis)
    return kept


def _shows_layout(memref: MemRef, *, strides: bool) -> None:
    if not _has_known_layout(memref):
        raise Unsupported("depends on the layout of a tensor's buffer")
    # The stride of a dimension of size 1 may be that of another that a subview has dropped.
    if strides and 1 in memref.shape and memref.strides != row_major(memref.shape):
        raise Unsupported("reads the stride of a dimension of size 1")


@operation("memref.reinterpret_cast")
def _reinterpret(machine: Machine, op: Any, *operands: Any) -> MemRef:
    memref, [offset], sizes, strides = _slice(machine, op, operands)
    _shows_layout(memref, strides=False)
    return _as_result(machine, op, MemRef(memref.buffers, offset, sizes, strides))


@operation("memref.extract_strided_metadata")
def _metadata(machine: Machine, op: Any, memref: MemRef) -> list[Any]:
    stated = type_of(op.operands[0].type).strides or memref.strides
    _shows_layout(memref, strides=None in stated)
    strides = [
        real if given is None else given for given, real in zip(stated, memref.strides, strict=True)
    ]
    base = MemRef(memref.buffers, machine.terms.constant(0), (), ())
    numbers = [memref.offset, *machine.constants([*memref.shape, *strides])]
    return [base, *(index_of(machine, each) for each in numbers)]


@operation("memref.transpose")
def _transpose(machine: Machine, op: Any, memref: MemRef) -> MemRef:
    order = get(op, "permutation").positions
    shape, strides = (
        tuple(each[axis] for axis in order) for each in (memref.shape, memref.strides)
    )
    return replace(memref, shape=shape, strides=strides)


@operation("memref.collapse_shape")
def _collapse(machine: Machine, op: Any, memref: MemRef) -> MemRef:
    if not _has_known_layout(memref) and "?" in str(op.operands[0].type):
        raise Unsupported("assumes a layout of a tensor's buffer")
    shape, strides = [], []
    for group in get(op, "reassociation"):
        axes = [axis for axis in group if memref.shape[axis] != 1] or group[-1:]
        sizes, least = [memref.shape[axis] for axis in axes], memref.strides[axes[-1]]
        if [memref.strides[axis] for axis in axes] != [least * each for each in row_major(sizes)]:
            raise Unsupported("collapses dimensions that are not contiguous")
        shape.append(math.prod(sizes))
        strides.append(least)
    return _as_result(machine, op, replace(memref, shape=tuple(shape), strides=tuple(strides)))


@operation("memref.expand_shape")
def _expand(machine: Machine, op: Any, memref: MemRef, *dynamic: Scalar) -> MemRef:
    shape, strides = sizes_of(op.results[0].type, dynamic), []
    for axis, group in enumerate(get(op, "reassociation")):
        sizes = [shape[each] for each in group]
        if math.prod(sizes) != memref.shape[axis]:
            raise Unsupported("has sizes whose product is not that of its source")
        strides += [memref.strides[axis] * each for each in row_major(sizes)]
    return _as_result(
        machine, op, replace(memref, shape=shape, strides=tuple(strides) or row_major(shape))
    )
