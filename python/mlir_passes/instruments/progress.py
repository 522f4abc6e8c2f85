"""A progress bar."""

from __future__ import annotations

import bisect
import html
import os
import sys
import time
from typing import Any, TextIO

from ..display.formats import html_bar, one_line
from ..engine.instrument import PassInfo, PassInstrument
from ..engine.running.state import Run, current_run
from ..model.interrupts import InterruptSafeLock
from ..model.ir import Operation
from .printing import check_stream, is_terminal

_ERASE_LINE = "\r\x1b[2K"
_BAR_CELLS = 24
# Every step is drawn, since any may be the long one, until that would flood the display.
_FREE_DRAWS = 300
_SECONDS_BETWEEN_DRAWS = 0.05


class _Terminal:
    """One line, erased between steps so that it does not run into what hooks print.

    `rich.progress` would replace `sys.stderr`, and hide the cursor for good if a pass crashes.
    """

    def __init__(self, file: TextIO) -> None:
        from rich.console import Console

        self._file = file
        self._console = Console(file=file, force_terminal=True, force_jupyter=False)
        self._is_drawn = False

    def draw(self, share: float, text: str) -> None:
        from rich.text import Text

        done = round(share * _BAR_CELLS)
        full, empty = "#-" if self._console.options.ascii_only else "━─"
        line = Text.assemble((full * done, "blue"), (empty * (_BAR_CELLS - done), "dim"), " ", text)
        line.truncate(self._width() - 1)  # A line that wraps cannot be erased.
        with self._console.capture() as capture:
            self._console.print(line, end="", soft_wrap=True)
        encoding = self._console.encoding
        self._write(capture.get().encode(encoding, "replace").decode(encoding))

    def _width(self) -> int:
        try:
            return os.get_terminal_size(self._file.fileno()).columns or self._console.width
        except (AttributeError, OSError, ValueError):
            return self._console.width

    def _write(self, line: str) -> None:
        self._file.write(_ERASE_LINE + line)
        self._file.flush()
        self._is_drawn = bool(line)

    def erase(self) -> None:
        if self._is_drawn:
            self._write("")

    def finish(self, share: float, text: str) -> None:
        self.erase()


class _Notebook:
    """One output that is updated in place, and stays. It needs no widgets."""

    def __init__(self) -> None:
        self._handle: Any = None

    def draw(self, share: float, text: str) -> None:
        markup = f"<div>{html_bar(share, '16em')} {html.escape(text)}</div>"
        bundle = {"text/html": markup, "text/plain": text}
        if self._handle is None:
            display = sys.modules["IPython.display"].display
            self._handle = display(bundle, raw=True, display_id=True)
        else:
            self._handle.update(bundle, raw=True)

    def erase(self) -> None:
        """Other output goes below the bar, so there is no need."""

    finish = draw


def _in_notebook() -> bool:
    shell = "IPython.display" in sys.modules and sys.modules["IPython"].get_ipython()
    return hasattr(shell, "kernel")


class Progress(PassInstrument):
    """Shows a bar with the current step, on a terminal or in a notebook. In a pipe it is silent.

    It follows one run at a time: not those that a pass starts, nor another thread's meanwhile.

    Args:
        file: The terminal to draw on. By default it is the notebook, or else `sys.stderr`.
    """

    def __init__(self, *, file: TextIO | None = None) -> None:
        super().__init__()
        self._file = check_stream(file)
        self._display: _Terminal | _Notebook | None = None
        self._lock = InterruptSafeLock()
        self._run: Run | None = None
        self._started = self._drawn_at = 0.0
        self._draws = self._done = 0
        self._label = ""

    def enter_pass_ctx(self) -> None:
        """Chooses where to draw."""
        file = sys.stderr if self._file is None else self._file
        self._draws = 0
        if self._file is None and _in_notebook():
            self._display = _Notebook()
        else:
            self._display = _Terminal(file) if is_terminal(file) else None

    def run_before_pass(self, op: Operation, info: PassInfo) -> None:
        """Shows the step."""
        run = current_run()
        if self._display is None:
            return
        with self._lock:
            if self._run is None:
                self._run, self._started = run, time.perf_counter()
                run.cleanup.push(self._finish)
        if self._run is not run:
            return
        self._done = bisect.bisect_left(run.positions, info.index)
        self._label = one_line(" > ".join((*info.stages, info.label)))
        now, total = time.perf_counter(), len(run.positions)
        if self._draws < _FREE_DRAWS or now - self._drawn_at > _SECONDS_BETWEEN_DRAWS:
            self._draws, self._drawn_at = self._draws + 1, now
            text = f"{self._done + 1}/{total}  {now - self._started:.1f} s  {self._label}"
            self._display.draw(self._done / total, text)

    def run_after_pass(self, op: Operation, info: PassInfo) -> None:
        """Makes way for other output."""
        if self._display and self._run is current_run() and self._draws < _FREE_DRAWS:
            self._display.erase()

    def run_after_pass_failed(self, op: Operation, info: PassInfo, error: BaseException) -> None:
        """Makes way for other output."""
        if self._display and self._run is current_run():
            self._display.erase()

    def _finish(self, kind: object, error: BaseException | None, traceback: object) -> None:
        run, self._run = self._run, None
        if run and self._display:
            total = len(run.positions)
            done, outcome = (self._done, f"stopped at {self._label}") if error else (total, "done")
            seconds = time.perf_counter() - self._started
            self._display.finish(done / total, f"{done}/{total}  {seconds:.1f} s  {outcome}")
