"""Instruments that environment variables turn on, in a program that knows nothing of them.

This module is imported by the first run that finds one of them set.
"""

from __future__ import annotations

import atexit
import functools
import os
import sys
from collections.abc import Sequence

from ..engine import environment as variables
from ..engine.environment import folder_setting, setting
from ..engine.instrument import PassInstrument
from ..model.errors import quoted
from ..model.syntax.options import split_list
from .dump import DumpIR
from .printing import PrintIR, StepFilter
from .timing import PassTimingInstrument

_ON = ("1", "true", "yes", "on", "all")


class _TimingReport(PassTimingInstrument):
    """Prints its report when its run ends."""

    def exit_pass_ctx(self) -> None:
        if self.records and sys.stderr is not None:
            print(self.render(), file=sys.stderr, flush=True)


class _ProgramPrinter(PrintIR):
    """Lasts as long as the program, whose pipelines need not all have each target."""

    def __init__(self, before: str, after: str, changed: str, elide: str) -> None:
        if elide and not elide.isdecimal():
            raise ValueError(f"{variables.ELIDE} is {quoted(elide)}, expected a number of elements")
        diff = changed.lower() == "diff"
        super().__init__(
            only_changed=diff or _switch(variables.CHANGED, changed, "0, 1 or diff"),
            diff=diff,
            elide=int(elide) if elide else None,
        )
        self.name = "the PrintIR that MLIR_PASSES_PRINT_* asks for"
        self._before = StepFilter(variables.BEFORE, _targets(before))
        self._after = StepFilter(variables.AFTER, _targets(after) if after else diff or not before)
        atexit.register(super().exit_pass_ctx)

    def exit_pass_ctx(self) -> None:
        pass


def _switch(variable: str, value: str, expected: str) -> bool:
    if value and value.lower() not in _ON:
        raise ValueError(f"{variable} is {quoted(value)}, expected {expected}")
    return bool(value)


def _targets(value: str) -> bool | list[str]:
    return value.lower() in _ON or [name.strip() for name in split_list(value) if name.strip()]


_printer = functools.cache(_ProgramPrinter)
_dumper = functools.cache(DumpIR)


def current() -> Sequence[PassInstrument]:
    """The instruments for one run."""
    found: list[PassInstrument] = []
    printing = setting(variables.BEFORE), setting(variables.AFTER), setting(variables.CHANGED)
    if any(printing):
        found.append(_printer(*printing, os.environ.get(variables.ELIDE, "").strip()))
    if directory := folder_setting(variables.DUMP_DIR):
        found.append(_dumper(directory))
    if _switch(variables.TIMING, setting(variables.TIMING), "0 or 1"):
        found.append(_TimingReport())
    return found
