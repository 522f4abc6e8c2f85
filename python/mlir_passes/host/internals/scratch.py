"""Temporary files, named so that they can be removed for a process that had no time to."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from .record_folder import record_folder

_prefix = f"mlir-passes-{os.urandom(4).hex()}-"


def new_name() -> str:
    """A name that is this process's own. It also serves as the prefix of a helper process."""
    return f"{_prefix}{os.urandom(6).hex()}"


def adopt(prefix: str) -> None:
    """Starts this process's names with `prefix`, by which its parent knows them."""
    global _prefix
    _prefix = prefix


@contextlib.contextmanager
def folder() -> Iterator[str]:
    """A new folder, for the length of the block."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix=_prefix, ignore_cleanup_errors=True) as path:
        yield path


def remove_all(prefix: str | None = None) -> None:
    """Removes what a helper process has left, or else what this one and its helpers have."""
    import glob
    import shutil
    import tempfile

    parents = {record_folder()}
    with contextlib.suppress(FileNotFoundError):  # No folder takes a file.
        parents.add(tempfile.gettempdir())
    for parent in filter(None, parents):
        for path in glob.glob(os.path.join(glob.escape(parent), f"{prefix or _prefix}*")):
            with contextlib.suppress(OSError):
                os.rename(path, f"{path}.gone")  # Native code may still be writing into it.
                shutil.rmtree(f"{path}.gone")
