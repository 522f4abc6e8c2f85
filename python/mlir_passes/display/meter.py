"""Progress on standard error, for searches and for the debugging commands."""

from __future__ import annotations

import contextlib
import sys
import threading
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
        with _lines() as show:
            yield show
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


@contextlib.contextmanager
def _lines() -> Iterator[Meter]:
    """A thread writes them, so that they also come during one long piece of work."""
    latest, has_ended, began = [""], threading.Event(), time.monotonic()

    def repeat() -> None:
        while not has_ended.wait(_SECONDS_BETWEEN_LINES):
            if latest[0]:
                note("progress", f"{one_line(latest[0])} ({time.monotonic() - began:.0f} s)")

    def show(text: str, done: int, total: int | None) -> None:
        latest[0] = text

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield show
    finally:
        has_ended.set()
        thread.join()
