"""A copy of the IR that is being cut, and the values that fill the gaps."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ....host import host_of
from ....host.changing.links import address
from ....ir.structure import is_used, operations_of
from ....ir.symbols import symbol_of, symbols_used
from ....ir.walk import find
from ....model.ir import IR
from .function import Function
from .survey import ANY_VALUE, Survey


def is_source(op: Any) -> bool:
    """Whether it makes values out of nothing, as a constant does."""
    return not len(op.operands) and len(op.results) > 0 and not len(op.regions)


def ones(ir: Any, type_: Any) -> Any:
    """An attribute of this type, or `None`. It is safe to divide by, or to index with."""
    is_shaped = isinstance(type_, ir.ShapedType)
    element = str(type_.element_type if is_shaped else type_)
    for number in ("0",) if element == "index" else ("1.0", "1"):
        with contextlib.suppress(ir.MLIRError):
            return ir.Attribute.parse(f"{f'dense<{number}>' if is_shaped else number} : {type_}")
    return None


class Draft:
    """Edits `root` in place. `finish` must follow.

    With `open_ends`, a function gets an argument for each value that has lost its definition, and
    returns those that have lost their uses, so that no pass can fold or erase what is left.
    Without, signatures stay, and earlier values or constants fill the gaps.
    """

    def __init__(self, root: IR, survey: Survey, *, open_ends: bool = False) -> None:
        self.host = host_of(root)
        self.ir = self.host.ir
        self.root = root.operation
        self.survey = survey
        self._owner = root  # A handle does not keep its module alive.
        self._open_ends = open_ends
        # By entry block: on most hosts an operation's hash changes with its operands.
        self._functions: dict[Any, Function | None] = {}
        self.opened: dict[Any, Function] = {}
        """The functions whose signatures `finish` will change."""

    def functions(self) -> list[Function]:
        """All of them, with the root if it is one."""
        found = (Function.of(self.ir, op) for op in (self.root, *find(self.root, "*")))
        return [function for function in found if function]

    def symbol_users(self) -> list[Any]:
        """The operations that may refer to a symbol, in pre-order."""
        return find(self.root, *self.survey.symbol_users) if self.survey.symbol_users else []

    @cached_property
    def _users(self) -> dict[str | None, list[Any]]:
        users: dict[str | None, list[Any]] = defaultdict(list)
        for op in self.symbol_users():
            for name in set(symbols_used(op)):
                users[name].append(op)
        return dict(users)

    def users_of(self, function: Function) -> list[Any]:
        """The operations that referred to it, when this was first asked of any function."""
        return self._users.get(symbol_of(function.op), [])

    def drop(self, op: Any) -> None:
        """Erases `op`, unless it is a source for which nothing simpler can stand."""
        for result in filter(is_used, op.results):
            earlier = (value for value in op.operands if address(value) != address(result))
            new = self.stand_in(result.type, op, earlier, create=not is_source(op))
            if new is None:
                return
            result.replace_all_uses_with(new)
        self._open(op)
        op.erase()

    def stand_in(
        self, type_: Any, user: Any, earlier: Iterable[Any] = (), *, create: bool = True
    ) -> Any:
        """A value of this type that `user` can see. `None` if that would take a new operation."""
        if function := self._open(user):
            return function.entry.add_argument(type_, user.location)
        function = self._function_around(user)
        for value in (*earlier, *(function.entry.arguments if function else ())):
            if value.type == type_:
                return value
        return self._create(type_, user) if create else None

    def _create(self, type_: Any, user: Any) -> Any:
        ir = self.ir
        place = {"loc": user.location, "ip": ir.InsertionPoint(user)}
        is_number = isinstance(type_, ir.IntegerType | ir.FloatType | ir.IndexType)
        is_array = isinstance(type_, ir.RankedTensorType | ir.VectorType) and type_.has_static_shape
        if (is_number or is_array) and (value := ones(ir, type_)) is not None:
            dialect = user.name.partition(".")[0]
            name = "llvm.mlir.constant" if dialect == "llvm" else "arith.constant"
            if user.context.is_registered_operation(name):
                return ir.Operation.create(name, [type_], [], {"value": value}, **place).results[0]
        return ir.Operation.create(ANY_VALUE, [type_], **place).results[0]

    def _function_around(self, op: Any) -> Function | None:
        """The function whose arguments `op` can see."""
        while op != self.root:
            op = op.parent
            first = next(block for region in op.regions for block in region.blocks)
            if first not in self._functions:
                self._functions[first] = Function.of(self.ir, op)
            if self._functions[first] or self.host.backend.is_isolated(op.context, op.name):
                return self._functions[first]
        return None

    def _open(self, op: Any) -> Function | None:
        """The function around `op`, if its signature may change."""
        function = self._function_around(op) if self._open_ends else None
        if function is None or function.entry in self.opened:
            return function
        if self.users_of(function) or not function.returns:
            return None
        return self.opened.setdefault(function.entry, function)

    def finish(self) -> None:
        """Ties up the open ends."""
        for function in self.opened.values():
            loose = []
            for op in operations_of(function.entry):
                unused = [result for result in op.results if not is_used(result)]
                if not is_source(op):
                    loose += unused
                elif len(unused) == len(op.results):
                    op.erase()
            added = list(enumerate(function.entry.arguments))[function.declared :]
            new = {address(value) for _, value in added}
            returned = zip(*(op.operands for op in function.returns), strict=False)
            passed_through = {
                i for i, values in enumerate(returned) if new.issuperset(map(address, values))
            }
            function.change((), passed_through, loose)
            function.change({position for position, value in added if not is_used(value)}, ())
