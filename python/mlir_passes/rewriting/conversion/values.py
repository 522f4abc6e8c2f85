"""What each value becomes. The old IR stays whole, with its old types, until `commit`."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import Any

from ...engine.guard import Guard
from ...host.changing.links import address
from ...ir.structure import listed
from ...ir.walk import find
from ...model.ir import Operation
from .types import TypeMap, Types

CAST = "builtin.unrealized_conversion_cast"


def arguments_of(op: Operation) -> list[Any]:
    """The arguments of the blocks of an operation's own regions."""
    return [a for region in listed(op.regions) for block in region.blocks for a in block.arguments]


class Values:
    """The new values for each old one.

    A value that is needed before it exists has a stand-in, the result of a cast from the old value.
    So operations can be converted in any order, which graph regions and `cf` loops need.

    Values are kept by their addresses, since a vendor's class may build an operation for `==`.
    """

    def __init__(self, guard: Guard, types: TypeMap) -> None:
        self.ir = guard.ir
        self.types = types
        self.guard = guard
        self.replaced: list[Any] = []
        self.refused: dict[int, str] = {}
        """Why each operation cannot be converted, by its address."""
        self.finished: set[int] = set()
        self.split: list[Any] = []
        """The results of replaced operations that became several values, or none."""
        self.known: dict[int, tuple[Any, ...]] = {}
        """Earlier answers of `converted`, by address, until one of the new values is replaced."""
        self._in_known: set[int] = set()
        self._final: set[int] = set()
        self._assigned: list[Any] = []
        self._plain: list[tuple[Operation, Any, int]] = []
        self._new: dict[int, tuple[Any, ...]] = {}
        self._stand_ins: dict[int, Operation] = {}

    def refuse(self, op: Operation, why: object) -> None:
        """Notes that an operation cannot be converted. The first reason stands."""
        self.refused.setdefault(address(op), str(why))

    def finish(self, *ops: Operation) -> None:
        """These operations need no more converting: they are new, or about to be erased."""
        self.finished.update(map(address, ops))

    def is_finished(self, op: Operation) -> bool:
        """Whether `finish` has been given it."""
        return bool(self.finished) and address(op) in self.finished

    def keep(self, values: Iterable[Any]) -> None:
        """These values are converted already, whatever `types` says of their type."""
        self._final.update(map(address, values))

    def change(self, value: Any) -> Types | None:
        """The value's new types, or `None` if it keeps the one that it has."""
        new = self.types[value.type]
        return None if new is not None and self._final and address(value) in self._final else new

    def types_of(self, value: Any) -> Types:
        """The value's new types, even if that is the one that it has."""
        new = self.change(value)
        return (value.type,) if new is None else new

    def converted(self, value: Any) -> tuple[Any, ...]:
        """The values that take this one's place."""
        key = address(value)
        if (new := self._new.get(key)) is not None:
            return tuple(map(self._latest, new))
        if (cast := self._stand_ins.get(key)) is not None:
            self.known[key] = tuple(cast.results)
            self._in_known.update(map(address, self.known[key]))
            return self.known[key]
        types = self.change(value)
        if types is None:
            return (value,)
        return tuple(self._stand_in(value, types).results) if types else ()

    def flatten(self, values: Iterable[Any]) -> list[Any]:
        """The converted values of all of these, in order."""
        return [new for value in values for new in self.converted(value)]

    def is_known(self, value: Any) -> bool:
        """Whether it has new values, or stand-ins for them."""
        return address(value) in self._new or address(value) in self._stand_ins

    def assign(self, old: Any, new: Iterable[Any]) -> None:
        """Has converted values take the place of `old`."""
        self._assigned.append(old)
        self.known.pop(address(old), None)
        if address(old) in self._in_known:
            self.known.clear()
            self._in_known.clear()
        self._new[address(old)] = new = tuple(new)
        if (cast := self._stand_ins.get(address(old))) is not None:
            for stand_in, value in zip(cast.results, new, strict=True):
                self.assign(stand_in, [value])

    def replace(self, op: Operation, groups: Iterable[Iterable[Any]]) -> None:
        """Assigns each result of `op`, which `commit` erases with all that it holds."""
        for result, group in zip(op.results, groups, strict=True):
            self.assign(result, group)
            if len(self.types_of(result)) != 1:
                self.split.append(result)
        self.replaced.append(op)
        self.finish(op)
        if len(op.regions):
            self.finish(*find(op, "*"))

    def replace_plainly(self, op: Operation, result: int, new: Any, new_address: int) -> None:
        """`replace` for an operation without regions, given the address of its one result."""
        if result in self._stand_ins or result in self._in_known:
            self.replace(op, [[new]])
            return
        self._new[result] = self.known[result] = (new,)
        self._in_known.add(new_address)
        self._plain.append((op, new, new_address))
        self.replaced.append(op)
        self.finished.add(address(op))

    def replace_flat(self, op: Operation, flat: Iterable[Any]) -> None:
        """`replace`, with the values for all results in one list."""
        rest = iter(flat)
        self.replace(op, [list(islice(rest, len(self.types_of(each)))) for each in op.results])

    def commit(self) -> None:
        """Moves every use to the new values, and erases the stand-ins and what was replaced."""
        casts = [cast for cast in self._stand_ins.values() if not self.guard.is_erased(cast)]
        for cast in casts:
            # The old value is retyped where it stands, unless it has been assigned.
            if not self.is_known(cast.results[0]):
                self.assign(cast.results[0], cast.operands)
        for old in self._assigned:
            if len(new := self._new[address(old)]) == 1:
                old.replace_all_uses_with(self._latest(new[0]))
        for op, value, at in self._plain:
            op.result.replace_all_uses_with(self._latest(value) if at in self._new else value)
        self.guard.erase(*casts, *self.replaced)

    def _latest(self, value: Any) -> Any:
        """A converted value may be replaced in turn, by exactly one."""
        for _ in range(len(self._new) + 1):
            new = self._new.get(address(value))
            if new is None:
                return value
            (value,) = new
        raise ValueError(f"the patterns replace a value by itself, in a circle: {value}")

    def _stand_in(self, value: Any, types: Types) -> Any:
        ir, owner = self.ir, value.owner
        is_argument = isinstance(owner, ir.Block)
        point = ir.InsertionPoint.at_block_begin if is_argument else ir.InsertionPoint
        cast = ir.Operation.create(CAST, list(types), [value], ip=point(owner)).operation
        if not is_argument:
            cast.move_after(owner)
        self._stand_ins[address(value)] = cast
        self.finish(cast)
        self.keep(cast.results)
        return cast
