"""How long each step took."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..display.formats import html_bar
from ..display.tables import Row, Table
from ..engine.instrument import PassInfo, pass_clock
from ..engine.running.state import Run, current_run
from ..model.ir import Operation
from .table import Report, ReportingInstrument, as_report

_ANALYSES = "Analyses"


class TimingRecord(NamedTuple):
    """One execution of one step, or of an analysis."""

    name: str
    label: str
    stages: tuple[str, ...]
    seconds: float
    self_seconds: float
    """`seconds`, less the analyses that it asked for, and the steps that a reentrant pass ran."""
    failed: bool
    path: tuple[str, ...]
    """Its place in the tree: the labels of the stages and passes around it, then its own.

    An analysis belongs to no one pass, so it is under `Analyses`.
    """


class _Stopwatch:
    """The time of one run's current step."""

    def __init__(self, run: Run, outer: _Stopwatch | None) -> None:
        self.outer = outer
        self.path: tuple[str, ...] = ()
        self.started = self.inner_seconds = 0.0
        self.stage_labels = {
            span.stage: name if len(spans) == 1 else f"{name}#{number}"
            for name, spans in run.index.stages.items()
            for number, span in enumerate(spans, 1)
        }


class _Node:
    """The records that have one path, and the paths that go on from there."""

    def __init__(self) -> None:
        self.records: list[TimingRecord] = []
        self.children: dict[str, _Node] = {}
        self.seconds = 0.0


class PassTimingInstrument(ReportingInstrument):
    """Times each step, leaving out the time that any instrument's hooks take.

    Printing it, or leaving it at the end of a notebook cell, shows `render()`.

    Attributes:
        records: A `TimingRecord` for each step and analysis that has ended, in that order. They
            add up over runs and blocks; `records.clear()` starts afresh.
    """

    def __init__(self) -> None:
        super().__init__()
        self.records: list[TimingRecord] = []

    def run_before_pass(self, op: Operation, info: PassInfo) -> None:
        """Starts the step's time."""
        run = current_run()
        if self not in run.state:
            outer = run.outer
            while outer and self not in outer.state:
                outer = outer.outer
            run.state[self] = _Stopwatch(run, outer.state[self] if outer else None)
        watch: _Stopwatch = run.state[self]
        stages = (watch.stage_labels[stage] for stage in run.index.steps[info.index].stages)
        watch.path = (*(watch.outer.path if watch.outer else ()), *stages, info.label)
        watch.started, watch.inner_seconds = pass_clock(), 0.0

    def run_after_pass(self, op: Operation, info: PassInfo) -> None:
        """Records the step."""
        self._record(info, failed=False)

    def run_after_pass_failed(self, op: Operation, info: PassInfo, error: BaseException) -> None:
        """Records the step as failed."""
        self._record(info, failed=True)

    def _record(self, info: PassInfo, *, failed: bool) -> None:
        run = current_run()
        watch: _Stopwatch = run.state[self]
        seconds = pass_clock() - watch.started
        for name, total, own, has_failed in run.analyses.computations:
            self.records.append(
                TimingRecord(name, name, (), total, own, has_failed, (_ANALYSES, name))
            )
            watch.inner_seconds += own
        if watch.outer:
            watch.outer.inner_seconds += seconds
        own = max(0.0, seconds - watch.inner_seconds)
        self.records.append(
            TimingRecord(info.name, info.label, info.stages, seconds, own, failed, watch.path)
        )

    def render(self) -> Report:
        """A tree by stage, with total time, self time, and the share of each in the whole.

        A step that ran in several runs is one row. The result is a `str`.
        """
        if not self.records:
            return Report("No step has been timed.")
        root = _Node()
        for record in list(self.records):
            node = root
            node.seconds += record.self_seconds
            for label in record.path:
                node = node.children.setdefault(label, _Node())
                node.seconds += record.self_seconds
            node.records.append(record)
        if _ANALYSES in root.children:
            root.children[_ANALYSES] = root.children.pop(_ANALYSES)  # After the steps.
        heads = "Step", ">Total ms", ">Share", ">Self ms", ">Share", ">Runs", ""
        return as_report(Table(heads, list(_rows("Total", root, 0, root.seconds or 1.0))))


def _rows(label: str, node: _Node, depth: int, whole: float) -> Iterator[Row]:
    def figures(seconds: float) -> list[str]:
        return [f"{seconds * 1e3:,.3f}", f"{seconds / whole:.1%}"]

    own = ["", "", ""]
    if node.records:
        own = [*figures(sum(r.self_seconds for r in node.records)), str(len(node.records))]
    if any(record.failed for record in node.records):
        label += " (failed)"
    bar = {6: html_bar(node.seconds / whole, "8em")}
    yield Row([label, *figures(node.seconds), *own], "" if node.records else "bold", depth, bar)
    for child_label, child in node.children.items():
        yield from _rows(child_label, child, depth + 1, whole)
