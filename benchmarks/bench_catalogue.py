"""The time of the first listing of the host's passes, and of one from the cache."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from harness import Row

from mlir_passes.host import default_hosts

_LISTING = """
import sys, time
from mlir_passes import passes
from mlir_passes.host.discovery import load_host

load_host(sys.argv[1])
start = time.perf_counter()
print(len(passes.available()), time.perf_counter() - start)
"""


def _listing(package: str, cache: str) -> tuple[int, float]:
    """The number of names and the seconds, in a new process."""
    command = [sys.executable, "-c", _LISTING, package]
    output = subprocess.check_output(command, env={**os.environ, "MLIR_PASSES_CACHE_DIR": cache})
    count, seconds = output.split()
    return int(count), float(seconds)


def measure() -> Iterator[Row]:
    """Lists once with an empty cache, then five times with what that left."""
    package = default_hosts()[-1].package
    with tempfile.TemporaryDirectory() as cache:
        count, first = _listing(package, cache)
        later = statistics.median(_listing(package, cache)[1] for _ in range(5))
    detail = f"{count} names of {package}"
    yield Row("first listing of passes", first, detail, at_most=5, unit="s")
    yield Row("listing of passes from the cache", later, detail, at_most=0.2, unit="s")
