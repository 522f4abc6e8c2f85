"""Which operation of a schedule the interpreter has reached.

Many transform operations report a failure at the payload alone. So a remark is put before each
one, and the last remark to arrive says where the schedule stopped.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ..host import Host
from ..ir.structure import operations_of
from ..ir.symbols import name_of
from ..ir.walk import find

_MARK = "mlir-passes reached:"
_REMARK = "transform.debug.emit_param_as_remark"
_IN_ORDER = ("transform.named_sequence", "transform.sequence", "transform.foreach")
"""The operations whose bodies run from top to bottom. Others hold patterns, or matchers."""


class Reached(NamedTuple):
    """An operation of the schedule."""

    name: str
    location: Any


def sequences_of(schedule: Any) -> dict[str, Any]:
    """The named sequences, by name."""
    found = find(schedule, "transform.named_sequence")
    return {name_of(op): op for op in found}


class Progress:
    """Watches a context's diagnostics during a `with` block, and consumes only its own."""

    def __init__(self, host: Host, context: Any) -> None:
        self.reached: Reached | None = None
        self.errors: list[Any] = []
        """The location of each error."""
        self._ir = host.ir
        self._context = context
        self._marked: list[Reached] = []

    def __enter__(self) -> Progress:
        self._handler = self._context.attach_diagnostic_handler(self._see)
        return self

    def __exit__(self, *_: object) -> None:
        self._handler.detach()

    def _see(self, diagnostic: Any) -> bool:
        if diagnostic.severity == self._ir.DiagnosticSeverity.ERROR:
            self.errors.append(diagnostic.location)
        elif diagnostic.location == self._ir.Location.name(_MARK, context=self._context):
            self.reached = self._marked[int(diagnostic.message.split()[0])]
            return True
        return False

    def follow(self, schedule: Any, entry: Any) -> None:
        """Marks the operations that `entry` runs in order, also through `transform.include`."""
        if not self._context.is_registered_operation(_REMARK):  # IREE leaves it out.
            return
        unvisited, pending = sequences_of(schedule), [entry]
        while pending:
            parent = pending.pop()
            for block in parent.regions[0].blocks:
                *ops, last = operations_of(block)
                for op in ops:
                    self._mark(op, op)
                    if op.name in _IN_ORDER:
                        pending.append(op)
                    elif op.name == "transform.include":
                        target = str(op.attributes["target"]).removeprefix("@")
                        pending += [unvisited.pop(target)] if target in unvisited else []
                self._mark(last, parent)

    def _mark(self, before: Any, op: Any) -> None:
        ir = self._ir
        number = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), len(self._marked))
        self._marked.append(Reached(op.name, op.location))
        with ir.InsertionPoint(before), ir.Location.name(_MARK):
            kind = ir.Type.parse("!transform.any_param")
            param = ir.Operation.create("transform.param.constant", [kind], [], {"value": number})
            ir.Operation.create(_REMARK, [], [param.result])
