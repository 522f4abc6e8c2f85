"""`vector`, but for what only moves elements. Reductions go from the first element to the last."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..formulas.floats import Float
from ..formulas.terms import Term, Unsupported
from ..running.attributes import get, index_of, mixed, segments
from ..running.elementwise import Site, elementwise, in_any_order
from ..running.machine import Machine, operation
from ..running.memory import MemRef
from ..running.values import (
    Array,
    Scalar,
    array_of,
    element_of,
    is_within,
    merged,
    picked,
    put,
    scalars_of,
    shape_of,
    sizes_of,
)
from .func import tell_outside

elementwise("vector.fma")(lambda site, *operands: Float.fma(*operands))


def _poison(machine: Machine, type: Any) -> Scalar:
    return element_of(type).poison(machine.terms)


def _position(machine: Machine, op: Any, dynamic: Sequence[Scalar]) -> list[Scalar]:
    if op.name.endswith("element"):
        return [Scalar(each.number.resize(64, signed=True), each.poison) for each in dynamic]
    return mixed(machine, op, "static_position", dynamic)


def _checked(
    machine: Machine, position: Sequence[Scalar], vector: Array
) -> tuple[list[Term], Term]:
    """The index, and when the result is poison since it is not within the vector."""
    index = [each.number for each in position]
    is_inside = is_within(index, vector.shape[: len(index)], machine.terms)
    return index, ~is_inside | machine.terms.any(each.poison for each in position)


@operation("vector.extract", "vector.extractelement")
def _extract(machine: Machine, op: Any, vector: Array, *dynamic: Scalar) -> Any:
    index, is_poison = _checked(machine, _position(machine, op, dynamic), vector)
    type = op.results[0].type

    def element(at: tuple[int, ...]) -> Scalar:
        found = picked(vector, index + machine.constants(at), _poison(machine, type))
        return Scalar(found.number, found.poison | is_poison)

    result, shape = array_of(vector.shape[len(index) :], element), shape_of(type)
    return result.item() if shape is None else result.reshape(shape)


@operation("vector.insert", "vector.insertelement")
def _insert(machine: Machine, op: Any, value: Any, vector: Array, *dynamic: Scalar) -> Array:
    index, is_poison = _checked(machine, _position(machine, op, dynamic), vector)
    result = vector.copy()
    for at, each in zip(np.ndindex(*vector.shape[len(index) :]), scalars_of(value), strict=True):
        put(result, index + machine.constants(at), each, machine.terms.true)
    return array_of(
        result.shape, lambda at: Scalar(result[at].number, result[at].poison | is_poison)
    )


@operation("vector.step")
def _step(machine: Machine, op: Any) -> Array:
    return array_of(sizes_of(op.results[0].type), lambda at: index_of(machine, at[0]))


@operation("vector.create_mask", "vector.constant_mask")
def _mask(machine: Machine, op: Any, *operands: Scalar) -> Array:
    sizes = operands or [index_of(machine, each) for each in get(op, "mask_dim_sizes")]
    poison = machine.terms.any(each.poison for each in sizes)

    def element(at: tuple[int, ...]) -> Scalar:
        pairs = zip(machine.constants(at or (0,)), sizes, strict=True)
        is_set = machine.terms.all(
            position.less(size.number, signed=True) for position, size in pairs
        )
        return Scalar(is_set.as_bit(), poison)

    return array_of(sizes_of(op.results[0].type), element)


@operation("vector.bitcast")
def _bitcast(machine: Machine, op: Any, vector: Array) -> Array:
    site, element = Site(machine, op, "arith.bitcast"), element_of(op.results[0].type)
    old = element_of(op.operands[0].type).width

    def result(at: tuple[int, ...]) -> Scalar:
        start = (at[-1] if at else 0) * element.width
        row = scalars_of(vector[at[:-1]])[start // old : (start + element.width - 1) // old + 1]
        bits = functools.reduce(Term.concat, [site.bits(each.number) for each in reversed(row)])
        poison = machine.terms.any(each.poison for each in row)
        return Scalar(element.from_bits(bits.extract(start % old, element.width)), poison)

    return array_of(sizes_of(op.results[0].type), result)


@operation("vector.print")
def _print(machine: Machine, op: Any, *values: Any) -> None:
    types = [str(each.type) for each in op.operands]
    tell_outside(machine, (get(op, "punctuation"), get(op, "stringLiteral"), *types), values)


def _kind(op: Any) -> str:
    return str(re.findall(r"\w+", get(op, "kind", "add"))[-1])


def _combiner(machine: Machine, op: Any, kind: str | None = None) -> Callable[..., Scalar]:
    kind = kind or _kind(op)
    if kind in ("add", "mul", "and", "or", "xor"):
        kind += "i" if element_of(op.results[0].type).format is None else "f"
    site = Site(machine, op, f"arith.{kind}")
    return lambda lhs, rhs: site(lhs, rhs)[0]


@operation("vector.reduction")
def _reduce(machine: Machine, op: Any, vector: Array, *initial: Scalar) -> Scalar:
    return functools.reduce(_combiner(machine, op), [*initial, *vector.flat])


@operation("vector.multi_reduction")
def _reduce_dimensions(machine: Machine, op: Any, vector: Array, initial: Any) -> Any:
    combine, reduced = _combiner(machine, op), get(op, "reduction_dims")
    machine.choices.approximates |= element_of(op.results[0].type).format is not None
    result = np.array(initial, object)
    for at, each in np.ndenumerate(vector):
        kept = tuple(position for axis, position in enumerate(at) if axis not in reduced)
        result[kept] = combine(result[kept], each)
    return result.item() if isinstance(initial, Scalar) else result


def _multiplier(machine: Machine, op: Any) -> Callable[..., Scalar]:
    if len({element_of(each.type) for each in (*op.operands, *op.results)}) > 1:
        raise Unsupported("has operands of different element types")
    return _combiner(machine, op, "mul")


@operation("vector.outerproduct")
def _outer_product(machine: Machine, op: Any, lhs: Array, rhs: Any, *initial: Array) -> Any:
    multiply, combine = _multiplier(machine, op), _combiner(machine, op)
    factors = np.array(rhs, object)
    is_fused = element_of(op.results[0].type).format is not None and _kind(op) == "add"
    fused = Site(machine, op, "vector.fma")

    def element(at: tuple[int, ...]) -> Scalar:
        pair = lhs[at[0]], factors[at[1:]]
        if not initial:
            return multiply(*pair)
        return (
            fused(*pair, initial[0][at])[0]
            if is_fused
            else combine(initial[0][at], multiply(*pair))
        )

    return array_of(lhs.shape + factors.shape, element)


@operation("vector.contract")
def _contract(machine: Machine, op: Any, lhs: Array, rhs: Array, initial: Any) -> Any:
    multiply, combine = _multiplier(machine, op), _combiner(machine, op)
    maps = [each.positions for each in get(op, "indexing_maps")]
    sizes = dict(zip(maps[0] + maps[1], lhs.shape + rhs.shape, strict=True))
    result = np.array(initial, object)
    for point in np.ndindex(*(sizes[loop] for loop in range(len(sizes)))):
        left, right, at = (tuple(point[loop] for loop in each) for each in maps)
        result[at] = combine(result[at], multiply(lhs[left], rhs[right]))
    return in_any_order(machine, op, result.item() if isinstance(initial, Scalar) else result)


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
