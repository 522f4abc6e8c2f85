"""The library's exceptions, and the pieces that their messages are made of."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path
    from types import FrameType, TracebackType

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
    _subjects: Collection[int] = ()
    """The addresses of the operations that were given as `at`, as many may share a location."""

    @property
    def error_diagnostics(self) -> list[Diagnostic]:
        """The errors among `diagnostics`."""
        return [diagnostic for diagnostic in self.diagnostics if diagnostic._kind == "error"]


class TextSpan(NamedTuple):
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


def pipeline_error(what: str, place: TextSpan | None = None, *advice: str) -> PipelineError:
    """An error that says what is wrong, where, and what to do."""
    return PipelineError("\n".join(str(line) for line in (what, place, *advice) if line))


def quoted(value: Any) -> str:
    """`repr`, of bounded length."""
    text = repr(value)
    return text if len(text) <= 120 else f"{text[:117]}..."


def did_you_mean(
    name: str, candidates: Iterable[str], prefix: str = "", cutoff: float = 0.6
) -> str:
    """A line that names the nearest candidate, or nothing if none is near."""
    import difflib

    by_key = {candidate.lower(): candidate for candidate in candidates}
    nearest = difflib.get_close_matches(name[:200].lower(), by_key, 1, cutoff)
    return f"did you mean {prefix + by_key[nearest[0]]!r}?" if nearest else ""


def listing(names: Sequence[str], limit: int = 100) -> str:
    """Names separated by commas, of which only the first `limit` are spelled out."""
    rest = f", and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def _package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def warn(message: str) -> None:
    """Issues a `PipelineWarning` at the innermost caller outside the library."""
    frame, level = sys._getframe(), 1
    while frame.f_back and _package_of(frame) == "mlir_passes":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PipelineWarning, stacklevel=level)


def user_frames(error: BaseException) -> TracebackType | None:
    """The traceback of `error`, from the first frame that is neither the library's nor Python's."""
    entry, hidden = error.__traceback__, {"mlir_passes", *sys.stdlib_module_names}
    while entry and _package_of(entry.tb_frame) in hidden and not sys.flags.dev_mode:
        entry = entry.tb_next
    return entry


def user_traceback(error: BaseException) -> str:
    """`error` as Python prints it, with only those frames."""
    import traceback

    return "".join(traceback.format_exception(type(error), error, user_frames(error))).rstrip()


def add_note(error: BaseException, note: str) -> None:
    """Adds a note once, however often the same exception object is raised."""
    try:
        if note not in getattr(error, "__notes__", ()):
            error.add_note(note)
    except (AttributeError, TypeError):  # A frozen exception.
        pass
