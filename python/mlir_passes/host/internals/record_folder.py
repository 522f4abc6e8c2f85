"""Where a host may write its record of a failed pass. If a write fails, LLVM ends the process."""

from __future__ import annotations

import contextlib
import functools
import os
import time

_ROOM = 16 << 20
"""A host without the C API writes the whole operation."""


def record_folder() -> str | None:
    """A folder that had room within the last second, if there is one."""
    return _look(int(time.monotonic()))


@functools.lru_cache(maxsize=1)
def _look(second: int) -> str | None:
    # Memory comes first, since what fills a disk does not fill that.
    for folder in ("/dev/shm", os.environ.get("TMPDIR") or "/tmp"):
        with contextlib.suppress(OSError):
            room = os.statvfs(folder)
            has_inodes = room.f_favail > 100 or not room.f_files
            if room.f_bavail * room.f_frsize > _ROOM and has_inodes and os.access(folder, os.W_OK):
                return folder
    return None
