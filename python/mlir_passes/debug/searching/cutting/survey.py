"""What the cuts need to know about the kinds of operation in a program, and no host will tell."""

from __future__ import annotations

from typing import Any, NamedTuple

from ....host import host_of
from ....ir.structure import blocks_of, terminator, verifies
from ....ir.symbols import symbols_used
from ....ir.walk import find
from ....model.ir import IR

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
            frozenset(op.name for op in operations if any(symbols_used(op))),
        )


def _must_be_last(ir: Any, op: Any) -> bool:
    """Removing an operation to find that out would abort the verifiers that look for it."""
    if not op.context.is_registered_operation(op.name):
        ends = map(terminator, blocks_of(op.parent))
        return not len(op.results) and op.parent.name != "builtin.module" and op in ends
    follower = ir.Operation.create(ANY_VALUE, loc=op.location, ip=ir.InsertionPoint(op))
    follower.move_after(op)
    try:
        return not verifies(op)
    finally:
        follower.erase()
