"""Writes the CHECK lines of one test."""

from __future__ import annotations

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...model.files import replace_file
from ..tools import run_filecheck
from .errors import CannotUpdate, NothingToUpdate, excerpt
from .prefixes import prefixes_of, sharing
from .run_lines import Run, Script
from .source import Source
from .writing import with_checks

_HOW_TO_OVERWRITE = "`mlir-passes update-checks --overwrite` replaces them"


@dataclass(frozen=True)
class Outcome:
    """What an update did."""

    is_changed: bool
    warnings: list[str]

    def __str__(self) -> str:
        return "updated" if self.is_changed else "up to date"


def update_test(test: Any, *, overwrite: bool = False) -> Outcome:
    """Runs lit's `test`, and replaces its file by one whose CHECK lines match.

    Raises:
        CannotUpdate: It did not work, and the file is as it was.
        NothingToUpdate: The test does not use FileCheck on itself, or lit would not run it.
    """
    path = Path(test.getSourcePath())
    try:
        original = path.read_bytes()
    except OSError as error:
        raise CannotUpdate(error.strerror) from None
    if re.search(rb"RUN:[^\n]*\r[^\r\n]", original):
        raise CannotUpdate("its lines end with CR alone, which lit cannot read; use LF or CRLF")
    old = Source(original)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        script = Script(test, scratch / "first")
        if not script.runs:
            raise NothingToUpdate("no RUN line has `FileCheck %s`")
        runs = script.runs if overwrite else _runs_without_handwriting(old, script.runs)
        script.run()

        prefixes = prefixes_of(runs)
        kept = [prefix for prefix in prefixes_of(script.runs) if prefix not in prefixes]
        replaced = {*prefixes, *old.generated_prefixes}.difference(kept)
        new, warnings = with_checks(old.without(replaced), runs, (*prefixes, *kept))
        if kept:
            warnings.append(
                f"the hand-written lines for {', '.join(kept)} stay; {_HOW_TO_OVERWRITE}"
            )
        if old.is_edited and not overwrite:
            _refuse_to_lose_edits(old, new, replaced)

        draft = _draft(path, new.data, scratch / "draft")
        again = script
        if new.data != original:  # The tools read the new lines too, so they must run again.
            again = Script(test, scratch / "second", draft)
            again.run()
        _verify(again.runs, script.runs, draft, test.config.environment)
    if new.data != original:
        if path.read_bytes() != original:
            raise CannotUpdate("it changed while its RUN lines ran; try again")
        replace_file(os.path.realpath(path), new.data)
    return Outcome(new.data != original, warnings)


def _runs_without_handwriting(source: Source, runs: list[Run]) -> list[Run]:
    foreign = set(prefixes_of(runs)).difference(source.generated_prefixes)
    by_hand = source.check_lines(foreign)
    kept = sharing(runs, {line.prefix for line in by_hand})
    if len(kept) == len(runs):
        raise CannotUpdate(
            f"it has hand-written CHECK lines, the first on line {by_hand[0].row + 1}; "
            + _HOW_TO_OVERWRITE
        )
    return [run for run in runs if run not in kept]


def _refuse_to_lose_edits(old: Source, new: Source, prefixes: set[str]) -> None:
    """Which lines were edited is unknown, so all must stay. Deleting a test case is thus fine."""
    staying = {line.text for line in new.check_lines(prefixes)}
    for line in old.check_lines(prefixes):
        if line.text not in staying:
            raise CannotUpdate(
                f"its CHECK lines have been edited by hand, and line {line.row + 1} would be lost; "
                + _HOW_TO_OVERWRITE
            )


def _draft(path: Path, data: bytes, folder: Path) -> Path:
    """A file with `data`, the name of `path`, and links to the neighbours that it may include."""
    folder.mkdir()
    for neighbour in path.parent.iterdir():
        if neighbour != path:
            (folder / neighbour.name).symlink_to(neighbour)
    (folder / path.name).write_bytes(data)
    return folder / path.name


def _verify(runs: list[Run], earlier: list[Run], draft: Path, environment: dict[str, str]) -> None:
    for run, earlier_run in zip(runs, earlier, strict=True):
        flags = [flag for flag in run.flags if not flag.lstrip("-").startswith("dump-input")]
        flags.append("--dump-input=never")
        status, message = run_filecheck(run.output, str(draft), flags, environment)
        if status == 0:
            continue
        problem = "FileCheck would fail on the new file"
        if run.masked_output != earlier_run.masked_output:
            problem = "its output differs from one run to the next, so write its checks by hand"
        message = message.replace(str(draft), "<new file>")
        raise CannotUpdate(f"{problem} ({run.where}):\n{excerpt(message)}")
