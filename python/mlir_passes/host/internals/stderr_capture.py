"""Reading what LLVM writes to file descriptor 2, where it explains a bad option or a crash.

The process's own descriptor is never diverted while another thread could write to it.
"""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable
from typing import IO

from ... import _native

# Those of glibc, of macOS and of `llvm_unreachable`. The first starts with the program's name.
_ASSERTION = re.compile(
    r"(?<!\S)\S+:\d+: .*Assertion .* failed\.|Assertion failed: .*|UNREACHABLE executed at .*"
)
_TAIL_BYTES = 1 << 16


def scratch_file() -> IO[bytes]:
    """A file without a name, to divert the descriptor to."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("mlir-passes"), "w+b")
    import tempfile

    return tempfile.TemporaryFile()


def failed_assertion(diverted: IO[bytes]) -> str:
    """The assertion that ended the process whose descriptor this was, or else `""`."""
    diverted.seek(max(0, diverted.seek(0, os.SEEK_END) - _TAIL_BYTES))
    found: list[str] = _ASSERTION.findall(diverted.read().decode(errors="replace"))
    return found[-1] if found else ""


def refusal_of(parse: Callable[[], object]) -> tuple[str, str] | None:
    """The `ValueError` of `parse`, if it raises one, and what it wrote to the descriptor.

    `parse` must run no Python code. It may be called on another thread or in another process.
    """
    with scratch_file() as scratch:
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
