"""Making a pass of a schedule in the transform dialect."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..engine.body import PassBody
from ..engine.guard import position
from ..engine.planning.checks import check_operations
from ..engine.running.calls import ExternalPass
from ..host import Host, host_of
from ..host.interpreter import has_interpreter, interpret
from ..ir.attributes import attribute
from ..ir.changes import outline_fingerprint
from ..ir.walk import find
from ..model.diagnostic import file_positions
from ..model.errors import listing, pipeline_error, quoted
from ..model.ir import IR
from ..model.step import Step
from ..model.steps.nesting import MODULE
from .schedule_progress import Progress, sequences_of

TRANSFORM = "transform"
_ENTRY = "__transform_main"
_UNNAMED = "<schedule>"
_IDLE = "check that the program has the operations that the schedule matches, at this step"


@dataclass(frozen=True)
class Schedule(PassBody):
    """The body of a `transform` step. It holds text, so it pickles and serves any context."""

    text: str
    source: str
    """What locations call the text."""

    kind = "schedule"
    reentrant = True  # A schedule loads dialects, and may run passes.

    def check(self, host: Host, context: Any, root: Any) -> None:
        """Refuses a host without the interpreter, and a match of an unknown operation."""
        if not has_interpreter(host):
            raise pipeline_error(
                f"a schedule needs the transform dialect's interpreter, which {host.package} lacks",
                None,
                "run this step with a host that has it, such as mlir, iree.compiler or torch_mlir",
            )
        with host.backend.exclusive(context), suppress(host.ir.MLIRError):  # The run reports it.
            parsed = host.ir.Operation.parse(self.text, source_name=self.source, context=context)
            for each in find(parsed, "transform.*"):
                asker = f"the schedule{position(each)} matches"
                check_operations(host, context, root, _names_in(each), asker)

    def __call__(self, op: Any, pass_: ExternalPass) -> None:
        host, context = host_of(op), op.context
        with host.backend.exclusive(context), Progress(host, context) as progress:
            try:
                parsed = host.ir.Operation.parse(
                    self.text, source_name=self.source, context=context
                )
            except host.ir.MLIRError as error:
                for each in error.error_diagnostics:
                    pass_.signal_pass_failure(each.message, at=each.location)
            else:
                schedule = parsed.operation
                if (entry := _entry(schedule, pass_)) is None:
                    return
                progress.follow(schedule, entry)
                before = outline_fingerprint(op)
                if interpret(host, op, entry, schedule):
                    pass_._expect_change(outline_fingerprint(op) != before, _IDLE)
                    return
        self._fail(pass_, progress)

    def _fail(self, pass_: ExternalPass, progress: Progress) -> None:
        """Fails the pass, and shows the schedule's line unless MLIR's own error does."""
        pass_.signal_pass_failure()
        reached, errors = progress.reached, progress.errors
        for location in [reached.location] if reached else errors:
            file, line, _ = next(file_positions(location), ("", 0, 0))
            if file == self.source and line and not os.path.isfile(file):
                shown = self.text.split("\n")[line - 1].strip()[:200]
                return pass_.signal_pass_failure(f"the schedule failed at: {shown}", at=location)
        if reached and reached.location not in errors:
            pass_.signal_pass_failure(f"the schedule failed at {reached.name}", at=reached.location)


def _names_in(op: Any) -> list[str]:
    """The operations of the program that one of the schedule names, by an attribute or a type."""
    listed = [attribute(op, name) for name in ("ops", "op_names", "op_name")]
    texts = [str(each) for each in listed if each is not None]
    texts += [str(each.type) for each in op.results if str(each.type).startswith("!transform.op<")]
    return re.findall(r'"([^"]*)"', " ".join(texts))


def _entry(schedule: Any, pass_: ExternalPass) -> Any:
    """The sequence to start with. If there is none, fails the pass and gives `None`."""
    named = sequences_of(schedule)
    found = [named[_ENTRY]] if _ENTRY in named else list(named.values())
    if not named:
        found = [op for op in find(schedule, "transform.sequence") if op.parent == schedule]
    where = schedule
    if schedule.name != MODULE:
        problem = "a schedule is a `module attributes {transform.with_named_sequence} {...}`"
    elif len(found) != 1:
        others = f", only {listing([f'@{name}' for name in named])}" if named else ""
        problem = f"the schedule has no `transform.named_sequence @{_ENTRY}` to start with{others}"
    elif [len(block.arguments) for block in found[0].regions[0].blocks] != [1]:
        problem = "the sequence to start with needs a body, and one argument for the IR's root"
        where = found[0]
    else:
        return found[0]
    pass_.signal_pass_failure(problem, at=where)
    return None


def transform(schedule: str | os.PathLike[str] | IR, name: str | None = None) -> Step:
    """A step that applies a schedule in the transform dialect.

    The schedule is read now, and parsed for each run, so it stays out of the IR and the context.
    If it is wrong or does not apply, the step fails with the schedule's line.

    Args:
        schedule: Its text, the `Path` of a file, or a module. It starts at the named sequence
            `@__transform_main`, or at its only sequence.
        name: The name of the step; by default `transform`.
    """
    if not isinstance(name, str | None):
        raise TypeError(f"the name of a pass is a str, got {quoted(name)}")
    home = sys._getframe(1).f_globals.get("__name__", "")  # It may register the step.
    return Schedule(*_read(schedule)).step(name or TRANSFORM, home)


def _read(schedule: str | os.PathLike[str] | IR) -> tuple[str, str]:
    """The text, and what to call it."""
    if isinstance(schedule, os.PathLike):
        source = os.fsencode(schedule).decode(errors="replace")  # A location holds only UTF-8.
        try:
            return Path(schedule).read_text("utf-8-sig"), source
        except UnicodeDecodeError:
            what = f"the schedule '{source}' is not UTF-8 text"
            raise pipeline_error(what, None, "save it as UTF-8, and not as bytecode") from None
    if not isinstance(schedule, str):
        if not hasattr(schedule, "operation"):
            raise TypeError(f"a schedule is text, a Path or a module, got {quoted(schedule)}")
        return schedule.operation.get_asm(enable_debug_info=True), _UNNAMED
    if schedule.endswith(".mlir") and "\n" not in schedule:
        what = f"a str is the text of a schedule, and {quoted(schedule)} looks like a file's name"
        raise pipeline_error(what, None, f"write transform(Path({quoted(schedule)}))")
    return schedule, _UNNAMED
