"""The `scf` dialect. Parallel loops run in the order of their indices."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from ..core.operation import Op, Run, operation, returning, yields
from ..core.overwriting import Scratch, scratches_for
from ..core.values import Value, defined
from ..errors import Undefined

yields("scf.yield", "scf.condition", "scf.reduce.return")


def steps(lower: Value, upper: Value, step: Value) -> range:
    """The values of an induction variable."""
    if step <= 0:
        raise Undefined(f"has the step {step}, which is not positive")
    return range(lower, upper, step)


def points(ranges: Sequence[range]) -> Iterator[tuple[int, ...]]:
    """As `itertools.product`, which would first make a list of each range."""
    if not ranges:
        yield ()
    elif all(ranges):
        for first in ranges[0]:
            for rest in points(ranges[1:]):
                yield first, *rest


@operation("scf.for")
def for_(op: Op) -> Run:
    body, element = op.regions[0].run, op.operand_types[0].element
    is_unsigned = "unsignedCmp" in op.ir.attributes
    mask, half = (1 << element.width) - 1, (1 << element.width) >> 1
    scratches = op.shared["scratches"] = scratches_for(op)

    def released(values: Sequence[Value]) -> list[Value]:
        return [scratches[n].released(v) if n in scratches else v for n, v in enumerate(values)]

    def run(lower: Value, upper: Value, step: Value, *initial: Value) -> Sequence[Value]:
        carried: Sequence[Value] = initial
        if is_unsigned:
            indices: Value = map(element.wrap, steps(lower & mask, upper & mask, step & mask))
        elif element.is_signed:
            indices = steps(lower, upper, step)
        else:
            indices = steps(*(((each + half) & mask) - half for each in (lower, upper, step)))
        for index in indices:
            carried = body((index, *carried))
        return released(carried) if scratches else carried

    return returning(op, run)


@operation("scf.if")
def if_(op: Op) -> Run:
    then, otherwise = (region.run for region in op.regions)
    return returning(op, lambda condition: then(()) if condition else otherwise(()))


@operation("scf.while")
def while_(op: Op) -> Run:
    before, after = (region.run for region in op.regions)

    def run(*initial: Value) -> Sequence[Value]:
        condition, *passed = before(initial)
        while condition:
            condition, *passed = before(after(passed))
        return passed

    return returning(op, run)


@operation("scf.execute_region")
def execute_region(op: Op) -> Run:
    return returning(op, lambda: op.regions[0].run(()))


@operation("scf.index_switch")
def index_switch(op: Op) -> Run:
    default, *others = op.regions
    cases = dict(zip(op.get("cases"), others, strict=True))
    return returning(op, lambda index: cases.get(defined(index, "branches on"), default).run(()))


@operation("scf.parallel")
def parallel(op: Op) -> Run:
    body = op.regions[0].run
    lower, upper, step, initial = op.segments

    def run(*operands: Value) -> Sequence[Value]:
        outer, totals = op.shared.get("totals"), list(operands[initial])
        op.shared["totals"] = totals
        for point in points(list(map(steps, operands[lower], operands[upper], operands[step]))):
            body(point)
        op.shared["totals"] = outer  # The body may have called this function again.
        return totals

    return returning(op, run)


@operation("scf.reduce")
def reduce(op: Op) -> Run:
    assert op.parent
    shared = op.parent.shared

    def run(*operands: Value) -> None:
        totals = shared["totals"]
        for n, (region, operand) in enumerate(zip(op.regions, operands, strict=True)):
            (totals[n],) = region.run((totals[n], operand))

    return run


@operation("scf.forall")
def forall(op: Op) -> Run:
    """Each iteration sees the shared outputs as they were at the start.

    `shared["outputs"]` has their latest values, each with its `Scratch`, by the numbers of the
    block's arguments. An operation in the terminator replaces an entry.
    """
    body = op.regions[0]
    names = "staticLowerBound", "staticUpperBound", "staticStep"
    bounds = list(itertools.starmap(op.mixed, zip(names, op.segments, strict=False)))
    numbers = body.arguments[len(body.arguments) - len(op.results) :]

    def run(*operands: Value) -> Sequence[Value]:
        initial = operands[op.segments[3]]
        outer = op.shared.get("outputs")
        outputs = {n: (Scratch(), value) for n, value in zip(numbers, initial, strict=True)}
        op.shared["outputs"] = outputs
        for point in points(list(map(steps, *(bound(operands) for bound in bounds)))):
            body.run((*point, *initial))
        op.shared["outputs"] = outer
        return [scratch.released(value) for scratch, value in outputs.values()]

    return returning(op, run)


@operation("scf.forall.in_parallel")
def in_parallel(op: Op) -> Run:
    return lambda: op.regions[0].run(())
