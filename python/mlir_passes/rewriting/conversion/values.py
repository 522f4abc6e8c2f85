"""What each value becomes. The old IR stays whole, with its old types, until `commit`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ...engine.guard import Guard
from ...engine.walk import find
from ...host.changing.links import address
from .types import TypeMap, Types

CAST = "builtin.unrealized_conversion_cast"


def listed(items: Any) -> list[Any]:
    """Quicker than `list`, which the bindings stop by throwing a C++ exception."""
    return [items[index] for index in range(len(items))]


def blocks_of(op: Any) -> Iterator[Any]:
    """The blocks of an operation's own regions."""
    for region in listed(op.regions):
        yield from region.blocks


def arguments_of(op: Any) -> list[Any]:
    """The arguments of those blocks."""
    return [argument for block in blocks_of(op) for argument in listed(block.arguments)]


class Values:
    """The new values for each old one.

    A value that is needed before it exists has a stand-in, the result of a cast from the old value.
    So operations can be converted in any order, which graph regions and `cf` loops need.
    """

    def __init__(self, ir: Any, types: TypeMap, guard: Guard) -> None:
        self.ir = ir
        self.types = types
        self.guard = guard
        self.final: set[Any] = set()
        """Values that are converted already, whatever `types` says of their type."""
        self.replaced: list[Any] = []
        self._finished: set[int] = set()
        self._new: dict[Any, tuple[Any, ...]] = {}
        self._stand_ins: dict[Any, Any] = {}

    def finish(self, *ops: Any) -> None:
        """These operations need no more converting: they are new, or about to be erased."""
        self._finished.update(map(address, ops))

    def is_finished(self, op: Any) -> bool:
        """Whether `finish` has been given it."""
        return bool(self._finished) and address(op) in self._finished

    def change(self, value: Any) -> Types | None:
        """The value's new types, or `None` if it keeps the one that it has."""
        new = self.types[value.type]
        return None if new is not None and self.final and value in self.final else new

    def types_of(self, value: Any) -> Types:
        """The value's new types, even if that is the one that it has."""
        new = self.change(value)
        return (value.type,) if new is None else new

    def converted(self, value: Any) -> tuple[Any, ...]:
        """The values that take this one's place."""
        if (new := self._new.get(value)) is not None:
            return tuple(map(self._latest, new))
        types = self.change(value)
        if types is None:
            return (value,)
        return tuple(listed(self._stand_in(value, types).results)) if types else ()

    def flatten(self, values: Iterable[Any]) -> list[Any]:
        """The converted values of all of these, in order."""
        return [new for value in values for new in self.converted(value)]

    def has_new(self, value: Any) -> bool:
        """Whether it has been assigned."""
        return value in self._new

    def assign(self, old: Any, new: Iterable[Any]) -> None:
        """Has converted values take the place of `old`."""
        self._new[old] = new = tuple(new)
        if (cast := self._stand_ins.get(old)) is not None:
            self._new.update(zip(listed(cast.results), zip(new), strict=True))

    def replace(self, op: Any, flat: Iterable[Any]) -> None:
        """Has converted values take the place of `op`, which `commit` erases with all it holds."""
        new = iter(flat)
        for result in listed(op.results):
            self.assign(result, [next(new) for _ in self.types_of(result)])
        self.replaced.append(op)
        self.finish(op)
        if len(op.regions):
            self.finish(*find(op, "*"))

    def commit(self) -> None:
        """Moves every use to the new values, and erases the stand-ins and what was replaced."""
        casts = [cast for cast in self._stand_ins.values() if not self.guard.is_erased(cast)]
        for cast in casts:
            # The old value is retyped where it stands, unless it has been assigned.
            self._new.setdefault(cast.results[0], (cast.operands[0],))
        for old, new in self._new.items():
            if len(new) == 1:
                old.replace_all_uses_with(self._latest(new[0]))
        self.guard.erase(*casts, *self.replaced)

    def _latest(self, value: Any) -> Any:
        """A converted value may be replaced in turn, by exactly one."""
        for _ in range(len(self._new) + 1):
            new = self._new.get(value)
            if new is None:
                return value
            (value,) = new
        raise ValueError(f"the patterns replace a value by itself, in a circle: {value}")

    def _stand_in(self, value: Any, types: Types) -> Any:
        if (cast := self._stand_ins.get(value)) is None:
            ir, owner = self.ir, value.owner
            is_argument = isinstance(owner, ir.Block)
            point = ir.InsertionPoint.at_block_begin if is_argument else ir.InsertionPoint
            cast = ir.Operation.create(CAST, list(types), [value], ip=point(owner)).operation
            if not is_argument:
                cast.move_after(owner)
            self._stand_ins[value] = cast
            self.finish(cast)
            self.final.update(listed(cast.results))
        return cast
