"""Buffers, and the memrefs that look into them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..formulas.solver import Effort
from ..formulas.terms import Term, Terms, Unsupported
from .values import Array, Element

Owner = Literal["argument", "global", "heap", "stack", "tensor"]


@dataclass(eq=False)
class Buffer:
    """One allocation, as a row of scalars."""

    name: str
    owner: Owner
    element: Element
    cells: Array
    is_freed: Term
    is_constant: bool = False
    """Whether writing to it is undefined."""
    is_shared: bool = False
    """Whether a tensor may share its memory, so that writing could change the tensor."""
    address: Term | None = None
    """Where it starts, counted in elements, if it is an argument that others may overlap."""
    overlapping: list[Buffer] = field(default_factory=list)
    is_written: bool = False
    has_known_layout: bool = True
    """If not, it is a tensor's, and only taken to be in row-major order."""


@dataclass(frozen=True, eq=False)
class MemRef:
    """A strided view. Its offset, and which buffer it looks into, may depend on the arguments."""

    buffers: dict[Buffer, Term]
    """Each with when it is the one."""
    offset: Term
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def whole(buffer: Buffer, shape: Sequence[int]) -> MemRef:
        """All of a buffer, in row-major order."""
        terms = buffer.is_freed.terms
        return MemRef({buffer: terms.true}, terms.constant(0), tuple(shape), row_major(shape))

    @property
    def element(self) -> Element:
        """The type of its elements."""
        return next(iter(self.buffers)).element

    def position(self, index: Sequence[Term]) -> Term:
        """Where in the buffer an element lies."""
        position = self.offset
        for at, stride in zip(index, self.strides, strict=True):
            position += at * stride
        return position

    def where(self, condition: Term, otherwise: MemRef) -> MemRef:
        """This one if the condition holds, and else the other."""
        if self.strides != otherwise.strides:
            raise Unsupported("gives a memref whose strides depend on the arguments")
        false = condition.terms.false
        buffers = {
            each: condition.select(
                self.buffers.get(each, false), otherwise.buffers.get(each, false)
            )
            for each in self.buffers | otherwise.buffers
        }
        return replace(
            self, buffers=buffers, offset=condition.select(self.offset, otherwise.offset)
        )


@dataclass(frozen=True)
class Access:
    """A read or a write, kept to find races between the iterations of a parallel loop."""

    buffer: Buffer
    position: Term
    when: Term
    is_write: bool


def has_identity_layout(type: Any) -> bool:
    """Whether a memref type states no layout."""
    return "strided<" not in str(type) and "affine_map<" not in str(type)


def row_major(shape: Sequence[int]) -> tuple[int, ...]:
    """The strides of the identity layout."""
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def position_in(other: Buffer, buffer: Buffer, position: Term) -> Term:
    """Where an element of a buffer lies in another, which may overlap it."""
    if other is buffer:
        return position
    assert buffer.address is not None
    assert other.address is not None
    return (buffer.address - other.address) + position


def races(
    iterations: Sequence[Sequence[Access]], terms: Terms, effort: Effort
) -> tuple[Term, Term]:
    """Whether one iteration writes what another uses: in one buffer, and through an overlap."""
    users: dict[Access, set[int]] = defaultdict(set)
    for number, accesses in enumerate(iterations):
        for access in accesses:
            users[access].add(number)
    uses: dict[Buffer, list[Access]] = defaultdict(list)
    uses_at: dict[tuple[Buffer, int | None], list[Access]] = defaultdict(list)
    for access in users:
        uses[access.buffer].append(access)
        uses_at[access.buffer, access.position.known].append(access)

    def meets(write: Access, others: list[Access]) -> Term:
        others = [use for use in others if len(users[use] | users[write]) > 1]
        effort.step(len(others))
        return write.when & terms.any(
            use.when & position_in(use.buffer, write.buffer, write.position).equals(use.position)
            for use in others
        )

    within = across = terms.false
    for write in (access for access in users if access.is_write):
        buffer, known = write.buffer, write.position.known
        near = uses[buffer] if known is None else uses_at[buffer, known] + uses_at[buffer, None]
        within |= meets(write, near)
        across |= meets(write, [use for other in buffer.overlapping for use in uses[other]])
    return within, across
