"""Symbol tables, which can forget a symbol only by freeing it."""

from __future__ import annotations

import itertools
from typing import Any

from ...host.changing.handles import is_last_reference
from ...ir.structure import parent_of
from .graveyard import Graveyard

_probes = itertools.count()


class Table:
    """What a pass has done to an `ir.SymbolTable` that the table itself does not know yet."""

    def __init__(self, ir: Any, table: Any, graveyard: Graveyard) -> None:
        self.table = table
        self.erased: dict[str, Any] = {}
        """Buried symbols that the table still lists."""
        self.heirs: dict[str, Any] = {}
        """Symbols that have taken the name of one of those."""
        # A table tells its operation only by where it puts a new symbol. Its entry for that one
        # stays, under a name that nobody looks up: MLIR 19 would keep a stale handle of it.
        marker = graveyard.new_marker()
        name = {"sym_name": ir.StringAttr.get(f"<probe {next(_probes)}>", marker.context)}
        probe = ir.Operation.create(
            "builtin.module", attributes=name, loc=marker.location, ip=False
        )
        table.insert(probe)
        marker.move_before(probe)
        self.owner = marker.parent
        marker.erase()
        probe.erase()

    def holds(self, op: Any) -> bool:
        """Whether `op` is directly inside the table's operation."""
        return bool(parent_of(op) == self.owner)

    def end(self, ir: Any) -> Any:
        """Where the table inserts: before the terminator, or else last."""
        body = self.owner.regions[0].blocks[0]
        try:
            return ir.InsertionPoint.at_block_terminator(body)
        except ValueError:
            return ir.InsertionPoint(body)

    def catch_up(self, ir: Any, graveyard: Graveyard) -> None:
        """Brings the table up to date if it can still be used, which frees the erased symbols."""
        if is_last_reference(vars(self), "table"):
            return
        marker = graveyard.new_marker()
        self.owner.regions[0].blocks[0].append(marker)
        for name, op in self.erased.items():
            op.move_before(marker)
            op.attributes["sym_name"] = ir.StringAttr.get(name, op.context)
            self.table.erase(op)
        marker.erase()
        for op in self.heirs.values():
            if self.holds(op) and "sym_name" in op.attributes:
                self.table.insert(op)
