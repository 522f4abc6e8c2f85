"""Calling host code that may abort or hang, at the cost of one result and not of the process.

This forks, which leaves MLIR's threads behind: the child may use only contexts that have none.
"""

from __future__ import annotations

import contextlib
import os
import resource
import signal
from collections.abc import Callable, Sequence
from typing import TypeVar

SECONDS_PER_ITEM = 20

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def die_quickly() -> None:
    """Some hosts print a stack trace when they crash, which takes seconds and looks like a hang."""
    for name in ("SIGABRT", "SIGALRM", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGTRAP"):
        signal.signal(getattr(signal, name), signal.SIG_DFL)


def die_quietly() -> None:
    """For a child whose crash is an answer: it leaves no message and no core file."""
    die_quickly()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def survives(function: Callable[[], object]) -> bool:
    """Whether `function` would return. It is tried in a child, whose output is dropped."""

    def attempt(_: None) -> bool:
        die_quietly()
        os.dup2(2, 1)
        function()
        return True

    return isolated_map(attempt, [None]) == [True]


def isolated_map(
    function: Callable[[_Item], _Result], items: Sequence[_Item], seconds: int = SECONDS_PER_ITEM
) -> list[_Result | None]:
    """`function` of each item, or `None` where it raised, crashed or took too long.

    One child process works through the items, and a new one takes over after each casualty.
    """
    from ..worker.jobs import run_forked

    def work(emit: Callable[[object], object]) -> None:
        for item in items[len(results) :]:
            signal.alarm(seconds)
            emit(function(item))

    results: list[_Result | None] = []
    while len(results) < len(items):
        with contextlib.suppress(Exception, SystemExit):
            run_forked(work, results.append)
        if len(results) < len(items):
            results.append(None)
    return results


def llvm_error_in(function: Callable[[], object]) -> str | None:
    """Tries `function` in a child, and returns the error that LLVM printed there, if any.

    After one, LLVM ends the process or carries on with wrong code.
    """
    import tempfile

    with tempfile.TemporaryFile("w+", errors="replace") as stderr:

        def attempt(_: None) -> bool:
            die_quietly()
            os.dup2(stderr.fileno(), 2)
            function()
            return True

        (survived,) = isolated_map(attempt, [None], seconds=0)
        stderr.seek(0)
        said = stderr.read()
    return None if survived and "\nerror: " not in f"\n{said}" else said
