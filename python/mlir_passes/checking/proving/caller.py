"""The world outside a function: its arguments and the state of globals, the same for both runs."""

from __future__ import annotations

import functools
import itertools
import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...execution.interpreted.core.types import type_of
from ...ir.types import is_memref
from .formulas.floats import Float
from .formulas.solver import Effort, Model
from .formulas.terms import Term, Terms, Unsupported
from .running.memory import Buffer, MemRef, has_identity_layout
from .running.values import (
    Array,
    Element,
    Scalar,
    array_of,
    checked_size,
    element_of,
    floats_of,
    shape_of,
)


class _Argument(NamedTuple):
    type: Any
    element: Element
    shape: tuple[int, ...] | None
    bits: list[Term]
    address: Term | None


class Caller:
    """Makes up arguments of some types.

    Dynamic dimensions have the given `size`. With `overlap`, memrefs of one element type lie
    anywhere in one stretch of memory.
    """

    def __init__(
        self, terms: Terms, effort: Effort, types: Sequence[Any], size: int, *, overlap: bool
    ) -> None:
        self._terms, self._effort = terms, effort
        self._arguments: list[_Argument] = []
        self.states: dict[str, tuple[Array, Array]] = {}
        """The initial value of each global that can change, and what it holds at the call."""
        for type in types:
            element, shape = element_of(type), shape_of(type, itertools.repeat(size))
            count = checked_size(shape or ())
            effort.step(count // 4)
            address = (
                terms.variable(16).resize(64, signed=False) if overlap and is_memref(type) else None
            )
            bits = [terms.variable(element.width) for _ in range(count)]
            self._arguments.append(_Argument(type, element, shape, bits, address))
        self._contents = [self._initial(position) for position in range(len(types))]

    def _neighbours(self, position: int) -> list[int]:
        """The other memrefs that may overlap one."""
        this = self._arguments[position]
        return [
            number
            for number, other in enumerate(self._arguments)
            if number != position
            and other.element == this.element
            and not (other.address is None or this.address is None)
        ]

    def _initial(self, position: int) -> Array:
        """What an earlier argument overlaps has that one's contents."""
        this = self._arguments[position]
        bits = list(this.bits)
        for other in (
            self._arguments[n] for n in reversed(self._neighbours(position)) if n < position
        ):
            distance = _distance(this, other)
            self._effort.step(len(bits) * len(other.bits))
            for (here, _), (there, theirs) in itertools.product(
                enumerate(bits), enumerate(other.bits)
            ):
                bits[here] = distance.equals(there - here).select(theirs, bits[here])
        return array_of(
            [len(bits)], lambda at: Scalar(this.element.from_bits(bits[at[0]]), self._terms.false)
        )

    def values(self) -> list[Any]:
        """The arguments for one run."""
        values: list[Any] = []
        buffers = {}
        for position, (each, cells) in enumerate(zip(self._arguments, self._contents, strict=True)):
            if each.shape is None:
                values.append(cells[0])
            elif not is_memref(each.type):
                values.append(cells.reshape(each.shape))
            else:
                buffer = Buffer(
                    f"argument {position + 1}",
                    "argument",
                    each.element,
                    cells.copy(),
                    self._terms.false,
                )
                buffer.address, buffer.has_known_layout = (
                    each.address,
                    has_identity_layout(each.type),
                )
                buffers[position] = buffer
                values.append(MemRef.whole(buffer, each.shape))
        for position, buffer in buffers.items():
            buffer.overlapping = [buffers[other] for other in self._neighbours(position)]
        return values

    def initial_state(self, buffer: Buffer) -> Array:
        """Anything, since earlier calls may have changed it."""
        terms, element = self._terms, buffer.element
        if buffer.name not in self.states:
            state = array_of(
                buffer.cells.shape,
                lambda _: Scalar(
                    element.from_bits(terms.variable(element.width)), terms.variable(1).equals(1)
                ),
            )
            self.states[buffer.name] = buffer.cells, state
        initial, state = self.states[buffer.name]
        if [*map(_identity, initial)] != [*map(_identity, buffer.cells)]:
            raise Unsupported(f"names {buffer.name}, whose initial value the pipeline has changed")
        return state.copy()

    def _pairs(self) -> Iterator[tuple[int, int]]:
        for position in range(len(self._arguments)):
            yield from (
                (other, position) for other in self._neighbours(position) if other < position
            )

    def overlaps(self) -> dict[tuple[int, int], Term]:
        """For each pair of memrefs that may overlap, by their positions, when they do."""
        found = {}
        for pair in self._pairs():
            first, second = (self._arguments[each] for each in pair)
            distance = _distance(second, first)
            is_after = distance.like(-len(second.bits)).less(distance, signed=True)
            found[pair] = is_after & distance.less(len(first.bits), signed=True)
        return found

    def _is_same(self, pair: tuple[int, int]) -> Term:
        first, second = (self._arguments[each] for each in pair)
        return (
            _distance(first, second).equals(0) if first.type == second.type else self._terms.false
        )

    def can_be_replayed(self) -> Term:
        """Whether globals are as they start, and any two memrefs are apart or are one array."""
        conditions = [~overlap | self._is_same(pair) for pair, overlap in self.overlaps().items()]
        for initial, state in self.states.values():
            for first, now in zip(initial, state, strict=True):
                conditions += [
                    a.equals(b) for a, b in zip(_identity(first), _identity(now), strict=True)
                ]
        return self._terms.all(conditions)

    def floats(self) -> list[Float]:
        """All that the arguments hold."""
        return [
            part for cells in self._contents for each in cells for part in floats_of(each.number)
        ]

    def integers(self) -> list[Term]:
        """All that the arguments hold."""
        return [
            bits for each in self._arguments if each.element.format is None for bits in each.bits
        ]

    def guesses(self) -> list[dict[Term, Term]]:
        """Values that are worth a try before a large question is solved."""
        generator = random.Random(0)

        def guess(element: Element, *, is_small: bool) -> Term:
            if element.format is None:
                value = (
                    generator.randint(1, 7) if is_small else generator.getrandbits(element.width)
                )
                return self._terms.constant(value, element.width)
            numbers = [
                generator.randint(1, 7) * (1 if is_small else generator.choice([-0.5, 0.5]))
                for _ in range(1 + element.is_complex)
            ]
            parts = [Float.number(self._terms, each, element.format).bits() for each in numbers]
            return functools.reduce(Term.concat, parts)

        return [
            {
                bits: guess(each.element, is_small=is_small)
                for each in self._arguments
                for bits in each.bits
            }
            for is_small in (True, False)
        ]

    def arguments_in(self, model: Model) -> tuple[Any, ...]:
        """NumPy's scalars and arrays, of the dtypes that `jit` takes."""
        values = [_concrete(each, model) for each in self._arguments]
        for first, second in self._pairs():
            if model.holds(self._is_same((first, second))):
                values[second] = values[first]
        return tuple(values)


def _distance(this: _Argument, other: _Argument) -> Term:
    assert this.address is not None
    assert other.address is not None
    return this.address - other.address


def _identity(scalar: Scalar) -> list[Term]:
    """The terms that a constant or a variable is made of."""
    return [
        scalar.poison,
        *([part.payload for part in floats_of(scalar.number)] or [scalar.number]),
    ]


def _concrete(argument: _Argument, model: Model) -> Any:
    element, numbers = type_of(argument.type).element, [model.bits(each) for each in argument.bits]
    if element.is_integer:
        array = element.cast(np.array(numbers, object))
    elif element.dtype.hasobject:
        raise Unsupported(f"NumPy has no type for {element}")
    else:
        data = b"".join(each.to_bytes(element.dtype.itemsize, "little") for each in numbers)
        array = np.frombuffer(data, element.dtype).copy()
    return array[0] if argument.shape is None else array.reshape(argument.shape)
