"""Saving the IR after each step."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from ..display.formats import one_line
from ..engine.instrument import PassInfo, PassInstrument
from ..engine.running.state import current_run
from ..host.changing.links import enclosing
from ..ir.changes import fingerprint
from ..ir.text import print_to
from ..model.interrupts import InterruptSafeLock
from ..model.ir import Operation

if TYPE_CHECKING:
    from pathlib import Path

_LONGEST_STEM = 80
_NUMBERED = re.compile(r"([0-9]{4,9})-.*\.mlir")


class DumpRecord(NamedTuple):
    """One file."""

    label: str | None
    """What to give as `after=` to resume from it. `None` for the input of a whole pipeline."""
    path: Path


class DumpIR(PassInstrument):
    """Writes a run's input, and the IR as each step ends, to numbered files.

    Each file is complete, with locations, so a run can resume from it with `after=`. Numbers go
    on from the highest in the directory; no file is ever replaced or deleted. A step that fails
    writes nothing, so the last file is its input.

    Args:
        directory: Made if it is missing.
        only_changed: Write nothing after a step that left the IR as it was.

    Attributes:
        records: A `DumpRecord` for each file that was written.
    """

    def __init__(self, directory: str | os.PathLike[str], *, only_changed: bool = False) -> None:
        from pathlib import Path

        super().__init__()
        self._directory = Path(directory).expanduser().absolute()
        self._only_changed = only_changed
        self._lock = InterruptSafeLock()
        self._number: int | None = None
        self.records: list[DumpRecord] = []

    def run_before_pass(self, op: Operation, info: PassInfo) -> None:
        """Writes the input, before a run's first step."""
        run = current_run()
        if self not in run.state:
            self._directory.mkdir(parents=True, exist_ok=True)
            self._write(op, "input", run.index.labels[info.index - 1] if info.index else None)
        run.state[self] = self._only_changed and fingerprint(op)

    def run_after_pass(self, op: Operation, info: PassInfo) -> None:
        """Writes the step's result."""
        if not self._only_changed or current_run().state[self] != fingerprint(op):
            self._write(op, info.label, info.label)

    def _create(self, title: str) -> tuple[Path, BinaryIO]:
        """A new file, with the next number and a name that is safe on any file system."""
        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", title).strip("_")[:_LONGEST_STEM] or "pass"
        with self._lock:
            if self._number is None:
                matches = map(_NUMBERED.fullmatch, os.listdir(self._directory))
                self._number = max((int(match[1]) for match in matches if match), default=-1)
            while True:
                self._number += 1
                path = self._directory / f"{self._number:04}-{stem}.mlir"
                try:
                    return path, path.open("xb")
                except FileExistsError:
                    continue

    def _write(self, op: Operation, title: str, label: str | None) -> None:
        heading = "the input" if label is None else f"resume with after={label!r}"
        # An inner operation may not parse without the symbols around it.
        *_, outermost = enclosing(op)
        if outermost is not op:
            heading += f", on the {op.name} at {op.location}"
        path, file = self._create(title)
        try:
            with file:
                file.write(f"// mlir-passes: {one_line(heading)}\n".encode())
                print_to(file, outermost, enable_debug_info=True)
        except BaseException:
            path.unlink(missing_ok=True)  # Half a file is no place to resume.
            raise
        self.records.append(DumpRecord(label, path))
