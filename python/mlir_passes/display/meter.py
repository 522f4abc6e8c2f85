"""Progress on standard error, for searches and for the debugging commands."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from .formats import one_line

Meter = Callable[[str, int, int | None], None]
"""Takes what is being done, how much is done, and the total if that is known."""

_SECONDS_BETWEEN_LINES = 5


def note(kind: str, message: object) -> None:
    """Writes a line that has no place in a result."""
    if sys.stderr is not None:
        print(f"mlir-passes: {kind}: {message}", file=sys.stderr, flush=True)


@contextlib.contextmanager
def meter() -> Iterator[Meter]:
    """A bar on a terminal, which goes when the work is done. In a log, a line now and then."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield _lines()
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(
        progress.BarColumn(24),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        console.show_cursor()  # A pass that crashes would leave it hidden.
        task = bar.add_task("starting", total=None)
        yield lambda text, done, total: bar.update(
            task, description=one_line(text), completed=done, total=total
        )


def _lines() -> Meter:
    last = time.monotonic()

    def show(text: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            note("progress", one_line(text))

    return show
