"""The time of `import mlir_passes`, in a new interpreter."""

from __future__ import annotations

import statistics
import subprocess
import sys
from collections.abc import Iterator

from harness import Row

_SCRIPT = "import time; t = time.perf_counter(); {}; print(time.perf_counter() - t)"


def _milliseconds(statement: str) -> float:
    command = [sys.executable, "-c", _SCRIPT.format(statement)]
    return 1e3 * statistics.median(float(subprocess.check_output(command)) for _ in range(21))


def measure() -> Iterator[Row]:
    yield Row("`import mlir_passes`", _milliseconds("import mlir_passes"), at_most=50, unit="ms")
    used = _milliseconds("from mlir_passes import PassManager, passes")
    yield Row("the same with its first use, which loads the engine", used, unit="ms")
