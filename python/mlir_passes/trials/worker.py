"""The other end of `isolation.Sandbox`: a process that forks itself for each job."""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import resource
import signal
import sys
from collections.abc import Callable
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from typing import Any, NoReturn

from ..host import host_of
from ..host.discovery import load_host
from ..host.internals import scratch
from ..host.internals.forking import die_quickly, fork, kill_group
from ..host.known import new_context
from ..model.errors import user_traceback
from ..model.registered import registry
from .isolation import Death, Start, Task, dumps
from .packed import Packed


def main(descriptor: int) -> NoReturn:
    """Serves the caller at the other end of `descriptor`, until it hangs up."""
    caller = Connection(descriptor)
    os.set_inheritable(descriptor, False)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # Jobs write to the terminal from the background.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Crashes are expected here.
    with contextlib.suppress(EOFError, ConnectionError):
        start = caller.recv()
        scratch.adopt(start.scratch)
        try:
            op, task = _load(start)
        except Exception as error:
            caller.send_bytes(_raised(error))
        else:
            caller.send(("return", None))
            while True:
                argument, other, timeout = caller.recv()
                if start.quiet or timeout is not None:
                    die_quickly()
                _supervise(caller, partial(_work, start, op, other, task, argument), timeout)
    scratch.remove_all()  # The caller may have been killed.
    _exit()


def _load(start: Start) -> tuple[Any, Task]:
    host = load_host(start.package)
    for name in start.modules:
        with contextlib.suppress(ImportError):  # Some exist only in `sys.modules`.
            importlib.import_module(name)
    make_context, setup = pickle.loads(start.context)
    context = make_context() if make_context else new_context(host)
    context.enable_multithreading(False)
    context.allow_unregistered_dialects = start.allow_unregistered
    if setup is not None:
        with context, host.ir.Location.unknown():
            setup(context)
    for name, source in start.registered.items():
        if registry.lookup(name) is not None:
            continue
        if isinstance(source, bytes):
            registry.register(name, pickle.loads(source))
        else:
            with contextlib.suppress(ImportError):  # A run that needs the pass will say so.
                importlib.import_module(source)
    op, task = start.ir.unpack_anyhow(host, context), pickle.loads(start.task)
    if hasattr(task, "warm_up"):
        task.warm_up(op)
    return op, task


def _supervise(
    caller: Connection, job: Callable[[Connection], None], timeout: float | None
) -> None:
    """Runs `job` in a child, and passes its messages on whole even if it dies in mid-message."""
    ours, theirs = Pipe(duplex=False)
    sys.stdout.flush()
    child = fork()
    if child == 0:
        os.setpgid(0, 0)
        caller.close()
        ours.close()
        job(theirs)
    theirs.close()
    ending, timed_out = None, False
    try:
        caller.send(("job", child))  # For the caller to kill, should this process be killed.
        while ending is None:
            ready = wait([ours, caller], timeout)
            if caller in ready:
                raise EOFError
            if timed_out := not ready:
                break
            try:
                message = ours.recv_bytes()
            except (EOFError, OSError):
                break
            if message[:1] == b".":
                ending = message[1:]
            else:
                caller.send_bytes(message[1:])
    finally:
        ours.close()
        kill_group(child)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if ending is None:
        caller.send(("return", Death(None if timed_out else status)))
    else:
        caller.send_bytes(ending)


def _work(
    start: Start, op: Any, other: Packed | None, task: Task, argument: object, parent: Connection
) -> NoReturn:
    """Sends what the task emits after a `+`, and its ending after a `.`."""

    def emit(value: object) -> None:
        sys.stdout.flush()  # A crash would lose it.
        parent.send_bytes(b"+" + pickle.dumps(("emit", value)))

    try:
        if start.quiet:
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        if other is not None:
            op = other.unpack_anyhow(host_of(op), op.context)
        op.context.enable_multithreading(start.threaded)
        with op.context:
            ending = pickle.dumps(("return", task(op, argument, emit)))
    except BaseException as error:
        ending = _raised(error)
    try:
        sys.stdout.flush()
        parent.send_bytes(b"." + ending)
    finally:
        _exit()


def _raised(error: BaseException) -> bytes:
    """The message that raises `error` in the caller, or the nearest thing that pickles."""
    text = user_traceback(error)
    try:
        if text.startswith("Traceback"):  # A pickle does not hold it.
            error.add_note(f"In the isolated process:\n{text}")
        message = dumps(("raise", error))
        pickle.loads(message)
    except Exception:
        return pickle.dumps(("raise", RuntimeError(f"in the isolated process:\n{text}")))
    return message


def _exit() -> NoReturn:
    """Skips the interpreter's shutdown, which is slow and is not a forked child's to run."""
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(0)
