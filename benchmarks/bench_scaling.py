"""Time and peak memory at 10,000, 100,000 and 1,000,000 operations. Each run is a process."""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

from harness import Row, arithmetic, duration, peak_bytes

SIZES = (10_000, 100_000, 1_000_000)
KINDS = ("plain", "instrumented", "traced")


def _once(kind: str, size: int) -> tuple[float, int]:
    """The run's seconds, and how far the module and the run raise the process's peak memory."""
    from mlir import ir

    import mlir_passes as mp

    def tag(function: ir.Operation) -> None:
        function.attributes["divisions"] = ir.BoolAttr.get(bool(mp.find(function, "arith.divsi")))

    def run(module: ir.Module) -> None:
        pipeline = ["func.func(cse)", mp.Step(tag, op_name="func.func"), "func.func(canonicalize)"]
        if kind == "traced":
            assert mp.trace(module, pipeline).error is None
        else:
            watching = [mp.instruments.PassTimingInstrument(), mp.instruments.OpCounts()]
            mp.passes.pipeline(module, pipeline, instruments=watching if kind != "plain" else ())

    with ir.Context():
        run(ir.Module.parse(arithmetic(200)))
        before = peak_bytes()
        module = ir.Module.parse(arithmetic(size))
        start = time.perf_counter()
        run(module)
        return time.perf_counter() - start, peak_bytes() - before


def _median(kind: str, size: int) -> list[float]:
    command = [sys.executable, __file__, kind, str(size)]
    samples = [json.loads(subprocess.check_output(command)) for _ in range(3)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def measure() -> Iterator[Row]:
    """The worse of the two tenfold steps. Linear growth is a ratio of 10."""
    for kind in KINDS:
        times, peaks = zip(*(_median(kind, size) for size in SIZES), strict=True)
        for what, values, shown in (
            ("time", times, map(duration, times)),
            ("peak memory", peaks, (f"{peak / 1e6:.0f} MB" for peak in peaks)),
        ):
            growth = max(values[1] / values[0], values[2] / values[1])
            name = f"{kind} run, {what}: growth for 10 times the operations"
            yield Row(name, growth, ", ".join(shown), at_most=15)


if __name__ == "__main__":
    print(json.dumps(_once(sys.argv[1], int(sys.argv[2]))))
