"""Converting what no pattern has: each operation is retyped where it stands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...host.changing.links import address
from ...ir.editing import erase_arguments
from ...ir.structure import listed
from ...ir.walk import find, matches
from ...model.ir import Operation
from .attributes import Attributes
from .casts import CASTS, replace_cast
from .library import keep_library_signatures
from .splitting import check_can_split, rebuild, signature_attributes, split_arguments
from .types import Unconvertible
from .values import Values


def _lack(op: Operation, tried: Sequence[str]) -> str:
    if not matches(op.name, tried):
        return "it has no pattern"
    hint = "" if len(op.results) else "; to replace an operation without results, return []"
    return f"no pattern applies to it{hint}"


class Retyping:
    """`plan` finds what is to do, and what cannot be done, before `apply` changes a type."""

    def __init__(self, values: Values, attributes: Attributes) -> None:
        self._values = values
        self._attributes = attributes
        self._new_types: list[tuple[Any, Any]] = []
        self._new_attributes: list[tuple[Any, dict[str, Any]]] = []
        self._split: list[Any] = []
        self._split_blocks: list[Any] = []
        self._rebuilt: dict[int, Any] = {}

    def plan(self, root: Operation, illegal: Sequence[str], tried: Sequence[str]) -> None:
        """`tried` are the names that there are patterns for."""
        values, is_finished = self._values, self._values.is_finished
        keep_library_signatures(root, values)
        for op in find(root, *CASTS):
            try:
                if not is_finished(op):
                    replace_cast(op, values)
            except Unconvertible as error:
                values.refuse(op, error)
        for op in find(root, *illegal) if illegal else ():
            if not is_finished(op):
                values.refuse(op, f"it is illegal, and {_lack(op, tried)}")
        for op in values.guard.links.all_but(root, values.finished):
            try:
                self._plan_op(op, with_results=op != root)
            except Unconvertible as error:
                values.refuse(op, error)
        self._split += values.split
        for value in self._split:
            for use in value.uses:
                op = use.owner.operation
                if not is_finished(op) and values.guard.links.is_under(op, root):
                    try:
                        check_can_split(op, value, values, use.operand_number)
                        self._rebuilt[address(op)] = op
                    except Unconvertible as error:
                        values.refuse(op, error)

    def _plan_op(self, op: Operation, *, with_results: bool) -> None:
        values = self._values
        if with_results and (split := self._plan_values(op.results)):
            check_can_split(op, split[0], values)
            self._rebuilt[address(op)] = op
        is_function = False
        if len(op.attributes) and (changes := self._attributes.changes(op)):
            is_function = isinstance(
                getattr(changes.get("function_type"), "value", None), values.ir.FunctionType
            )
            if is_function:
                changes |= signature_attributes(op, values)
            self._new_attributes.append((op, changes))
        for region in listed(op.regions):
            for number, block in enumerate(region.blocks):
                if split := self._plan_values(block.arguments):
                    if number == 0 and not is_function:
                        check_can_split(op, split[0], values)
                    self._split_blocks.append(block)

    def _plan_values(self, defined: Any) -> list[Any]:
        """Returns those that do not become exactly one."""
        split = []
        for value in defined:
            if (new := self._values.change(value)) is not None:
                if len(new) == 1:
                    self._new_types.append((value, new[0]))
                else:
                    split.append(value)
        self._split += split
        return split

    def apply(self) -> None:
        """Carries out a plan that refused nothing."""
        values = self._values
        for op, changes in self._new_attributes:
            for name, attribute in changes.items():
                op.attributes[name] = attribute
        old_arguments = [(block, split_arguments(block, values)) for block in self._split_blocks]
        for op in self._rebuilt.values():
            rebuild(op, values)
        values.commit()
        for value, type in self._new_types:
            value.set_type(type)
        for block, positions in old_arguments:
            erase_arguments(block, positions)
