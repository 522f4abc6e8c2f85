"""Calls: of functions, of external functions, and of `hw.module`s."""

from __future__ import annotations

import graphlib
from collections.abc import Sequence
from typing import Any

from .....engine.guard.wording import located
from .....ir.structure import has_body, listed, operations_of
from .....ir.symbols import name_of
from .....ir.types import is_memref
from ...formulas.terms import Term, Unsupported
from ...running.attributes import get
from ...running.machine import Machine, Refusal, operation
from ...running.memory import Buffer, MemRef
from ...running.values import Scalar, array_of, element_of, floats_of, merged, scalars_of, shape_of
from .cf import no_results, run_region


def call(machine: Machine, function: Any, arguments: Sequence[Any]) -> list[Any]:
    """Runs a function that has a body."""
    if function.name not in ("func.func", "hw.module"):
        raise Refusal(f"{located(function)} has no meaning that the solver knows")
    outer, machine.values = machine.values, {}
    machine.calls.append(name_of(function))
    with machine.stack_frame():
        run = run_region if function.name == "func.func" else _run_graph
        results = run(machine, function, arguments)
    machine.calls.pop()
    machine.values = outer
    return results


def _run_graph(machine: Machine, module: Any, arguments: Sequence[Any]) -> list[Any]:
    """The operations of an `hw.module` may stand in any order."""
    block = module.regions[0].blocks[0]
    machine.values.update(zip(listed(block.arguments), arguments, strict=True))
    *ops, output = operations_of(block)
    makers = {result: number for number, op in enumerate(ops) for result in op.results}
    needs = {n: [makers[v] for v in op.operands if v in makers] for n, op in enumerate(ops)}
    try:
        order = list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        raise Refusal(f"{located(ops[error.args[1][0]])} depends on its own result") from None
    for number in order:
        machine.run_operation(ops[number])
    return machine.read(listed(output.operands))


@operation("func.call", "hw.instance")
def _call(machine: Machine, op: Any, *arguments: Any) -> list[Any]:
    name = get(op, "callee") or get(op, "moduleName")
    function = machine.symbols.get(name)
    if function is None or get(op, "parameters"):
        raise Unsupported("has parameters, or calls what is not in this module")
    if not has_body(function):
        if op.name == "hw.instance":
            raise Unsupported("is of a module that has no body")
        return _call_external(machine, op, name, arguments)
    if machine.stops_unrolling(op, machine.calls.count(name), machine.terms.true):
        return no_results(machine, op)
    return call(machine, function, arguments)


def tell_outside(machine: Machine, event: object, values: Sequence[Any]) -> None:
    """Notes something that the outside sees, which has to happen in the same order afterwards."""
    if any(isinstance(each, MemRef) for each in values):
        raise Unsupported("gives a memref to an external function")
    if machine.accesses is not None:
        reason = "a loop whose iterations have no order prints, or calls an external function"
        machine.give_up_if(machine.terms.true, reason)
    scalars = (scalar for value in values for scalar in scalars_of(value))
    told = [term for scalar in scalars for term in _terms_of(machine.defined(scalar))]
    shapes = tuple(getattr(each, "shape", None) for each in values)
    world = machine.terms.function((event, shapes), 64, machine.world, *told)
    machine.world = machine.is_reached.select(world, machine.world)


def _terms_of(number: Any) -> list[Term]:
    return [part.term for part in floats_of(number)] or [number]


def _expose(machine: Machine, buffer: Buffer) -> None:
    """Lets the outside read an argument's buffer, which it may know by other ways."""
    for cell in buffer.cells:
        machine.effort.step()
        told = cell.poison.select(machine.terms.constant(1), machine.terms.constant(0))
        seen = machine.terms.function("reads", 64, machine.world, told, *_terms_of(cell.number))
        machine.world = machine.is_reached.select(seen, machine.world)


def _overwrite(machine: Machine, buffer: Buffer) -> None:
    """Lets the outside write to it. Buffers that overlap get the same."""
    terms, element, is_reached = machine.terms, buffer.element, machine.is_reached
    start = terms.constant(0) if buffer.address is None else buffer.address
    name = "writes", buffer.name if buffer.address is None else element
    for at, old in enumerate(buffer.cells):
        bits = terms.function(name, element.width, machine.world, start + at)
        buffer.cells[at] = merged(is_reached, Scalar(element.from_bits(bits), terms.false), old)


def _call_external(machine: Machine, op: Any, name: str, arguments: Sequence[Any]) -> list[Any]:
    """It may give anything, by all that the outside was told, and need not return."""
    terms = machine.terms
    tell_outside(machine, f"@{name}", arguments)
    for buffer in machine.given:
        _expose(machine, buffer)
    for buffer in machine.given:
        _overwrite(machine, buffer)
    machine.calls_outside = True
    terms.unknown_functions[f"@{name}"] = None
    machine.abort_if(terms.function("ends the program", 1, machine.world).equals(1))

    def result(number: int, type: Any) -> Any:
        if is_memref(type):
            raise Unsupported("gets a memref from an external function")
        element, shape = element_of(type), shape_of(type)

        def scalar(at: tuple[int, ...]) -> Scalar:
            bits = terms.function(("result", number, at), element.width, machine.world)
            return Scalar(element.from_bits(bits), terms.false)

        return scalar(()) if shape is None else array_of(shape, scalar)

    return [result(number, each.type) for number, each in enumerate(op.results)]
