"""Where a command's result goes: standard output, or a file that is replaced in one step."""

from __future__ import annotations

import errno
import os
import sys

from ...model.files import replace_file
from .errors import CommandError

_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")


class Output:
    """Standard output gets each piece at once. A file gets nothing before `commit`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._pieces: list[bytes] = []
        # Say so now, rather than after a long run.
        if path != "-" and os.path.isdir(path):
            raise _cannot_write(path, os.strerror(errno.EISDIR))
        if path != "-" and not (path and os.path.isdir(os.path.dirname(path) or ".")):
            raise _cannot_write(path, os.strerror(errno.ENOENT))

    def write(self, data: bytes) -> None:
        """Adds `data` to the output."""
        if self._path != "-":
            self._pieces.append(data)
        else:
            write_output("-", data)

    def commit(self) -> None:
        """Puts the file in place. Without this call, an existing file stays as it was."""
        if self._path != "-":
            write_output(self._path, b"".join(self._pieces))


def write_output(path: str, data: bytes) -> None:
    """Writes all of `data` to `path`, or to standard output for ``-``, or changes nothing."""
    try:
        if path == "-":
            _write_stdout(data)
        elif path.startswith(_DESCRIPTORS) or (os.path.exists(path) and not os.path.isfile(path)):
            with open(path, "wb") as device:  # /dev/null, or a pipe: renaming would destroy it.
                device.write(data)
        else:
            replace_file(os.path.realpath(path), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _cannot_write("<stdout>" if path == "-" else path, error.strerror) from None


def _cannot_write(path: str, reason: str | None) -> CommandError:
    return CommandError(f"cannot write output file '{path}': {reason}")


def _write_stdout(data: bytes) -> None:
    if sys.stdout is None:
        raise BrokenPipeError
    sys.stdout.flush()  # What a Python pass printed comes first.
    rest = memoryview(data)
    while rest:  # Under `python -u` the stream is raw, and may take only a part.
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()
