"""How operations hang together: what lies inside what, and what uses what."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Any, cast

from ... import _native
from ..backends.capi import CApiBackend
from ..host import Host

address = _native.address
"""The key for an operation or a value. From MLIR 22 on, an operation's own hash changes with its
operands. A value may be of a vendor's class, whose `==` builds a comparison."""

Use = tuple[Any, int]
"""An operation and the position of an operand. Its successors are numbered after its operands."""

Outline = tuple[tuple[int, ...], list[int], list[int]]
"""A key for an operation's name and types, and the addresses of its operands and its results."""

_MOST_POSITIONS = 1000


def is_among(value: Any, values: Iterable[Any]) -> bool:
    """Like `value in values`, which with a vendor's class may build a comparison."""
    return address(value) in map(address, values)


def enclosing(op: Any) -> Iterator[Any]:
    """`op`, and the operations around it from the inside out."""
    while op is not None:
        yield op
        try:
            op = op.parent
        except ValueError:  # A detached operation.
            return


class Links:
    """Asks through the host's Python classes. The extension has the same methods in C++."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._ir = host.ir
        self._positions: dict[int, int] = {}

    def roots(self, handle: Any) -> list[int]:
        """The address of the outermost operation around a value, a block or an operation.

        For an operation, those of its operands and successors follow, if they are others.
        """
        if isinstance(handle, self._ir.Value):
            ops = [self._definer(self._ir.Value._CAPICreate(handle._CAPIPtr))]
        elif isinstance(handle, self._ir.Block):
            ops = [self.owner_of(handle)]
        else:
            ops = [handle.operation, *self._sources(handle.operation)]
        return list(dict.fromkeys(address([*enclosing(op)][-1]) for op in ops))

    def addresses(self, op: Any) -> list[int]:
        """Those of `op` and of the operations under it, in pre-order."""
        return list(self._inside(op))

    def all_but(self, op: Any, skipped: set[int]) -> list[Any]:
        """`op` and the operations under it, in pre-order, without those at these addresses."""
        return [each for at, each in self._inside(op).items() if at not in skipped]

    def outline(self, op: Any) -> Outline | None:
        """What `op` is, in numbers. It is `None` if it has regions, or if that saves no time."""
        return None

    def is_under(self, op: Any, root: Any) -> bool:
        """Whether `op` is strictly inside `root`."""
        return op != root and root in enclosing(op)

    def block_of(self, op: Any) -> int:
        """The address of the block that holds `op`, or 0."""
        return address(self._block_around(op)) if len([*enclosing(op)]) > 1 else 0

    def owner_of(self, block: Any) -> Any:
        """The operation that holds `block`. Its handle remembers the one that once did."""
        for op in block.operations:
            return op.operation.parent
        for argument in block.arguments:
            return self._definer(self._ir.Value._CAPICreate(argument._CAPIPtr))
        return block.owner.operation

    def following(self, op: Any) -> Any:
        """The next operation in the block of `op`, or `None`."""
        if not (block := self.block_of(op)):
            return None
        if hasattr(self._ir.InsertionPoint, "after"):
            return self._ir.InsertionPoint.after(op).ref_operation
        # Before MLIR 22 only its position tells. Loops ask in order, so it is near the last one.
        ops, last = self._block_around(op).operations, self._positions.get(block, 0)
        count = len(ops)
        near = (last + sign * step for step in range(max(count, last + 1)) for sign in (1, -1))
        position = next(at for at in near if 0 <= at < count and ops[at].operation == op)
        if len(self._positions) > _MOST_POSITIONS:
            self._positions.clear()
        self._positions[block] = position
        return ops[position + 1].operation if position + 1 < count else None

    def outside_uses(self, op: Any) -> list[Use]:
        """The uses, outside `op`, of the values that it defines or holds."""
        inside = self._inside(op)
        values = [value for inner in inside.values() for value in inner.results]
        for inner in inside.values():
            values += [v for region in inner.regions for b in region.blocks for v in b.arguments]
        uses = [(use.owner.operation, use.operand_number) for v in values for use in v.uses]
        return [use for use in uses if address(use[0]) not in inside]

    def captures(self, op: Any) -> list[Use]:
        """The uses, by `op` or inside it, of values and blocks that are outside it."""
        inside = self._inside(op)
        return [
            (user, position)
            for user in inside.values()
            for position, source in enumerate(self._sources(user))
            if address(source) not in inside
        ]

    def producers(self, op: Any) -> list[Any]:
        """The operations outside `op` whose results it uses, or what is inside it."""
        uses = self.captures(op)
        owners = [user.operands[at].owner for user, at in uses if at < len(user.operands)]
        return [owner.operation for owner in owners if not isinstance(owner, self._ir.Block)]

    def shadowed(self, op: Any) -> list[Any]:
        """The symbols in the one block of `op` that have the name of an earlier one."""
        children = [child.operation for child in op.regions[0].blocks[0].operations]
        symbols = [(c.attributes["sym_name"], c) for c in children if "sym_name" in c.attributes]
        first = dict(reversed(symbols))
        return [child for name, child in symbols if first[name] is not child]

    def disconnect(self, op: Any, spare: Any) -> None:
        """Points what `op` captures at the block `spare`, and at new arguments of it."""
        for user, position in self.captures(op):
            operands = user.operands
            if position < len(operands):
                operands[position] = spare.add_argument(operands[position].type, user.location)
            else:
                user.successors[position - len(operands)] = spare

    def _block_around(self, op: Any) -> Any:
        return self._ir.InsertionPoint(op).block

    def _inside(self, op: Any) -> dict[int, Any]:
        ops = [op, *self._host.backend.find(op, ["*"])] if len(op.regions) else [op]
        return {address(each): each for each in ops}

    def _definer(self, value: Any) -> Any:
        owner = value.owner
        return (owner.owner if isinstance(owner, self._ir.Block) else owner).operation

    def _sources(self, op: Any) -> list[Any]:
        return [*map(self._definer, op.operands), *map(self.owner_of, op.successors)]


@functools.cache
def links_of(host: Host) -> Links:
    """The quickest way to ask this host."""
    if isinstance(host.backend, CApiBackend):
        return cast(Links, _native.Links(host.backend.api))
    return Links(host)


def source_of(host: Host, used: Any) -> Any:
    """The operation that defines a value, or that holds a block or the block of an argument."""
    source = used if isinstance(used, host.ir.Block) else used.owner
    return (
        links_of(host).owner_of(source) if isinstance(source, host.ir.Block) else source.operation
    )
