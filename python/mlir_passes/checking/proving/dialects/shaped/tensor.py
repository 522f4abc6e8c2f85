"""`tensor`, but for what only moves elements."""

from __future__ import annotations

from typing import Any

from ...formulas.terms import Unsupported
from ...running.attributes import index_of, mixed, segments
from ...running.machine import Machine, operation
from ...running.values import (
    Array,
    Scalar,
    array_of,
    element_of,
    filled,
    is_within,
    known,
    picked,
    put,
    sizes_of,
)
from ..control.scf import body_of


@operation("tensor.empty")
def _empty(machine: Machine, op: Any, *sizes: Scalar) -> Any:
    type = op.results[0].type
    return filled(sizes_of(type, sizes), element_of(type).poison(machine.terms))


@operation("bufferization.alloc_tensor")
def _allocate(machine: Machine, op: Any, *operands: Any) -> Any:
    sizes, copied, _ = segments(op, operands)
    return copied[0] if copied else _empty(machine, op, *sizes)


@operation("tensor.dim", "memref.dim")
def _dimension(machine: Machine, op: Any, source: Any, axis: Scalar) -> Scalar:
    index, rank = machine.index([axis]), len(source.shape)
    machine.undefined_if(~is_within(index, [rank], machine.terms))
    sizes = array_of([rank], lambda at: index_of(machine, source.shape[at[0]]))
    return picked(sizes, index, index_of(machine, 0))


@operation("tensor.rank", "memref.rank")
def _rank(machine: Machine, op: Any, source: Any) -> Scalar:
    return index_of(machine, len(source.shape))


@operation("tensor.extract")
def _extract(machine: Machine, op: Any, tensor: Array, *position: Scalar) -> Scalar:
    index = machine.index(position)
    machine.undefined_if(~is_within(index, tensor.shape, machine.terms))
    machine.effort.step(tensor.size if any(at.known is None for at in index) else 0)
    return picked(tensor, index, element_of(op.results[0].type).poison(machine.terms))


@operation("tensor.insert")
def _insert(machine: Machine, op: Any, value: Scalar, tensor: Array, *position: Scalar) -> Array:
    index, result = machine.index(position), tensor.copy()
    machine.undefined_if(~is_within(index, tensor.shape, machine.terms))
    machine.effort.step(tensor.size if any(at.known is None for at in index) else 0)
    put(result, index, value, machine.terms.true)
    return result


def _yielded(machine: Machine, op: Any, at: tuple[int, ...]) -> Any:
    return machine.run_block(body_of(op), [index_of(machine, each) for each in at])[0]


@operation("tensor.generate")
def _generate(machine: Machine, op: Any, *sizes: Scalar) -> Array:
    return array_of(sizes_of(op.results[0].type, sizes), lambda at: _yielded(machine, op, at))


@operation("tensor.pad")
def _pad(machine: Machine, op: Any, *operands: Any) -> Array:
    [source], low, high = segments(op, operands)
    before = [known(each) for each in mixed(machine, op, "static_low", low)]
    after = [known(each) for each in mixed(machine, op, "static_high", high)]
    if min(before + after, default=0) < 0:
        raise Unsupported("pads by a negative amount")

    def element(at: tuple[int, ...]) -> Any:
        inner = tuple(position - start for position, start in zip(at, before, strict=True))
        is_inner = all(0 <= each < size for each, size in zip(inner, source.shape, strict=True))
        return source[inner] if is_inner else _yielded(machine, op, at)

    return array_of([sum(each) for each in zip(before, source.shape, after, strict=True)], element)
