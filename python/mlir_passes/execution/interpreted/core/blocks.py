"""Running translated blocks. A function's values lie in one list, which its closures share."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import (
    Mismatch,
    Undefined,
    UndefinedBehavior,
    UndefinedSizes,
    Uninterpretable,
    Unsupported,
)
from .operation import Call, Op, Run
from .runtime import Runtime
from .values import PoisonUsed, Value

Step = Callable[[], Any]
Slots = list[Value]

FAULTS = (Undefined, PoisonUsed, Unsupported)


@dataclass
class Block:
    """The steps of a block, with the operation of each."""

    arguments: slice
    steps: list[Step] = field(default_factory=list)
    owners: list[Op] = field(default_factory=list)
    yielded: list[int] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)
    """If it has any, the last step chooses one."""


def blamed(fault: Exception, culprit: object, runtime: Runtime) -> Exception:
    """The error for one of `FAULTS`, with the operation that raised it."""
    if isinstance(fault, PoisonUsed):
        return UndefinedBehavior(f"{culprit} {fault.verb} {runtime.explain(fault.origin)}")
    if isinstance(fault, Unsupported):
        name = getattr(culprit, "name", "")
        return Uninterpretable(f"cannot interpret {culprit}: {fault}", name)
    kind = UndefinedSizes if isinstance(fault, Mismatch) else UndefinedBehavior
    return kind(f"{culprit} {fault}")


def _getter(positions: Sequence[int]) -> Callable[[Slots], Sequence[Value]]:
    if len(positions) > 1:
        return operator.itemgetter(*positions)
    return operator.itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


def step_for(run: Run, operands: list[int], results: list[int], slots: Slots) -> Step:
    """Calls `run` with its operands, and stores its results."""
    get = _getter(operands)
    if not results:
        return lambda: run(*get(slots))
    first = results[0]
    a, b = (operands[0], operands[-1]) if operands else (0, 0)

    def unary() -> None:
        slots[first] = run(slots[a])

    def binary() -> None:
        slots[first] = run(slots[a], slots[b])

    def variadic() -> None:
        slots[first] = run(*get(slots))

    def several() -> None:
        for slot, value in zip(results, run(*get(slots)), strict=True):
            slots[slot] = value

    return several if len(results) > 1 else {1: unary, 2: binary}.get(len(operands), variadic)


def releasing(step: Step, dead: list[int], slots: Slots, runtime: Runtime) -> Step:
    """After a step, lets go of arrays that have had their last use, and looks at the clock."""

    def run() -> None:
        step()
        for slot in dead:
            slots[slot] = None
        runtime.refuel()

    return run


def run_block(block: Block, slots: Slots, runtime: Runtime) -> Call:
    """Runs a region of one block."""
    place, steps, get = block.arguments, block.steps, _getter(block.yielded)
    cost = len(steps) + 1

    def run(arguments: Sequence[Value]) -> Sequence[Value]:
        slots[place] = arguments
        runtime.fuel -= cost
        if runtime.fuel < 0:
            runtime.refuel()
        try:
            for step in steps:
                step()
        except FAULTS as fault:
            raise blamed(fault, block.owners[steps.index(step)], runtime) from None
        return get(slots)

    return run


def run_branches(entry: Block, slots: Slots, runtime: Runtime) -> Call:
    """Runs a region whose blocks branch to each other."""

    def run(arguments: Sequence[Value]) -> Sequence[Value]:
        block = entry
        while True:
            slots[block.arguments] = arguments
            runtime.fuel -= len(block.steps)
            if runtime.fuel < 0:
                runtime.refuel()
            try:
                for step in block.steps:
                    outcome = step()
            except FAULTS as fault:
                raise blamed(fault, block.owners[block.steps.index(step)], runtime) from None
            if not block.successors:
                return [slots[slot] for slot in block.yielded]
            chosen, arguments = outcome
            block = block.successors[chosen]

    return run
