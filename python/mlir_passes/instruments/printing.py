"""Printing the IR around steps."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple, TextIO

from ..display.diff.compare import Listing
from ..display.diff.unified import unified
from ..display.formats import one_line
from ..engine.instrument import PassInfo, PassInstrument
from ..engine.running.state import current_run
from ..ir.changes import fingerprint
from ..ir.text import to_bytes
from ..model.editing.index import Watchlist, as_targets
from ..model.errors import quoted
from ..model.ir import Operation
from ..model.targets import Target
from .limit import check_count

_COLOURS = {"+": 32, "-": 31, "@": 36}


def check_stream(file: TextIO | None) -> TextIO | None:
    """Returns a valid `file` argument."""
    import io

    if file is not None and (
        not hasattr(file, "write") or isinstance(file, io.RawIOBase | io.BufferedIOBase)
    ):
        raise TypeError(f"file must be a text stream, such as open(path, 'w'), got {quoted(file)}")
    return file


def is_terminal(file: TextIO | None) -> bool:
    """Whether a stream takes escape sequences."""
    isatty = getattr(file, "isatty", None)
    return bool(isatty and isatty()) and os.environ.get("TERM") != "dumb"


class StepFilter:
    """The steps to print around: all, none, or some targets."""

    def __init__(self, argument: str, targets: bool | Target | Iterable[Target]) -> None:
        self._is_all = targets is True
        self._list = Watchlist(argument, () if isinstance(targets, bool) else as_targets(targets))

    def __contains__(self, info: PassInfo) -> bool:
        run = current_run()
        if self not in run.state:
            run.state[self] = self._list.positions(run.index)
        return self._is_all or info.index in run.state[self]

    def warn_of_unmatched(self) -> None:
        """Warns of each target that no pipeline since the last call had, if there was any."""
        old, self._list = self._list, Watchlist(self._list.argument, self._list.targets)
        if old.seen:
            old.warn_of_unmatched()


class _Before(NamedTuple):
    fingerprint: int
    text: str


class PrintIR(PassInstrument):
    """Prints the IR before or after steps. By default that is after every step.

    Args:
        before: `True` for every step, or targets. A stage stands for each of its steps. A target
            that matched nothing by the time the instrument exits gives a `PipelineWarning`.
        after: Likewise. The IR after a step that failed is printed too.
        only_changed: Print nothing around a step that left the IR as it was.
        diff: After a step that changed the IR, print a unified diff in place of the IR.
        elide: Leave out constants of more than this many elements, and all resources.
        locations: Print locations.
        file: Any text stream. By default it is `sys.stderr`, as that is when a step runs.
    """

    def __init__(
        self,
        *,
        before: bool | Target | Iterable[Target] = False,
        after: bool | Target | Iterable[Target] | None = None,
        only_changed: bool = False,
        diff: bool = False,
        elide: int | None = None,
        locations: bool = False,
        file: TextIO | None = None,
    ) -> None:
        super().__init__()
        if after is None:
            after = diff or before is False
        self._before = StepFilter("PrintIR's before", before)
        self._after = StepFilter("PrintIR's after", after)
        self._only_changed = only_changed or diff
        self._diff = diff
        self._file = check_stream(file)
        self._flags: dict[str, Any] = {"enable_debug_info": bool(locations)}
        if elide is not None:
            self._flags["large_elements_limit"] = check_count("elide", elide)
        # In local scope no resources are printed, and there are no aliases to be renumbered.
        self._flags["use_local_scope"] = bool(diff) or elide is not None

    def exit_pass_ctx(self) -> None:
        """Warns of targets that matched nothing."""
        self._before.warn_of_unmatched()
        self._after.warn_of_unmatched()

    def run_before_pass(self, op: Operation, info: PassInfo) -> None:
        """Prints the IR, or keeps it until it is known whether the step changed it."""
        before, after = info in self._before, info in self._after
        if not self._only_changed:
            if before:
                self._print(f"Before {info.label}", self._text(op))
        elif before or after:
            text = self._text(op) if before or self._diff else ""
            current_run().state[self] = _Before(fingerprint(op), text)

    def run_after_pass(self, op: Operation, info: PassInfo) -> None:
        """Prints the step's result."""
        old = current_run().state.pop(self, None)
        if old is None or old.fingerprint != fingerprint(op):
            self._finish(op, info, old, f"After {info.label}", self._diff)

    def run_after_pass_failed(self, op: Operation, info: PassInfo, error: BaseException) -> None:
        """Prints what the step left. Invalid IR prints in generic form, so never as a diff."""
        if isinstance(error, Exception):  # Ctrl-C should not have to wait for a large module.
            old = current_run().state.pop(self, None)
            self._finish(op, info, old, f"After {info.label} Failed", False)

    def _finish(
        self, op: Operation, info: PassInfo, old: _Before | None, title: str, diff: bool
    ) -> None:
        if old and info in self._before:
            self._print(f"Before {info.label}", old.text)
        if info in self._after:
            text = self._text(op)
            self._print(title, self._difference(old.text, text) if old and diff else text)

    def _text(self, op: Operation) -> str:
        # The host would raise on a name or a string that is not UTF-8.
        return to_bytes(op, **self._flags).decode(errors="backslashreplace").rstrip("\n")

    def _difference(self, old: str, new: str) -> str:
        lines = unified(Listing(old), Listing(new)).split("\n")
        if is_terminal(self._file or sys.stderr) and not os.environ.get("NO_COLOR"):
            lines = [
                f"\x1b[{_COLOURS[line[0]]}m{line}\x1b[0m" if line[0] in _COLOURS else line
                for line in lines
            ]
        return "\n".join(lines)

    def _print(self, title: str, text: str) -> None:
        file = sys.stderr if self._file is None else self._file
        if file is None:  # A program without a console.
            return
        # One write keeps threads apart; the flush keeps the dump if the next pass crashes.
        file.write(f"// -----// IR Dump {one_line(title)} //----- //\n{text}\n\n")
        if hasattr(file, "flush"):
            file.flush()
