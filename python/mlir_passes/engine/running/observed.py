"""The run that a hook is called for: what the built-in instruments need beyond a `PassInfo`."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from ...model.pipeline import Pipeline


class ObservedRun(NamedTuple):
    """One run with hooks. State that is kept here is apart from other threads' and runs'."""

    pipeline: Pipeline
    positions: Sequence[int]
    """The steps that will be offered to the hooks, in order."""
    outer: ObservedRun | None
    """The run whose reentrant pass, or hook, started this one."""
    state: dict[object, Any]
    """By instrument."""
    cleanup: ExitStack
    """Closed when the run ends, however it ends."""


class _Current(threading.local):
    run: ObservedRun | None = None


_current = _Current()


@contextmanager
def observed_run(pipeline: Pipeline, positions: Sequence[int]) -> Iterator[None]:
    """Makes a run current on this thread."""
    outer = _current.run
    with ExitStack() as cleanup:
        _current.run = ObservedRun(pipeline, positions, outer, {}, cleanup)
        try:
            yield
        finally:
            _current.run = outer


def current_run() -> ObservedRun:
    """The innermost run of this thread."""
    if _current.run is None:
        raise RuntimeError(
            "a built-in instrument's hooks can only be called during a run; "
            "give it to PassContext(instruments=...) or to run(op, instruments=...)"
        )
    return _current.run
