"""Running a pipeline on a copy, and keeping what each step did."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from ...engine.instrument import PassInfo, PassInstrument, pass_clock
from ...engine.run import run_pipeline
from ...engine.running.native import Settings
from ...host import host_of
from ...host.internals import scratch
from ...host.internals.pass_dumps import dump_options
from ...model.errors import quoted, warn
from ...model.ir import IR
from ...model.items import Item
from ...model.pipeline import Pipeline, as_pipeline
from ...model.steps.data import print_nested
from ...model.targets import Ends
from ...trials.snapshot import ClonedSnapshot, checked_copy
from .imports import ImportTimer
from .inside import steps_inside, unusable_symbol
from .record import TraceStep
from .trace import Trace


def trace(op: IR, pipeline: Item | Iterable[Item], *, inside: bool = False) -> Trace:
    """Runs `pipeline` on a copy of `op`, and returns what each step did.

    A failure ends the trace and becomes its `error`; it is not raised.

    Args:
        op: A module, an operation or an op view. It is left as it is.
        pipeline: A list of items, pipeline text, a `Pipeline` or a registered name.
        inside: Also record the passes within the host's registered pipelines. Those still run
            whole, so the result is the same. Needs MLIR's IR printing into files, which 19 lacks.

    Raises:
        PipelineError: The pipeline is wrong.
    """
    return record(op, as_pipeline(pipeline), Ends(), inside=inside)


def record(
    op: IR, steps: Pipeline, ends: Ends, *, inside: bool, instruments: Iterable[Any] = ()
) -> Trace:
    """`trace`, of a range of the pipeline."""
    host = host_of(op)
    if inside and not host.has_tree_printing:
        raise NotImplementedError(
            "looking inside a step needs IR printing into a tree of files, which this version of "
            f"{host.package} lacks; expand() can take many registered pipelines apart instead"
        )
    copy = checked_copy(op)
    error = None
    with ExitStack() as stack:
        folder = stack.enter_context(scratch.folder()) if inside else None
        imports = stack.enter_context(ImportTimer())
        recorder = _Recorder(copy, folder and os.path.join(folder, "dumps"), imports)
        features = (("enable_ir_printing", (), recorder.printing),) if inside else ()
        try:
            run_pipeline(
                copy,
                steps,
                ends=ends,
                instruments=[*instruments, recorder],
                settings=Settings(features=features),
            )
        except Exception as raised:
            if not recorder.steps:
                raise
            error = raised
    return Trace(steps.name or "Pipeline trace", recorder.start, recorder.steps, error)


class _Recorder(PassInstrument):
    """Takes a snapshot after each step that changed the IR."""

    name = "trace"

    def __init__(self, op: IR, dumps: str | None, imports: ImportTimer) -> None:
        self.start = self._latest = ClonedSnapshot(host_of(op).clone(op), untouched=True)
        self.steps: list[TraceStep] = []
        self.printing: dict[str, Any] = {}
        """The arguments of the host's IR printing for the step that is about to run."""
        self._op = op
        self._host = self.start.host
        self._dumps = dumps
        self._imports = imports
        self._began = 0.0

    def run_before_pass(self, op: IR, info: PassInfo) -> None:
        if self._dumps:
            hides_passes = (
                info.name.startswith("any(") or self._host.kind_of(info.name) == "pipeline"
            )
            if hides_passes and (symbol := unusable_symbol(self._latest)):
                hides_passes = False
                warn(
                    f"cannot look inside {info.label!r}: MLIR names a folder after each symbol, "
                    f"and {quoted(symbol)} cannot be the name of one"
                )
            self.printing.update(dump_options(self._host, self._dumps, enabled=hides_passes))
        if self._host.kind_of(info.name) is None and "(" not in info.name:
            op.operation.context.load_all_available_dialects()  # The first Python pass would pay.
        self._began = self._clock()

    def _clock(self) -> float:
        """It stands still during hooks and imports."""
        return pass_clock() - self._imports.seconds

    def run_after_pass(self, op: IR, info: PassInfo) -> None:
        seconds = self._clock() - self._began
        after = ClonedSnapshot(self._host.clone(op), untouched=True)
        self._record(info, seconds, after if after.differs_from(self._latest) else self._latest)

    def run_after_pass_failed(self, op: IR, info: PassInfo, error: BaseException) -> None:
        if isinstance(error, Exception):
            seconds = self._clock() - self._began
            self._record(info, seconds, ClonedSnapshot(self._op, failed=True), failed=True)

    def _record(
        self, info: PassInfo, seconds: float, after: ClonedSnapshot, *, failed: bool = False
    ) -> None:
        before, self._latest = self._latest, after
        options = " ".join(f"{key}={value}" for key, value in info.options.items())
        text = print_nested([(info.nesting, f"{info.name}{{{options}}}" if options else info.name)])
        step = TraceStep(info.label, info.stages, max(0, seconds), failed, text, before, after)
        if self._dumps and os.path.isdir(self._dumps):
            step = replace(step, _inner=steps_inside(step, before, self._dumps))
            shutil.rmtree(self._dumps)
        self.steps.append(step)
