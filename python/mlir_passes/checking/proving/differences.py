"""All the ways in which a caller could tell two runs apart."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .formulas.floats import Float
from .formulas.terms import Term, Unsupported
from .running.machine import Machine
from .running.memory import Buffer, MemRef
from .running.values import Array, Scalar, floats_of, scalars_of


class Run(NamedTuple):
    """A machine that has run a function, and what a caller then sees."""

    machine: Machine
    outputs: dict[str, Any]
    """The results, and the contents of the buffers, by what a message calls them."""
    identities: dict[str, Any]
    """For each memref that is returned, what it is a view of."""


class Difference(NamedTuple):
    """One way for the output not to refine the input."""

    what: str
    when: Term
    floats: tuple[tuple[Float, Float], ...] = ()
    """Those that it is between, if any."""

    def is_gross(self) -> Term:
        """Whether it is more than rounding explains."""
        terms = self.when.terms
        return (
            terms.any(_are_far_apart(*pair) for pair in self.floats) if self.floats else terms.true
        )


def _are_far_apart(first: Float, second: Float) -> Term:
    distance, part = abs(first - second), first.like(1 / 16)
    return (first.is_nan ^ second.is_nan) | (
        part.less(distance) & (abs(first) * part).at_most(distance)
    )


def observed(machine: Machine, results: list[Any]) -> Run:
    """What is left when a function has returned."""
    outputs: dict[str, Any] = {}
    identities: dict[str, Any] = {}
    names: dict[Buffer, str] = {}
    for position, result in enumerate(results, 1):
        name = f"result {position}"
        outputs[name] = machine.load_all(result) if isinstance(result, MemRef) else result
        if isinstance(result, MemRef):
            views = {
                names.setdefault(buffer, buffer.name or f"{buffer.owner} of {name}"): when
                for buffer, when in result.buffers.items()
            }
            identities[name] = views, result.offset, result.strides
    outputs |= {buffer.name: buffer.cells for buffer in machine.given}
    outputs |= {each.name: each.cells for each in machine.globals.values() if not each.is_constant}
    return Run(machine, outputs, identities)


def differences(
    before: Run, after: Run, states: dict[str, Array], *, fast_math: bool
) -> Iterator[Difference]:
    """Each of them counts only where the input is defined. `states` has the globals at the call."""
    old, new = before.machine, after.machine
    yield Difference("the output has undefined behaviour", new.undefined)
    is_finished = ~old.terms.any(new.unfinished.values())
    returns = is_finished & ~old.aborted
    old_outputs, new_outputs = states | before.outputs, states | after.outputs
    if old_outputs.keys() != new_outputs.keys():
        raise Unsupported("has another number of results afterwards")
    for name, value in old_outputs.items():
        if getattr(value, "shape", None) != getattr(new_outputs[name], "shape", None):
            yield Difference(f"{name} has other sizes", returns)
            continue
        for pair in zip(scalars_of(value), scalars_of(new_outputs[name]), strict=True):
            if pair[0] is not pair[1]:
                yield from _between(name, *pair, returns, fast_math)
    for name, (views, offset, strides) in before.identities.items():
        new_views, new_offset, new_strides = after.identities[name]
        false = old.terms.false
        is_same = old.terms.all(
            views.get(each, false).equals(new_views.get(each, false)) for each in views | new_views
        )
        is_same &= offset.equals(new_offset) if strides == new_strides else false
        yield Difference(f"{name} is a view of other memory", returns & ~is_same)
    yield Difference("one of the two aborts", is_finished & (old.aborted ^ new.aborted))
    yield Difference(
        "what is printed or called differs", is_finished & ~old.world.equals(new.world)
    )


def _between(
    name: str, old: Scalar, new: Scalar, when: Term, fast_math: bool
) -> Iterator[Difference]:
    """Any NaN is as good as another."""
    terms, when = when.terms, when & ~old.poison
    pairs = tuple(zip(floats_of(old.number), floats_of(new.number), strict=False))
    if type(old.number) is not type(new.number) or (
        not pairs and old.number.width != new.number.width
    ):
        raise Unsupported("has results of other types afterwards")
    is_same = terms.true if pairs else old.number.equals(new.number)
    for first, second in pairs:
        is_excused = first.is_zero & second.is_zero if fast_math else terms.false
        is_same &= first.term.equals(second.term) | is_excused
    yield Difference(f"{name} differs", when & ~new.poison & ~is_same, pairs)
    yield Difference(f"{name} becomes poison", when & new.poison)
