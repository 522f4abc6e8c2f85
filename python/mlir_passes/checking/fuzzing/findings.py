"""What `fuzz` returns."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, overload

from ...debug.searching.lit_case import lit_case
from ...engine.instrument import PassInfo
from ...ir.text import to_text
from ...model.errors import warn
from .examining import Kind, Symptom
from .run_line import RunLine

_VERBS = {
    "miscompile": "miscompiles this program",
    "invalid IR": "makes invalid IR of this program",
    "exception": "raises an exception on this program",
    "crash": "crashes on this program",
    "hang": "hangs on this program",
}


class Finding:
    """One bug. Print it for the details.

    Attributes:
        kind: `"miscompile"`, `"invalid IR"`, `"exception"`, `"crash"` or `"hang"`.
        step: The step that goes wrong.
        module: A shrunk input of the pipeline that shows it.
    """

    __module__ = "mlir_passes"

    kind: Kind
    step: PassInfo
    module: Any

    def __init__(
        self, symptom: Symptom, module: Any, pattern: str | None, run_line: Callable[[], RunLine]
    ) -> None:
        """Use `fuzz`."""
        self.kind, self.step, self.module = symptom.kind, symptom.step, module
        who = self.step.label
        if pattern not in (None, self.step.name):
            who = f"the pattern {pattern} of {who}"
        self._notes = [f"{who} {_VERBS[self.kind]}", symptom.detail.rstrip()]
        self._run_line = run_line

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a lit test that fails until the bug is fixed.

        It warns, and says what to do, if the test cannot find a pass that is written in Python.
        """
        line, obstacles = self._run_line()
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(lit_case(line, [*self._notes, *obstacles], self.module))
        for obstacle in obstacles:
            warn(f"{os.fspath(path)}: {obstacle}")

    def __repr__(self) -> str:
        """The step, what goes wrong, and the program."""
        headline, detail = self._notes
        return f"{headline}\n{textwrap.indent(detail, '  ')}\n{to_text(self.module).rstrip()}"


class Findings(Sequence[Finding]):
    """One `Finding` for each cause, in the order in which they were found. False if empty.

    Attributes:
        programs: How many programs were tried.
        changed: How many of them the pipeline changed.
    """

    __module__ = "mlir_passes"

    programs: int
    changed: int

    def __init__(
        self, findings: Sequence[Finding], programs: int, changed: int, compared: int
    ) -> None:
        """Use `fuzz`."""
        self._findings, self._compared = list(findings), compared
        self.programs, self.changed = programs, changed

    @overload
    def __getitem__(self, index: int) -> Finding: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Finding]: ...
    def __getitem__(self, index: int | slice) -> Finding | Sequence[Finding]:
        return self._findings[index]

    def __len__(self) -> int:
        return len(self._findings)

    def __repr__(self) -> str:
        """The counts, and then each finding."""
        count = f"{len(self) or 'no'} finding{'s' * (len(self) != 1)}"
        summary = f"{count} in {self.programs:,} program{'s' * (self.programs != 1)}"
        summary += f", of which the pipeline changed {self.changed:,}"
        if self.changed and not self._compared:
            summary += "; no numbers were compared"
        elif self._compared < self.changed:
            summary += f"; the numbers of {self._compared:,} were compared"
        return "\n\n".join([summary, *map(repr, self)])
