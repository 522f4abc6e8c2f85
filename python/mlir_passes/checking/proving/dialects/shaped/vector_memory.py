"""The operations of `vector` that read and write memrefs and tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...formulas.terms import Term
from ...running.attributes import get, segments
from ...running.machine import Machine, operation
from ...running.memory import MemRef
from ...running.values import (
    Array,
    Scalar,
    array_of,
    is_within,
    merged,
    picked,
    put,
    sizes_of,
)


def _shifted(base: Sequence[Term], at: Sequence[int]) -> list[Term]:
    offsets = [0] * (len(base) - len(at)) + list(at)
    return [
        start + offset
        for start, offset in zip(base, offsets[-len(base) :] if base else [], strict=True)
    ]


def _within_row(machine: Machine, memref: MemRef, index: Sequence[Term]) -> None:
    reason = "a vector may reach past the end of a memref, and what it does there is left open"
    machine.give_up_if(~is_within(index, memref.shape, machine.terms), reason)


def load_vector(machine: Machine, memref: MemRef, base: Sequence[Term], type: Any) -> Array:
    """The elements from an index on."""

    def element(at: tuple[int, ...]) -> Scalar:
        _within_row(machine, memref, _shifted(base, at))
        return machine.load(memref, _shifted(base, at))

    return array_of(sizes_of(type), element)


def store_vector(machine: Machine, memref: MemRef, base: Sequence[Term], vector: Array) -> None:
    """Writes the elements from an index on."""
    for at, each in np.ndenumerate(vector):
        _within_row(machine, memref, _shifted(base, at))
        machine.store(memref, _shifted(base, at), each)


@operation("vector.load")
def _load(machine: Machine, op: Any, memref: MemRef, *base: Scalar) -> Array:
    return load_vector(machine, memref, machine.index(base), op.results[0].type)


@operation("vector.store")
def _store(machine: Machine, op: Any, vector: Array, memref: MemRef, *base: Scalar) -> None:
    store_vector(machine, memref, machine.index(base), vector)


def _read(machine: Machine, source: Any, index: list[Term], when: Term, otherwise: Scalar) -> Any:
    if when.is_false:
        return otherwise
    with machine.under(when):
        if isinstance(source, MemRef):
            return merged(when, machine.load(source, index), otherwise)
        machine.undefined_if(~is_within(index, source.shape, machine.terms))
        return merged(when, picked(source, index, otherwise), otherwise)


def _write(machine: Machine, target: Any, index: list[Term], when: Term, value: Scalar) -> None:
    with machine.under(when):
        if isinstance(target, MemRef):
            machine.store(target, index, value)
        else:
            machine.undefined_if(~is_within(index, target.shape, machine.terms))
            put(target, index, value, when)


@operation("vector.maskedload")
def _load_masked(machine: Machine, op: Any, memref: MemRef, *operands: Any) -> Array:
    *base, mask, others = operands
    start = machine.index(base)
    return array_of(
        mask.shape,
        lambda at: _read(machine, memref, _shifted(start, at), machine.holds(mask[at]), others[at]),
    )


@operation("vector.maskedstore")
def _store_masked(machine: Machine, op: Any, memref: MemRef, *operands: Any) -> None:
    *base, mask, vector = operands
    for at, each in np.ndenumerate(vector):
        _write(machine, memref, _shifted(machine.index(base), at), machine.holds(mask[at]), each)


@operation("vector.gather")
def _gather(machine: Machine, op: Any, source: Any, *operands: Any) -> Array:
    *base, offsets, mask, others = operands

    def element(at: tuple[int, ...]) -> Any:
        is_read = machine.holds(mask[at])
        return _read(
            machine,
            source,
            _gathered(machine, source, base, offsets[at], is_read),
            is_read,
            others[at],
        )

    return array_of(mask.shape, element)


def _gathered(
    machine: Machine, source: Any, base: list[Scalar], offset: Scalar, when: Term
) -> list[Term]:
    with machine.under(when):
        *outer, last = machine.index(base)
        index = [*outer, last + machine.defined(offset).resize(64, signed=True)]
        _within_row(machine, source, index)
    return index


def _transferred(
    machine: Machine,
    op: Any,
    shape: Sequence[int],
    base: list[Scalar],
    masks: list[Array],
    at: tuple[int, ...],
) -> tuple[list[Term], Term]:
    """Where a transfer's element lies, and whether it is transferred."""
    axes = get(op, "permutation_map").positions
    index, is_done = machine.index(base), machine.terms.true
    in_bounds = get(op, "in_bounds") or [False] * len(axes)
    for axis, offset, is_in_bounds in zip(axes, at, in_bounds, strict=False):
        if axis is not None:
            index[axis] += offset
            if not is_in_bounds:
                is_done &= index[axis].less(shape[axis], signed=True)
    for mask in masks:
        offsets = sorted(pair for pair in zip(axes, at, strict=False) if pair[0] is not None)
        is_done &= machine.holds(mask[tuple(offset for _, offset in offsets) or (0,) * mask.ndim])
    return index, is_done


@operation("vector.transfer_read")
def _transfer_read(machine: Machine, op: Any, *operands: Any) -> Array:
    [source], base, [padding], masks = segments(op, operands)

    def element(at: tuple[int, ...]) -> Any:
        index, is_done = _transferred(machine, op, source.shape, base, masks, at)
        return _read(machine, source, index, is_done, padding)

    return array_of(sizes_of(op.results[0].type), element)


@operation("vector.transfer_write")
def _transfer_write(machine: Machine, op: Any, *operands: Any) -> Any:
    [vector], [target], base, masks = segments(op, operands)
    result = target if isinstance(target, MemRef) else target.copy()
    for at, each in np.ndenumerate(vector):
        _write(machine, result, *_transferred(machine, op, target.shape, base, masks, at), each)
    return None if result is target else result
