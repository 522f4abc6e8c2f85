"""The other end of `client.Worker`. No process here starts a thread of MLIR's, so each can fork."""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import resource
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, NoReturn

from ..discovery import load_host
from ..internals import scratch
from .jobs import STARTED, Death, Emit, dumps, ending_of, fork, messages_of

LOST = b"x"
"""The kind of the message that says how a worker itself has ended."""

_tried: set[str] = set()
"""The modules that the server has imported, or has failed to."""


class Surroundings(NamedTuple):
    """What a worker takes over from its caller."""

    package: str
    modules: list[str]
    """Those of the host may register passes."""
    scratch: str
    """What the names of its temporary files start with."""
    load: bytes
    path: list[str]
    environment: dict[str, str]
    folder: str | None

    @classmethod
    def here(cls, package: str, modules: list[str], scratch: str, load: bytes) -> Surroundings:
        """Those of this process, now."""
        folder = None
        with contextlib.suppress(FileNotFoundError):
            folder = os.getcwd()
        path = [*map(os.fspath, sys.path)]
        return cls(package, modules, scratch, load, path, dict(os.environ), folder)

    def adopt(self) -> None:
        """Makes them this process's own."""
        sys.path[:] = self.path
        os.environ.clear()
        os.environ.update(self.environment)
        tempfile.tempdir = None
        with contextlib.suppress(OSError):
            os.chdir(self.folder or ".")
        importlib.invalidate_caches()
        scratch.adopt(self.scratch)
        with contextlib.suppress(ImportError):  # The worker will say so.
            load_host(self.package)
        for name in self.modules:
            if name not in _tried:
                _tried.add(name)
                with contextlib.suppress(ImportError):  # Some exist only in `sys.modules`.
                    importlib.import_module(name)


def main(descriptor: int) -> NoReturn:
    """Starts a worker for each connection that comes through `descriptor`, until it is closed."""
    os.set_inheritable(descriptor, False)
    requests = socket.socket(fileno=descriptor)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # Jobs write to the terminal from the background.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Nobody waits for a worker's watcher.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Crashes are expected here.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    while descriptors := socket.recv_fds(requests, 1, 3)[1]:
        with Connection(descriptors[0]) as caller, contextlib.suppress(EOFError, OSError):
            os.set_inheritable(caller.fileno(), False)
            for stream in (1, 2):
                os.dup2(descriptors[stream], stream)
                os.close(descriptors[stream])
            (surroundings := caller.recv()).adopt()
            if fork() == 0:
                requests.close()
                _watch(caller, surroundings.load)
        for stream in (1, 2):  # Whoever reads the caller's output waits for every writer.
            os.dup2(nowhere, stream)
    os._exit(0)


def _watch(caller: Connection, load: bytes) -> NoReturn:
    """Starts the worker, and stays to say how it ends and to remove its files."""
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        if (worker := fork()) == 0:
            os.setpgid(0, 0)
            _serve(caller, load)
        else:
            status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
            scratch.remove_all()  # The caller may have been killed.
            caller.send_bytes(LOST + dumps(Death(status)))
    finally:
        os._exit(0)


def _serve(caller: Connection, load: bytes) -> None:
    tasks: list[Callable[[Any, Emit], Any]] = []
    caller.send_bytes(STARTED + dumps(os.getpid()))
    caller.send_bytes(ending_of(lambda: tasks.append(pickle.loads(load)())))
    _flush()
    while True:
        argument, timeout = caller.recv()
        job = partial(_work, tasks[0], argument)
        with contextlib.closing(messages_of(job, timeout, caller)) as messages:
            for message in messages:
                caller.send_bytes(message)


def _work(task: Callable[[Any, Emit], Any], argument: bytes, emit: Emit) -> Any:
    def flush_and_emit(value: object) -> None:
        _flush()  # A crash would lose it.
        emit(value)

    os.setpgid(0, 0)
    try:
        return task(pickle.loads(argument), flush_and_emit)
    finally:
        _flush()


def _flush() -> None:
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
