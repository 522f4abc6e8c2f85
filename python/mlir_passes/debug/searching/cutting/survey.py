"""What the cuts need to know about the kinds of operation in a program, and no host will tell."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ....engine.walk import find
from ....host import host_of
from ....model.ir import IR, Operation

ANY_VALUE = "builtin.unrealized_conversion_cast"
"""Without operands it makes a value of any type, and every host has it."""


class Survey(NamedTuple):
    """Names of operations. A cut brings in no new kind of either, so one survey serves them all."""

    terminators: frozenset[str]
    symbol_users: frozenset[str]

    @classmethod
    def of(cls, root: IR) -> Survey:
        """Looks at a copy of `root`, which must be valid."""
        host = host_of(root)
        operations = find(host.clone(root), "*")
        examples = {op.name: op for op in operations}
        return cls(
            frozenset(name for name, op in examples.items() if _must_be_last(host.ir, op)),
            frozenset(op.name for op in operations if any(symbols_used(host.ir, op))),
        )


def _must_be_last(ir: Any, op: Any) -> bool:
    """Removing an operation to find that out would abort the verifiers that look for it."""
    if not op.context.is_registered_operation(op.name):
        ends = (block.operations[len(block.operations) - 1] for block in blocks_of(op.parent))
        return not len(op.results) and op.parent.name != "builtin.module" and op in ends
    follower = ir.Operation.create(ANY_VALUE, loc=op.location, ip=ir.InsertionPoint(op))
    follower.move_after(op)
    try:
        return not is_valid(ir, op)
    finally:
        follower.erase()


def is_valid(ir: Any, op: IR) -> bool:
    """Whether it verifies."""
    try:
        return bool(op.operation.verify())
    except ir.MLIRError:
        return False


def blocks_of(op: Operation) -> list[Any]:
    """The blocks of all its regions that hold an operation."""
    return [block for region in op.regions for block in region.blocks if len(block.operations)]


def operations_of(block: Any) -> list[Any]:
    """A block's operations, as `ir.Operation`s."""
    return [child.operation for child in block.operations]


def attributes_of(op: Operation) -> dict[str, Any]:
    """Its attributes by name, the inherent ones included."""
    named = [op.attributes[index] for index in range(len(op.attributes))]
    return {each.name: each.attr for each in named}


def is_used(value: Any) -> bool:
    """Whether any operation uses it."""
    return next(iter(value.uses), None) is not None


def symbol_of(ir: Any, op: Operation) -> str | None:
    """The name of the symbol that `op` defines."""
    name = op.attributes["sym_name"] if "sym_name" in op.attributes else None  # noqa: SIM401
    return name.value if isinstance(name, ir.StringAttr) else None


def symbols_used(ir: Any, op: Operation) -> Iterator[str]:
    """Each part of each symbol reference in its attributes."""
    pending = list(attributes_of(op).values())
    for attribute in pending:
        if isinstance(attribute, ir.FlatSymbolRefAttr):
            yield attribute.value
        elif isinstance(attribute, ir.SymbolRefAttr):
            yield from attribute.value
        # Some hosts cannot read an array of locations.
        elif isinstance(attribute, ir.ArrayAttr) and "@" in str(attribute):
            pending.extend(attribute)
