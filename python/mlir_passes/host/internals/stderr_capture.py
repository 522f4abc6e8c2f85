"""Reading what LLVM writes to file descriptor 2, which is where it explains a bad option.

The process's own descriptor is never diverted while another thread could write to it.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import IO

from ... import _native


def _scratch_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("mlir-passes"), "w+b")
    import tempfile

    return tempfile.TemporaryFile()


def refusal_of(parse: Callable[[], object]) -> tuple[str, str] | None:
    """The `ValueError` of `parse`, if it raises one, and what it wrote to the descriptor.

    `parse` must run no Python code. It may be called on another thread or in another process.
    """
    with _scratch_file() as scratch:
        try:
            if _native.call_with_stderr(scratch.fileno(), parse) is not NotImplemented:
                return None
            message = _without_own_descriptors(parse, scratch.fileno())
        except ValueError as error:
            message = str(error)
        scratch.seek(0)
        return None if message is None else (message, scratch.read().decode(errors="replace"))


def _without_own_descriptors(parse: Callable[[], object], descriptor: int) -> str | None:
    def divert(target: int) -> str | None:
        os.dup2(target, 2)
        try:
            parse()
        except ValueError as error:
            return str(error)
        return None

    if threading.active_count() > 1:
        from .forking import isolated_map

        return isolated_map(divert, [descriptor])[0]
    saved = os.dup(2)  # In a process that had none, the scratch file has taken its place.
    try:
        return divert(descriptor)
    finally:
        os.dup2(saved, 2)
        os.close(saved)
