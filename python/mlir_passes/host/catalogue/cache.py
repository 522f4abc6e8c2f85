"""The catalogue's files on disk. They only save time, so no fault in them is an error."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...model.files import replace_file
from ..host import Host

_FORMAT = 1
"""Raise this when the contents of a file, or the way they are found, change."""


def _directory() -> Path:
    if override := os.environ.get("MLIR_PASSES_CACHE_DIR"):
        return Path(override)
    import platformdirs

    return platformdirs.user_cache_path("mlir-passes", appauthor=False)


def _stamp(path: str) -> list[int] | None:
    """Changes when the file is rebuilt or reinstalled, even with its old size and date."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ino]


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


class Cache:
    """JSON data about one installed host, dropped when a library that it came from changes.

    The file is a checksum line and the data, so damage anywhere in it is noticed.
    """

    def __init__(self, host: Host, topic: str) -> None:
        place = _digest(os.fsencode(os.path.realpath(host.extension_path)))[:16].decode()
        self._path = _directory() / f"{host.package}-{place}-{topic}-{_FORMAT}.cache"
        self._stamps: dict[str, list[int] | None] = {}
        self.data: dict[str, Any] = {}
        with contextlib.suppress(OSError):
            checksum, _, body = self._path.read_bytes().partition(b"\n")
            if checksum == _digest(body):
                stamps, data = json.loads(body)
                if all(_stamp(path) == stamp for path, stamp in stamps.items()):
                    self._stamps, self.data = stamps, data

    def unseen(self, libraries: Iterable[str]) -> list[str]:
        """Those of `libraries` that the data does not come from yet."""
        return [path for path in libraries if path not in self._stamps]

    def save(self, libraries: Iterable[str]) -> None:
        """Writes the data, which now comes from `libraries` too. Readers never see half a file."""
        self._stamps.update({path: _stamp(path) for path in self.unseen(libraries)})
        body = json.dumps([self._stamps, self.data]).encode()
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(str(self._path), _digest(body) + b"\n" + body)
