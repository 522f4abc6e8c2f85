"""Where erased operations wait until the pass has returned."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ...host import Host
from ...host.changing.freeing import handles_in
from ...host.changing.handles import track
from ...host.changing.links import address, links_of


class Graveyard:
    """A spare module. What is buried in it stays readable, and has no link to the live IR.

    The arguments of its block stand in for the operands of what is buried. They also make it
    invalid, so the host prints its contents generically and runs no verifier on them.
    """

    def __init__(self, host: Host, context: Any, shortcuts: Any) -> None:
        ir, self._host, self._links = host.ir, host, links_of(host)
        self._location = ir.Location.unknown(context)
        self._module = ir.Module.create(self._location)
        self.op = self._module.operation
        self.address = address(self.op)
        self.block = self._module.body
        self.add_dummy(ir.NoneType.get(context))
        self._end = self.new_marker()
        if shortcuts:
            shortcuts.use_graveyard(self.block, self._end, self._module)

    def add_dummy(self, type_: Any) -> Any:
        """Adds a value that counts as erased."""
        return self.block.add_argument(type_, self._location)

    def new_marker(self) -> Any:
        """Builds an operation that does nothing, to hold a place in a block."""
        ir = self._host.ir
        return placeholder(ir, [], self._location, ir.InsertionPoint(self.block))

    def disconnect(self, op: Any) -> None:
        """Makes `op`, and all in it, let go of the values and blocks outside it."""
        self._links.disconnect(op, self.block)

    def bury(self, op: Any, *, is_detached: bool) -> None:
        """Takes an operation in. Of a detached one, `op` must be the handle that owns it."""
        self.disconnect(op)
        if is_detached:
            self._host.ir.InsertionPoint(self._end).insert(op)
        else:
            op.move_before(self._end)
        track([op], self._module)

    def close(self, spared: Collection[int]) -> None:
        """Invalidates the handles of what was erased, but for these `id`s, as the host would.

        The memory goes with this object and the last handle of anything in it.
        """
        handles = [each for each in handles_in(self._host, self.op) if each != self.op]
        track(handles, self._module)
        block = address(self.block)
        buried = [op for op in handles if self._links.block_of(op) == block]
        self._host.invalidate_inside(self.op)
        self._host.invalidate(op for op in buried if id(op) not in spared)


def placeholder(ir: Any, types: list[Any], location: Any, where: Any) -> Any:
    """An operation that makes values of these types, and means nothing."""
    name = "builtin.unrealized_conversion_cast"
    return ir.Operation.create(name, types, loc=location, ip=where).operation
