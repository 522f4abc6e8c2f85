"""`cf`: regions of several blocks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from .....engine.guard.wording import located
from .....ir.attributes import attribute
from .....ir.structure import listed, terminator
from ...formulas.terms import Term, Terms, Unsupported
from ...running.attributes import constant_of
from ...running.machine import Machine, Refusal, operation
from ...running.values import Scalar, element_of, filled, merged, merged_all, scalars_of, shape_of

_EXITS = ("func.return", "scf.yield")


class _Path(NamedTuple):
    """The runs that are about to enter a block."""

    conditions: tuple[Term, ...]
    """Those of the branches that they took."""
    values: dict[Any, Any]
    arguments: list[Any]
    rounds: dict[int, tuple[int, Term]]
    """For the head of each loop, the rounds that depended on the arguments, and the last guard."""


@operation("cf.assert")
def _assert(machine: Machine, op: Any, condition: Scalar) -> None:
    machine.abort_if(~machine.holds(condition))


def run_region(machine: Machine, op: Any, arguments: Sequence[Any]) -> list[Any]:
    """Runs the region of `op`, and gives what it returns."""
    blocks = _in_order(op.regions[0].blocks[0])
    outer = machine.guard
    pending = {0: _Path((), machine.values, list(arguments), {})}
    results: list[Any] | None = None
    while pending:
        number = min(pending)
        path, last = pending.pop(number), terminator(blocks[number])
        taken = machine.terms.all(path.conditions)
        machine.guard, machine.values = outer & taken, path.values
        operands = machine.run_block(blocks[number], path.arguments)
        machine.effort.step(len(machine.values) // 16 + 1)
        if last.name in _EXITS:
            results = operands if results is None else merged_all(taken, operands, results)
            continue
        for successor, (when, given) in zip(
            listed(last.successors), _edges(machine, last, operands), strict=True
        ):
            target, guard, rounds = blocks.index(successor), taken & when, dict(path.rounds)
            count, earlier = rounds.get(target, (0, guard)) if target <= number else (0, guard)
            rounds[target] = count + (guard is not earlier), guard
            if machine.stops_unrolling(last, rounds[target][0], when):
                continue
            if not (outer & guard).is_false:
                further = () if when is machine.terms.true else (when,)
                new = _Path(path.conditions + further, dict(machine.values), given, rounds)
                pending[target] = (
                    _joined(machine.terms, new, pending[target]) if target in pending else new
                )
    machine.guard = outer
    return no_results(machine, op) if results is None else results


def no_results(machine: Machine, op: Any) -> list[Any]:
    """Stands for what a function or an operation gives where it never returns."""
    signature = attribute(op, "function_type")
    types = [each.type for each in op.results] if signature is None else signature.value.results
    return [filled(shape_of(type), element_of(type).poison(machine.terms)) for type in types]


def _in_order(entry: Any) -> list[Any]:
    """The blocks in reverse postorder, where a loop's body tends to come before its exit."""
    done, seen = [], {entry}
    stack = [(entry, listed(terminator(entry).successors))]
    while stack:
        successors = stack[-1][1]
        if not successors:
            done.append(stack.pop()[0])
        elif (successor := successors.pop()) not in seen:
            seen.add(successor)
            stack.append((successor, listed(terminator(successor).successors)))
    return done[::-1]


def _edges(machine: Machine, op: Any, operands: list[Any]) -> Iterator[tuple[Term, list[Any]]]:
    """For each successor, when it is taken and what it is given."""
    if op.name == "ub.unreachable":
        machine.undefined_if(machine.terms.true)
        return
    if op.name == "cf.br":
        conditions = [machine.terms.true]
    elif op.name == "cf.cond_br":
        holds = machine.holds(operands.pop(0))
        conditions = [holds, ~holds]
    elif op.name == "cf.switch":
        flag, cases, conditions = machine.defined(operands.pop(0)), attribute(op, "case_values"), []
        for case in [] if cases is None else scalars_of(constant_of(machine, cases, cases.type)):
            conditions.append(flag.equals(case.number) & ~machine.terms.any(conditions))
        conditions.insert(0, ~machine.terms.any(conditions))
    else:
        raise Refusal(f"{located(op)} has no meaning that the solver knows")
    for condition, successor in zip(conditions, listed(op.successors), strict=True):
        yield condition, [operands.pop(0) for _ in range(len(successor.arguments))]


def _joined(terms: Terms, new: _Path, old: _Path) -> _Path:
    common = tuple(each for each in new.conditions if each in old.conditions)
    is_new, is_old = (
        terms.all(each for each in path.conditions if each not in common) for path in (new, old)
    )
    values = {}
    for key, value in new.values.items():
        if key in old.values:
            with suppress(Unsupported):  # It matters only if the value is used again.
                values[key] = merged(is_new, value, old.values[key])
    either = is_new | is_old
    conditions = common if either is terms.true else (*common, either)
    rounds = old.rounds | {
        head: max(entry, old.rounds.get(head, entry), key=lambda each: each[0])
        for head, entry in new.rounds.items()
    }
    return _Path(conditions, values, merged_all(is_new, new.arguments, old.arguments), rounds)
