"""Writing a file in one step."""

from __future__ import annotations

import contextlib
import errno
import os
import stat


def replace_file(path: str, data: bytes) -> None:
    """Readers see the old contents or the new, never a part. The file keeps its permissions."""
    exists = os.path.exists(path)
    if exists and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = os.path.join(os.path.dirname(path), f".mlir-passes-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            if exists:
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            file.write(data)
        os.replace(draft, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)
