"""Which operations each step added and removed."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ..display.tables import Row, Table
from ..engine.instrument import PassInfo
from ..engine.running.state import current_run
from ..ir.walk import op_counts
from ..model.ir import Operation
from .table import Report, ReportingInstrument, as_report


class OpCountRecord(NamedTuple):
    """One step's net effect on the number of operations of each name."""

    name: str
    label: str
    added: Counter[str]
    removed: Counter[str]
    before: int
    """The number of operations under the root before the step."""
    after: int


class OpCounts(ReportingInstrument):
    """Counts the operations that each step added and removed.

    Counts are by name, so replacing one `arith.addi` by another is no change. Printing the
    instrument, or leaving it at the end of a notebook cell, shows `render()`.

    Attributes:
        records: An `OpCountRecord` for each step that succeeded. They add up over runs and
            blocks; `records.clear()` starts afresh.
    """

    def __init__(self) -> None:
        super().__init__()
        self.records: list[OpCountRecord] = []

    def run_before_pass(self, op: Operation, info: PassInfo) -> None:
        """Counts afresh, since a hook may have changed the IR after the last step."""
        current_run().state[self] = op_counts(op)

    def run_after_pass(self, op: Operation, info: PassInfo) -> None:
        """Records the difference."""
        old, new = current_run().state.pop(self), op_counts(op)
        self.records.append(
            OpCountRecord(info.name, info.label, new - old, old - new, old.total(), new.total())
        )

    def render(self) -> Report:
        """A table of the steps, each over the operations that it changed. The result is a `str`."""
        if not self.records:
            return Report("No step has been counted.")
        rows = []
        for record in list(self.records):
            added, removed = record.added, record.removed
            totals = _signed(added.total(), removed.total())
            rows.append(Row([record.label, *totals, f"{record.after:,}"], "bold"))
            for name, _ in sorted((added + removed).items(), key=lambda item: (-item[1], item[0])):
                rows.append(Row([name, *_signed(added[name], removed[name]), ""], depth=1))
        return as_report(Table(("Step", ">Added", ">Removed", ">Ops after"), rows))


def _signed(added: int, removed: int) -> list[str]:
    return [f"{count:+,}" if count else "" for count in (added, -removed)]
