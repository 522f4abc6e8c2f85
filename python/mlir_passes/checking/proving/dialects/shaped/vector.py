"""`vector`, but for what only moves elements. Reductions go from the first element to the last."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...formulas.floats import Float
from ...formulas.terms import Term, Unsupported
from ...running.attributes import get, index_of, mixed
from ...running.elementwise import Site, elementwise, in_any_order
from ...running.machine import Machine, operation
from ...running.values import (
    Array,
    Scalar,
    array_of,
    element_of,
    is_within,
    picked,
    put,
    scalars_of,
    shape_of,
    sizes_of,
)
from ..control.func import tell_outside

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
    machine.choices.approximates |= element_of(op.results[0].type).format is not None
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
