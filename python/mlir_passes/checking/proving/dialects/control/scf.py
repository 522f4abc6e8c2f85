"""`scf`. Loops are unrolled."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .....ir.attributes import flags_of
from .....ir.structure import has_body, listed, operations_of, terminator
from ...formulas.terms import Term, Unsupported
from ...running.attributes import get, index_of, mixed, segments
from ...running.elementwise import in_any_order
from ...running.machine import Machine, operation
from ...running.values import Scalar, merged_all
from ..shaped.moving import moved
from .cf import run_region

_ASSOCIATIVE = re.compile(r"arith\.((add|mul|and|x?or)[if]|(min|max)\w+)")


def body_of(op: Any, region: int = 0) -> Any:
    """The only block of a region."""
    return op.regions[region].blocks[0]


def branch(machine: Machine, cases: Sequence[tuple[Term, Any]]) -> list[Any]:
    """Runs regions, of whose conditions exactly one holds, and gives what that one yields."""
    results: list[Any] | None = None
    possible = [case for case in cases if not (machine.guard & case[0]).is_false]
    for condition, region in reversed(possible or cases[:1]):
        with machine.under(condition):
            yielded = machine.run_block(region.blocks[0]) if len(region.blocks) else []
        results = yielded if results is None else merged_all(condition, yielded, results)
    return results or []


def rounds(
    machine: Machine, op: Any, bounds: Sequence[Scalar], *, signed: bool = True
) -> Iterator[tuple[Scalar, Term]]:
    """For each round from a lower to an upper bound by a step, its index and when it is run."""
    lower, upper, step = machine.index(bounds)
    is_stuck = ~step.like(0).less(step, signed=signed)
    machine.undefined_if(is_stuck)
    exact, end, stride = (
        each.resize(lower.width + 2, signed=signed) for each in (lower, upper, step)
    )
    index, is_run, count = lower, ~is_stuck, 0
    while not (machine.guard & (goes_on := is_run & exact.less(end, signed=True))).is_false:
        machine.effort.step()
        count += goes_on is not is_run
        if machine.stops_unrolling(op, count, goes_on):
            return
        is_run = goes_on
        with machine.under(is_run):
            yield index_of(machine, index), is_run
        index, exact = index + step, exact + stride
        overflows = ~index.resize(exact.width, signed=signed).equals(exact)
        machine.index_overflow |= machine.guard & is_run & overflows


def loop(machine: Machine, op: Any, bounds: Sequence[Scalar], initial: Sequence[Any]) -> list[Any]:
    """Runs a body that takes an index and the values that it carries."""
    carried = results = list(initial)
    for index, is_run in rounds(machine, op, bounds, signed="unsignedCmp" not in op.attributes):
        carried = machine.run_block(body_of(op), [index, *carried])
        results = merged_all(is_run, carried, results)
    return results


def parallel_loop(
    machine: Machine,
    op: Any,
    bounds: Sequence[Sequence[Scalar]],
    initial: Sequence[Any],
    run: Callable[[list[Scalar], list[Any]], list[Any]],
) -> list[Any]:
    """Calls `run` with the indices of each point, and with what it gave for the point before."""
    carried = list(initial)

    def visit(index: list[Scalar], is_run: Term) -> None:
        if len(index) == len(bounds):
            begin(object())
            carried[:] = merged_all(is_run, run(index, carried), carried)
            return
        for position, now in rounds(machine, op, bounds[len(index)]):
            visit([*index, position], is_run & now)

    with machine.parallel(op) as begin:
        visit([], machine.terms.true)
    return carried


@operation("scf.if")
def _if(machine: Machine, op: Any, condition: Scalar) -> list[Any]:
    holds = machine.holds(condition)
    return branch(machine, [(holds, op.regions[0]), (~holds, op.regions[1])])


@operation("scf.index_switch")
def _switch(machine: Machine, op: Any, value: Scalar) -> list[Any]:
    conditions = [machine.defined(value).equals(case) for case in get(op, "cases")]
    conditions.insert(0, ~machine.terms.any(conditions))
    return branch(machine, list(zip(conditions, listed(op.regions), strict=True)))


@operation("scf.for")
def _for(machine: Machine, op: Any, *operands: Any) -> list[Any]:
    return loop(machine, op, operands[:3], operands[3:])


@operation("scf.while")
def _while(machine: Machine, op: Any, *initial: Any) -> list[Any]:
    condition, *results = machine.run_block(body_of(op), initial)
    is_run, goes_on, passed, count = machine.terms.true, machine.holds(condition), results, 0
    while not (machine.guard & goes_on).is_false:
        machine.effort.step()
        count += goes_on is not is_run
        if machine.stops_unrolling(op, count, goes_on):
            break
        is_run = goes_on
        with machine.under(is_run):
            carried = machine.run_block(body_of(op, 1), passed)
            condition, *passed = machine.run_block(body_of(op), carried)
            goes_on &= machine.holds(condition)
        results = merged_all(is_run, passed, results)
    return results


@operation("scf.execute_region")
def _execute_region(machine: Machine, op: Any) -> list[Any]:
    return run_region(machine, op, [])


@operation("scf.parallel")
def _parallel(machine: Machine, op: Any, *operands: Any) -> list[Any]:
    *bounds, initial = segments(op, operands)
    reduce = terminator(body_of(op))

    def run(index: list[Scalar], carried: list[Any]) -> list[Any]:
        pairs = zip(carried, machine.run_block(body_of(op), index), strict=True)
        return [machine.run_block(body_of(reduce, n), pair)[0] for n, pair in enumerate(pairs)]

    for number in range(len(initial)):
        combiner, *rest = operations_of(body_of(reduce, number))
        is_plain = len(rest) == 1 and list(rest[0].operands) == list(combiner.results)
        is_plain &= set(combiner.operands) == set(body_of(reduce, number).arguments)
        is_plain &= flags_of(combiner).isdisjoint({"nsw", "nuw"})
        if not (is_plain and _ASSOCIATIVE.fullmatch(combiner.name)):
            raise Unsupported("reduces in an order that is left open, and that may matter")
    results = parallel_loop(machine, op, list(zip(*bounds, strict=True)), initial, run)
    return [in_any_order(machine, op, each) for each in results]


@operation("scf.forall")
def _for_all(machine: Machine, op: Any, *operands: Any) -> list[Any]:
    *dynamic, shared = segments(op, operands)
    names = "staticLowerBound", "staticUpperBound", "staticStep"
    bounds = [mixed(machine, op, *pair) for pair in zip(names, dynamic, strict=True)]
    body = body_of(op)
    outputs, inserts = listed(body.arguments)[len(bounds[0]) :], terminator(body)
    written: set[tuple[int, tuple[int, ...]]] = set()

    def run(index: list[Scalar], carried: list[Any]) -> list[Any]:
        machine.run_block(body, [*index, *shared])
        results = list(carried)
        for insert in operations_of(body_of(inserts)) if has_body(inserts) else []:
            if insert.name != "tensor.parallel_insert_slice":
                raise Unsupported(f"ends with '{insert.name}', which the solver does not know")
            source, _, *rest = machine.read(listed(insert.operands))
            number = outputs.index(insert.operands[1])
            old = results[number]
            [results[number]] = moved(machine, insert, [source, old, *rest], "tensor.insert_slice")
            changed = {
                (number, at) for at, new in np.ndenumerate(results[number]) if new is not old[at]
            }
            if changed & written:
                raise Unsupported("inserts into one element twice")
            written.update(changed)
        return results

    return parallel_loop(machine, op, list(zip(*bounds, strict=True)), shared, run)
