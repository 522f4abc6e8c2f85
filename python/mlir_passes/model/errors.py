"""The library's exceptions, and the pieces that their messages are made of."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path

    from .diagnostic import Diagnostic


class Error(Exception):
    """The base of `PipelineError` and `PassFailure`."""

    __module__ = "mlir_passes"


class PipelineError(Error, ValueError):
    """The pipeline is wrong. Raised before any IR changes."""

    __module__ = "mlir_passes"


class PipelineWarning(UserWarning):
    """Something that was asked for had no effect."""

    __module__ = "mlir_passes"


class PassFailure(Error):
    """A pass failed or left invalid IR. What is raised is also the host's `ir.MLIRError`.

    Attributes:
        pass_name: The pass that failed, or `None` if the host cannot tell.
        diagnostics: Everything that the failed run emitted, in order.
        error_diagnostics: The errors among them.
        message: The host's headline, without the pass or the diagnostics.
        reproducer: The file that replays the failure, if one was asked for.
    """

    __module__ = "mlir_passes"

    message = "Failure while executing pass pipeline"
    pass_name: str | None = None
    diagnostics: Sequence[Diagnostic] = ()
    reproducer: Path | None = None

    @property
    def error_diagnostics(self) -> list[Diagnostic]:
        """The errors among `diagnostics`."""
        return [diagnostic for diagnostic in self.diagnostics if diagnostic._kind == "error"]


class Place(NamedTuple):
    """A span of pipeline text."""

    text: str
    start: int
    stop: int

    def __str__(self) -> str:
        """The line that holds the span, cut down to its surroundings, over a row of carets."""
        margin = 60
        line_start = self.text.rfind("\n", 0, self.start) + 1
        line_stop = self.text.find("\n", self.start)
        line_stop = len(self.text) if line_stop < 0 else line_stop
        stop = min(self.stop, line_stop, self.start + margin)
        left, right = max(line_start, self.start - margin), min(line_stop, stop + margin)
        head = "..." if left > line_start else ""
        if "\n" in self.text.strip():
            number = self.text.count("\n", 0, self.start) + 1
            head = f"line {number}: {head}"
        shown = "".join(c if c.isprintable() else " " for c in self.text[left:right])
        carets = " " * (len(head) + self.start - left) + "^" * max(1, stop - self.start)
        return f"  {head}{shown}{'...' if right < line_stop else ''}\n  {carets}"


def pipeline_error(what: str, place: Place | None = None, *advice: str) -> PipelineError:
    """An error that says what is wrong, where, and what to do."""
    return PipelineError("\n".join(str(line) for line in (what, place, *advice) if line))


def quoted(value: Any) -> str:
    """`repr`, of bounded length."""
    text = repr(value)
    return text if len(text) <= 120 else f"{text[:117]}..."


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """A line that names the nearest candidate, or nothing if none is near."""
    import difflib

    by_key = {candidate.lower(): candidate for candidate in candidates}
    nearest = difflib.get_close_matches(name[:200].lower(), by_key, n=1)
    return f"did you mean {by_key[nearest[0]]!r}?" if nearest else ""


def listing(names: Sequence[str], limit: int = 100) -> str:
    """Names separated by commas, of which only the first `limit` are spelled out."""
    rest = f", and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def warn(message: str) -> None:
    """Issues a `PipelineWarning` at the innermost caller outside the library."""
    package = os.path.dirname(os.path.dirname(__file__)) + os.sep
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PipelineWarning, stacklevel=level)
