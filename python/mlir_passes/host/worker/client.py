"""A clean process to run jobs in, for a caller whose MLIR may have started threads.

A new interpreter takes a second to import a host. So one *server* for each host stays until the
caller exits. It imports only the host, this library and its dependencies, and forks itself for each
`Worker`, which so starts in milliseconds and with none of an earlier one's state.
"""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any, Self

from ...model.interrupts import InterruptSafeLock
from ..internals import scratch
from .jobs import EMITTED, STARTED, Death, Emit, dumps, kill_group, outcome
from .server import LOST, Surroundings

_BOOT = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    f"from {__package__}.server import main; main(int(sys.argv[1]))"
)
_NEVER_NEEDED = "mlir_passes.__main__", "mlir_passes.testing"
_SECONDS_TO_END = 2


class _Server:
    def __init__(self) -> None:
        self.socket, theirs = socket.socketpair()
        # If a standard stream is closed, the socket may have its number.
        with theirs, Connection(fcntl.fcntl(theirs, fcntl.F_DUPFD_CLOEXEC, 3)) as far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, str(far_end.fileno()), *map(os.fspath, sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=None if sys.__stderr__ else subprocess.DEVNULL,
                pass_fds=[far_end.fileno()],
                process_group=0,  # Ctrl-C is the caller's to handle.
            )

    def connect(self) -> socket.socket:
        """Hands it one end of a connection, with our standard output and error."""
        ours, theirs = socket.socketpair()
        with theirs, open(os.devnull, "w") as nowhere, contextlib.suppress(ConnectionError):
            streams = {1: sys.__stdout__, 2: sys.__stderr__}
            numbers = [n if stream else nowhere.fileno() for n, stream in streams.items()]
            socket.send_fds(self.socket, [b"."], [theirs.fileno(), *numbers])
        return ours

    def stop(self) -> None:
        self.socket.close()
        self.process.kill()
        self.process.wait()


_servers: dict[tuple[str, str], _Server] = {}
"""By the interpreter and the host."""
_lock = InterruptSafeLock()


@atexit.register
def _stop_servers() -> None:
    while _servers:
        _servers.popitem()[1].stop()


def _forget_servers() -> None:
    """They are the parent's."""
    global _lock
    _lock = InterruptSafeLock()
    for server in _servers.values():
        server.socket.close()
        server.process.returncode = 0
    _servers.clear()


os.register_at_fork(after_in_child=_forget_servers)


def _server_for(package: str) -> _Server:
    key = sys.executable, package
    with _lock:
        if key in _servers and _servers[key].process.poll() is not None:
            _servers.pop(key).stop()
        if key not in _servers:
            _servers[key] = _Server()
        return _servers[key]


class Worker:
    """A process with the host `package`, and the caller's folder, environment and `sys.path`.

    It calls `load` once. That gives a function `(argument, emit)`, which each job then calls in a
    fork, so that no job can spoil the next. Use it in a `with` block.

    Args:
        imports: More modules for the server to keep. None may be the user's, which can change.
    """

    def __init__(
        self,
        package: str,
        load: Callable[[], Callable[[Any, Emit], Any]],
        imports: Iterable[str] = (),
    ) -> None:
        shared = f"{package}.", "mlir_passes."
        modules = [*(name for name in list(sys.modules) if name.startswith(shared)), *imports]
        modules = [name for name in modules if not name.startswith(_NEVER_NEEDED)]
        self._scratch, pickled = scratch.new_name(), dumps(load)
        self._processes: list[int] = []
        """The worker and its job, which we kill if they do not end."""
        self._server = _server_for(package)
        self._socket = self._server.connect()
        self._connection = Connection(os.dup(self._socket.fileno()))
        try:
            self._ask(Surroundings.here(package, modules, self._scratch, pickled), lambda _: None)
        except BaseException:
            self.close()
            raise

    def run(self, argument: object, emit: Emit, timeout: float | None = None) -> Any:
        """As `run_forked`."""
        return self._ask((dumps(argument), timeout), emit)

    def _ask(self, request: object, emit: Emit) -> Any:
        with contextlib.suppress(OSError):  # Its last words may say why.
            self._connection.send(request)
        return outcome(self._messages(), emit)

    def _messages(self) -> Iterator[bytes]:
        while True:
            message = self._receive()
            if message[:1] == LOST:
                raise RuntimeError(
                    f"the isolated process {pickle.loads(message[1:])} outside any pass; "
                    "its standard error may say why"
                )
            if message[:1] == STARTED:
                self._processes.append(pickle.loads(message[1:]))
            elif message[:1] != EMITTED:
                del self._processes[1:]
            yield message

    def _receive(self) -> bytes:
        if self._connection in wait([self._connection, self._server.socket]):
            with contextlib.suppress(EOFError, OSError):
                return self._connection.recv_bytes()
        with contextlib.suppress(subprocess.TimeoutExpired):
            return LOST + dumps(Death(self._server.process.wait(_SECONDS_TO_END)))
        return LOST + dumps("ended")

    def close(self) -> None:
        """Ends the process and its job, and removes their temporary files."""
        with self._socket, self._connection, contextlib.suppress(EOFError, OSError):
            self._socket.shutdown(socket.SHUT_WR)  # The worker notices, and kills the job.
            while self._processes and self._connection.poll(_SECONDS_TO_END):
                if self._connection.recv_bytes()[:1] == LOST:
                    self._processes.clear()
        for pid in self._processes:
            kill_group(pid)
        scratch.remove_all(self._scratch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
