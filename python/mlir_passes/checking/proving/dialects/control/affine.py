"""`affine`."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from ...formulas.terms import Term, Unsupported
from ...running.attributes import get, index_of, mixed, segments
from ...running.machine import Machine, operation
from ...running.memory import MemRef
from ...running.values import Scalar
from ..shaped.vector_memory import load_vector, store_vector
from .affine_maps import applied
from .scf import body_of, branch, loop, parallel_loop


def _extreme(values: Sequence[Scalar], *, greatest: bool) -> Scalar:
    choose = functools.partial(Term.maximum if greatest else Term.minimum, signed=True)
    poison = values[0].poison.terms.any(each.poison for each in values)
    return Scalar(functools.reduce(choose, (each.number for each in values)), poison)


def _index(machine: Machine, op: Any, operands: Sequence[Scalar]) -> list[Term]:
    return machine.index(applied(machine, get(op, "map"), operands))


@operation("affine.apply", "affine.min", "affine.max")
def _apply(machine: Machine, op: Any, *operands: Scalar) -> Scalar:
    return _extreme(applied(machine, get(op, "map"), operands), greatest=op.name == "affine.max")


@operation("affine.load")
def _load(machine: Machine, op: Any, memref: MemRef, *operands: Scalar) -> Scalar:
    return machine.load(memref, _index(machine, op, operands))


@operation("affine.store")
def _store(machine: Machine, op: Any, value: Scalar, memref: MemRef, *operands: Scalar) -> None:
    machine.store(memref, _index(machine, op, operands), value)


@operation("affine.vector_load")
def _load_vector(machine: Machine, op: Any, memref: MemRef, *operands: Scalar) -> Any:
    return load_vector(machine, memref, _index(machine, op, operands), op.results[0].type)


@operation("affine.vector_store")
def _store_vector(machine: Machine, op: Any, value: Any, memref: MemRef, *operands: Scalar) -> None:
    store_vector(machine, memref, _index(machine, op, operands), value)


@operation("affine.if")
def _if(machine: Machine, op: Any, *operands: Scalar) -> list[Any]:
    holds = machine.terms.all(map(machine.holds, applied(machine, get(op, "condition"), operands)))
    return branch(machine, [(holds, op.regions[0]), (~holds, op.regions[1])])


@operation("affine.for")
def _for(machine: Machine, op: Any, *operands: Any) -> list[Any]:
    lower, upper, initial = segments(op, operands)
    bounds = [
        _extreme(applied(machine, get(op, "lowerBoundMap"), lower), greatest=True),
        _extreme(applied(machine, get(op, "upperBoundMap"), upper), greatest=False),
        index_of(machine, get(op, "step")),
    ]
    return loop(machine, op, bounds, initial)


@operation("affine.parallel")
def _parallel(machine: Machine, op: Any, *operands: Scalar) -> list[Any]:
    if len(op.results):
        raise Unsupported("reduces in an order that is left open")
    rest, columns = list(operands), []
    for side in ("lower", "upper"):
        map = get(op, f"{side}BoundsMap")
        results = applied(machine, map, [rest.pop(0) for _ in range(map.dimensions + map.symbols)])
        groups = [[results.pop(0) for _ in range(size)] for size in get(op, f"{side}BoundsGroups")]
        columns.append([_extreme(group, greatest=side == "lower") for group in groups])
    columns.append([index_of(machine, step) for step in get(op, "steps")])

    def run(index: list[Scalar], carried: list[Any]) -> list[Any]:
        return machine.run_block(body_of(op), index)

    return parallel_loop(machine, op, list(zip(*columns, strict=True)), [], run)


def _basis(machine: Machine, op: Any, dynamic: Sequence[Scalar]) -> list[Term]:
    has_static = "static_basis" in op.attributes
    basis = machine.index(mixed(machine, op, "static_basis", dynamic) if has_static else dynamic)
    machine.undefined_if(machine.terms.any(size.less(1, signed=True) for size in basis))
    return basis


@operation("affine.delinearize_index")
def _delinearize(machine: Machine, op: Any, linear: Scalar, *dynamic: Scalar) -> list[Scalar]:
    basis, rest, results = _basis(machine, op, dynamic), linear.number, []
    for _ in range(len(op.results) - 1):
        size = basis.pop()
        results.append(rest.modulo(size))
        rest = rest.floor_quotient(size, signed=True)
    return [Scalar(each, linear.poison) for each in (rest, *reversed(results))]


@operation("affine.linearize_index")
def _linearize(machine: Machine, op: Any, *operands: Scalar) -> Scalar:
    index, dynamic = segments(op, operands)
    basis = _basis(machine, op, dynamic)
    poison = machine.terms.any(each.poison for each in index)
    if "disjoint" in op.attributes:
        pairs = zip(reversed(index), reversed(basis), strict=False)
        poison |= machine.terms.any(~at.number.less(size, signed=False) for at, size in pairs)
    wide = functools.partial(Term.resize, width=64 * len(index) + 1, signed=True)
    linear = exact = index[0].number
    for at, size in zip(index[1:], basis[len(basis) - len(index) + 1 :], strict=True):
        linear = linear * size + at.number
        exact = wide(exact) * wide(size) + wide(at.number)
    return Scalar(linear, poison | ~wide(exact).equals(wide(wide(exact).extract(0, 64))))
