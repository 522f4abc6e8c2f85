"""The `affine` dialect."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Sequence

import numpy as np

from ..core.elementwise import elementwise, where
from ..core.memory import MemRef, out_of_bounds
from ..core.operation import Op, Run, operation, returning, yields
from ..core.types import DYNAMIC
from ..core.values import Value, defined
from ..errors import Undefined, Unsupported
from ..numeric.reductions import reduction
from .scf import points, steps

yields("affine.yield")


@operation("affine.apply", "affine.min", "affine.max", elementwise=True)
def apply(op: Op) -> Run:
    evaluate, is_min = op.get("map").evaluate, op.name == "affine.min"

    def extreme(a: Value, b: Value) -> Value:
        return where((a < b) == is_min, a, b)

    return elementwise(op, lambda *all: functools.reduce(extreme, evaluate(*all)), "stored")


@operation("affine.for")
def for_(op: Op) -> Run:
    body, step = op.regions[0].run, op.get("step")
    lower, upper = op.get("lowerBoundMap").evaluate, op.get("upperBoundMap").evaluate
    for_lower, for_upper, initial = op.segments

    def run(*operands: Value) -> Sequence[Value]:
        carried: Sequence[Value] = operands[initial]
        bounds = max(lower(*operands[for_lower])), min(upper(*operands[for_upper]))
        for index in steps(*bounds, step):
            carried = body((index, *carried))
        return carried

    return returning(op, run)


@operation("affine.if")
def if_(op: Op) -> Run:
    holds = op.get("condition").evaluate
    then, otherwise = (region.run for region in op.regions)
    return returning(op, lambda *operands: then(()) if all(holds(*operands)) else otherwise(()))


def _groups(op: Op, name: str) -> list[slice]:
    ends = itertools.accumulate(op.get(name).tolist(), initial=0)
    return list(itertools.starmap(slice, itertools.pairwise(ends)))


@operation("affine.parallel")
def parallel(op: Op) -> Run:
    lower, upper = op.get("lowerBoundsMap"), op.get("upperBoundsMap")
    groups = _groups(op, "lowerBoundsGroups"), _groups(op, "upperBoundsGroups")
    loops = list(zip(*groups, op.get("steps"), strict=True))
    count = lower.dimensions + lower.symbols
    if any(type.kind != "scalar" for type in op.result_types):
        raise Unsupported("it reduces vectors")
    kinds = re.findall(r'"(\w+)"', op.header) if op.results else []
    reductions = [reduction(k, t.element) for k, t in zip(kinds, op.result_types, strict=False)]

    def run(*operands: Value) -> Sequence[Value]:
        lows, highs = lower.evaluate(*operands[:count]), upper.evaluate(*operands[count:])
        totals = [identity for _, identity in reductions]
        for point in points([steps(max(lows[a]), min(highs[b]), step) for a, b, step in loops]):
            triples = zip(reductions, totals, op.regions[0].run(point), strict=True)
            totals = [combine(total, new) for (combine, _), total, new in triples]
        return totals

    return returning(op, run)


@operation("affine.load")
def load(op: Op) -> Run:
    indices = op.get("map").evaluate
    return lambda memref, *operands: memref.load(indices(*operands))


@operation("affine.store")
def store(op: Op) -> Run:
    indices = op.get("map").evaluate
    return lambda value, memref, *operands: memref.store(value, indices(*operands))


def _window(memref: MemRef, start: Sequence[int], shape: tuple[int, ...]) -> MemRef:
    """The part of a memref that a vector of this shape covers."""
    leading = len(start) - len(shape)
    last = [index + size - 1 for index, size in zip(start, (1,) * leading + shape, strict=True)]
    if any(index >= size for index, size in zip(last, memref.shape, strict=True)):
        raise out_of_bounds(last, memref.shape)
    return MemRef(memref.buffer, memref.position(start), shape, memref.strides[leading:])


@operation("affine.vector_load")
def vector_load(op: Op) -> Run:
    indices, shape = op.get("map").evaluate, op.type.sizes
    return lambda memref, *operands: _window(memref, indices(*operands), shape).read()


@operation("affine.vector_store")
def vector_store(op: Op) -> Run:
    indices = op.get("map").evaluate
    return lambda value, memref, *all: _window(memref, indices(*all), value.shape).write(value)


@operation("affine.prefetch")
def prefetch(op: Op) -> Run:
    return lambda *operands: None


def _basis(op: Op, count: int, dynamic: Sequence[Value]) -> list[Value]:
    """The sizes of all but the outermost of `count` indices."""
    given = iter(dynamic)
    static = op.shared.get("basis") or op.shared.setdefault(
        "basis", op.get("static_basis", [DYNAMIC] * len(dynamic))
    )
    sizes = [next(given) if size == DYNAMIC else size for size in static]
    return sizes[len(sizes) - count + 1 :]


@operation("affine.delinearize_index", elementwise=True)
def delinearize_index(op: Op) -> Run:
    count = len(op.results)

    def index_at(position: int) -> Run:
        def formula(linear: Value, *dynamic: Value) -> Value:
            sizes = _basis(op, count, dynamic)
            for size in sizes[position:]:
                linear = linear // size
            return linear % sizes[position - 1] if position else linear

        return elementwise(op, formula, "stored", result=position)

    indices = [index_at(position) for position in range(count)]

    def run(linear: Value, *dynamic: Value) -> Sequence[Value]:
        if any(np.any(defined(size) <= 0) for size in dynamic):
            raise Undefined("has a basis that is not positive")
        return [index(linear, *dynamic) for index in indices]

    return returning(op, run)


@operation("affine.linearize_index", elementwise=True)
def linearize_index(op: Op) -> Run:
    count = op.segments[0].stop

    def formula(*operands: Value) -> Value:
        linear = operands[0]
        for index, size in zip(operands[1:count], _basis(op, count, operands[count:]), strict=True):
            linear = linear * size + index
        return linear

    return elementwise(op, formula, "stored")
