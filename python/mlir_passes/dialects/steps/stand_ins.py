"""Showing MLIR's own passes that an operation is pure.

MLIR takes an unregistered operation to have any effect. So for the time of a native pass each pure
one is set aside, and a cast of the values that it uses stands in for it: a cast is pure, and takes
and gives any types. One more result, of a type that only equivalent operations share, keeps the
casts from being folded, or merged with those of other operations.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...host import host_of
from ...host.changing.links import address, links_of
from ...ir.defined.table import operations_in
from ...ir.structure import listed
from ...model.ir import Operation
from .merging import kind_of

_CAST = "builtin.unrealized_conversion_cast"


@contextmanager
def standing_in(root: Operation, ops: Sequence[Operation]) -> Iterator[None]:
    """In this block casts stand for `ops`, none of which holds another."""
    if not ops:
        yield
        return
    aside = _Aside(root)
    try:
        for op in ops:
            aside.hide(op)
        yield
    finally:
        aside.restore()


class _Aside:
    def __init__(self, root: Operation) -> None:
        self._root, self._host = root, host_of(root)
        self._ir, self._known = self._host.ir, operations_in(root.context)
        self._holder = self._ir.Operation.create(
            "mlir_passes.aside", regions=1, loc=root.location, ip=False
        ).operation
        self._block = self._holder.regions[0].blocks.append()
        self._placeholders: dict[Any, Any] = {}
        self._marks: dict[Hashable, Any] = {}
        """The type of the extra result, for each kind of equivalent operations."""
        self._hidden: dict[int, tuple[Operation, Any]] = {}
        """By the address of its stand-in, each operation with its mark."""
        self._samples: dict[Any, Operation] = {}

    def _uses(self, op: Operation) -> list[tuple[Any, int]]:
        """Where it uses values from outside, in its regions too."""
        if len(op.regions):
            return links_of(self._host).captures(op)
        return [(op, position) for position in range(len(op.operands))]

    def _placeholder(self, type: Any) -> Any:
        if type not in self._placeholders:
            self._placeholders[type] = self._block.add_argument(type, self._root.location)
        return self._placeholders[type]

    def _mark(self, op: Operation) -> Any:
        key = kind_of(op, self._known[op.name])
        if len(op.regions):
            # A copy is printed by itself, so that its values are numbered from the start.
            copy = op.clone(ip=False).operation
            key = copy.get_asm(print_generic_op_form=True, use_local_scope=True)
            copy.erase()
        if key not in self._marks:
            number = str(len(self._marks))
            self._marks[key] = self._ir.OpaqueType.get("mlir_passes", number, op.context)
        return self._marks[key]

    def hide(self, op: Operation) -> None:
        uses, results, mark = self._uses(op), listed(op.results), self._mark(op)
        values = [user.operands[position] for user, position in uses]
        types = [*(each.type for each in results), mark]
        here = self._ir.InsertionPoint(op)
        cast = self._ir.Operation.create(_CAST, types, values, loc=op.location, ip=here).operation
        self._hidden[address(cast)] = op, mark
        self._samples.setdefault(mark, op)
        for (user, position), value in zip(uses, values, strict=True):
            user.operands[position] = self._placeholder(value.type)
        for index, result in enumerate(results):
            result.replace_all_uses_with(cast.results[index])
        self._block.append(op)

    def restore(self) -> None:
        pairs: list[tuple[Any, Any]] = []
        for cast in self._host.backend.find(self._root, [_CAST]):
            results = cast.results
            if not len(results) or (mark := results[len(results) - 1].type) not in self._samples:
                continue
            op, hidden_mark = self._hidden.get(address(cast), (None, None))
            if op is None or hidden_mark != mark:  # The pass has copied a stand-in.
                op = self._samples[mark].clone(ip=self._ir.InsertionPoint(self._block)).operation
            else:
                del self._hidden[address(cast)]
            pairs.append((cast, op))
        for cast, op in pairs:
            uses = self._uses(op)
            op.move_before(cast)
            for index, (user, position) in enumerate(uses):
                user.operands[position] = cast.operands[index]
            for index, result in enumerate(listed(op.results)):
                cast.results[index].replace_all_uses_with(result)
            cast.erase()
        for op, _ in self._hidden.values():
            op.erase()
        self._holder.erase()
