"""The time of `import mlir_passes`, in a new interpreter."""

from __future__ import annotations

import statistics
import subprocess
import sys
from collections.abc import Iterator

from harness import Row

_SCRIPT = "import time; t = time.perf_counter(); import mlir_passes; print(time.perf_counter() - t)"


def measure() -> Iterator[Row]:
    samples = [float(subprocess.check_output([sys.executable, "-c", _SCRIPT])) for _ in range(21)]
    yield Row("`import mlir_passes`", 1e3 * statistics.median(samples), at_most=50, unit="ms")
