"""Reading what LLVM writes to file descriptor 2, which is where it explains a bad option."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

_lock = threading.RLock()


def _reset_lock() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_reset_lock)


def _scratch_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("mlir-passes"), "w+b")
    import tempfile

    return tempfile.TemporaryFile()


@contextmanager
def captured_stderr() -> Iterator[list[str]]:
    """Diverts the descriptor for the length of a parse. Afterwards, the list holds the text.

    Lines that are not LLVM's come from another thread, and are passed on.
    """
    written = [""]
    with _lock, _scratch_file() as scratch:
        try:
            saved = os.dup(2)
        except OSError:  # The process has no standard error.
            yield written
            return
        try:
            os.dup2(scratch.fileno(), 2)
            yield written
        finally:
            os.dup2(saved, 2)
            os.close(saved)
            scratch.seek(0)
            for line in scratch:
                if b"option" in line or threading.active_count() == 1:
                    written[0] += line.decode(errors="replace")
                else:
                    os.write(2, line)
