"""The `affine` dialect."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Sequence

import numpy as np

from ....ir.structure import segment_slices
from ..core.elementwise import PoisonIf, elementwise, where
from ..core.memory import MemRef, out_of_bounds
from ..core.operation import Op, Run, operation, returning, yields
from ..core.types import DYNAMIC
from ..core.values import Value, defined
from ..errors import Undefined, Unsupported
from ..numeric.reductions import reduction
from ..shaped.memref.access import transfer
from .scf import points, steps

yields("affine.yield")


@operation("affine.apply", "affine.min", "affine.max", elementwise=True)
def apply(op: Op) -> Run:
    evaluate, is_min = op.get("map").evaluate, op.name == "affine.min"

    def extreme(a: Value, b: Value) -> Value:
        return where((a < b) == is_min, a, b)

    overflow = PoisonIf("overflowed", op.get("map").overflows)
    return elementwise(
        op, lambda *all: functools.reduce(extreme, evaluate(*all)), poison=[overflow]
    )


def _deciding(op: Op, name: str) -> Callable[..., tuple[Value, ...]]:
    """Evaluates a map or a set that decides what runs, and so must not overflow."""
    affine = op.get(name)

    def evaluate(*operands: Value) -> tuple[Value, ...]:
        if operands and affine.overflows(*operands):
            raise Undefined(f"overflows an index in its {name}")
        return affine.evaluate(*operands)  # type: ignore[no-any-return]

    return evaluate


@operation("affine.for")
def for_(op: Op) -> Run:
    body, step = op.regions[0].run, op.get("step")
    lower, upper = _deciding(op, "lowerBoundMap"), _deciding(op, "upperBoundMap")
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
    holds = _deciding(op, "condition")
    then, otherwise = (region.run for region in op.regions)
    return returning(op, lambda *operands: then(()) if all(holds(*operands)) else otherwise(()))


@operation("affine.parallel")
def parallel(op: Op) -> Run:
    lower, upper = _deciding(op, "lowerBoundsMap"), _deciding(op, "upperBoundsMap")
    groups = [segment_slices(op.get(f"{end}BoundsGroups").tolist()) for end in ("lower", "upper")]
    loops = list(zip(*groups, op.get("steps"), strict=True))
    count = op.get("lowerBoundsMap").dimensions + op.get("lowerBoundsMap").symbols
    if any(type.kind != "scalar" for type in op.result_types):
        raise Unsupported("it reduces vectors")
    kinds = re.findall(r'"(\w+)"', op.header) if op.results else []
    reductions = [reduction(k, t.element) for k, t in zip(kinds, op.result_types, strict=False)]

    def run(*operands: Value) -> Sequence[Value]:
        lows, highs = lower(*operands[:count]), upper(*operands[count:])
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


@operation("affine.dma_start")
def dma_start(op: Op) -> Run:
    maps = [op.get(name) for name in ("src_map", "dst_map", "tag_map")]
    starts = [0, *itertools.accumulate(1 + each.dimensions + each.symbols for each in maps)]
    run = transfer(op, *starts[:2])

    def side(n: int, operands: Sequence[Value]) -> tuple[Value, Value]:
        return operands[starts[n]], maps[n].evaluate(*operands[starts[n] + 1 : starts[n + 1]])

    return lambda *all: run(side(0, all), side(1, all), *all[starts[3] :])


@operation("affine.prefetch", "affine.dma_wait")
def hint(op: Op) -> Run:
    return lambda *operands: None


def _basis(op: Op, count: int) -> Callable[[Sequence[Value]], list[Value]]:
    """From the dynamic sizes to those of all but the outermost of `count` indices."""
    static = op.get("static_basis", [DYNAMIC] * (len(op.operands) - 1))

    def sizes(dynamic: Sequence[Value]) -> list[Value]:
        given = iter(dynamic)
        return [next(given) if n == DYNAMIC else n for n in static][len(static) - count + 1 :]

    return sizes


@operation("affine.delinearize_index", elementwise=True)
def delinearize_index(op: Op) -> Run:
    count = len(op.results)
    basis = _basis(op, count)

    def index_at(position: int) -> Run:
        def formula(linear: Value, *dynamic: Value) -> Value:
            sizes = basis(dynamic)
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
    basis = _basis(op, count)

    def formula(*operands: Value) -> Value:
        linear = operands[0]
        for index, size in zip(operands[1:count], basis(operands[count:]), strict=True):
            linear = linear * size + index
        return linear

    overflow = PoisonIf("overflowed", lambda *all: abs(2 * formula(*all) + 1) > 1 << 64)
    return elementwise(op, formula, poison=[overflow])
