"""A job is a function that runs in a fork, and may send values back before it ends.

A fork leaves MLIR's threads behind, so the job may use only contexts that have none.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import signal
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

from ...model.errors import user_traceback
from .. import pickling

Emit = Callable[[Any], object]
Job = Callable[[Emit], Any]

# A message is one of these, and a pickle.
STARTED, EMITTED, RETURNED, RAISED = b"#", b"+", b"=", b"!"


@dataclass(frozen=True)
class Death:
    """How a job ended without finishing."""

    status: int | None
    """As `subprocess` gives it, or `None` after a time-out."""

    def __str__(self) -> str:
        if self.status is None:
            return "timed out"
        if self.status >= 0:
            return f"ended the process with status {self.status}"
        return f"crashed ({signal.strsignal(-self.status)})"


def dumps(value: object) -> bytes:
    """Pickles `value` for another process, closures and a notebook's functions included."""
    try:
        return pickling.dumps(value)
    except (TypeError, pickle.PicklingError) as error:
        raise TypeError(
            f"cannot send a pass, a predicate or the config to another process: {error}\n"
            "It refers to an object that does not pickle, as MLIR's contexts, operations, types "
            "and attributes do not. Make that object inside the function instead."
        ) from error


def run_forked(job: Job, emit: Emit = lambda value: None, timeout: float | None = None) -> Any:
    """Returns what `job` returns, raises what it raises, and passes on what it emits.

    A job that dies, or emits nothing for `timeout` seconds, returns a `Death`.
    """
    with closing(messages_of(job, timeout)) as messages:
        return outcome(messages, emit)


def outcome(messages: Iterable[bytes], emit: Emit) -> Any:
    """Reads a job's messages, up to its last."""
    for message in messages:
        kind, value = message[:1], pickle.loads(memoryview(message)[1:])
        if kind == RETURNED:
            return value
        if kind == RAISED:
            raise value
        if kind == EMITTED:
            emit(value)
    raise EOFError


def messages_of(
    job: Job, timeout: float | None, caller: Connection | None = None
) -> Generator[bytes, None, None]:
    """Forks, and yields the job's messages. Raises `EOFError` if `caller` hangs up meanwhile."""
    ours, theirs = Pipe(duplex=False)
    watched = [ours] if caller is None else [ours, caller]
    if (child := fork()) == 0:
        try:
            for connection in watched:
                connection.close()
            theirs.send_bytes(ending_of(partial(job, partial(_emit, theirs))))
        finally:
            os._exit(0)  # The interpreter's shutdown is slow, and is not a child's to run.
    theirs.close()
    message = b""
    ready: Sequence[object] = watched
    try:
        yield STARTED + dumps(child)
        with contextlib.suppress(EOFError, OSError):  # It may die in the middle of a message.
            while (ready := wait(watched, timeout)) == [ours]:
                if (message := ours.recv_bytes())[:1] != EMITTED:
                    break
                yield message
        if caller in ready:
            raise EOFError
        if has_ended := message[:1] in (RETURNED, RAISED):
            kill_group(child)
            yield message  # Taking a process down is slow, and the caller need not wait for it.
    finally:
        ours.close()
        kill_group(child)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if not has_ended:
        yield RETURNED + dumps(Death(status if ready else None))


def _emit(parent: Connection, value: object) -> None:
    parent.send_bytes(EMITTED + dumps(value))


def ending_of(function: Callable[[], object]) -> bytes:
    """The message that returns what `function` returns, or raises the nearest that pickles."""
    try:
        return RETURNED + dumps(function())
    except BaseException as error:
        text = user_traceback(error)
        try:
            if text.startswith("Traceback"):  # A pickle does not hold it.
                error.add_note(f"In the isolated process:\n{text}")
            pickle.loads(message := dumps(error))
        except Exception:
            message = dumps(RuntimeError(f"in the isolated process:\n{text}"))
        return RAISED + message


def fork() -> int:
    """`os.fork`, without the warnings about idle threads such as NumPy's."""
    with warnings.catch_warnings(action="ignore"):
        if (child := os.fork()) == 0:
            signal.set_wakeup_fd(-1)  # The parent would take our signals for its own.
            # A collection would copy the parent's pages, and hang on a context that has threads.
            gc.freeze()
    return child


def kill_group(pid: int) -> None:
    """Kills a process with the group that it leads, which holds those that it started."""
    for kill in (os.kill, os.killpg):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)
