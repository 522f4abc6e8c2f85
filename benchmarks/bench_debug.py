"""What a trace and the explorer cost."""

from __future__ import annotations

import io
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from harness import Row, arithmetic, compare, peak_bytes, ratio
from mlir import ir, passmanager

import mlir_passes as mp

OPERATIONS = 30_000
WEIGHT_BYTES = 500_000_000

# As in most pipelines, some of these change the IR and some find nothing to do.
PASSES = [
    "cse",
    "canonicalize",
    "sccp",
    "symbol-dce",
    "loop-invariant-code-motion",
    "strip-debuginfo",
    "convert-arith-to-llvm",
    "convert-func-to-llvm",
    "reconcile-unrealized-casts",
    "cse",
]


def stamp(number: int) -> Any:
    """A pass that changes the IR, so that its result has to be kept."""

    def run(op: Any) -> None:
        op.attributes["bench.step"] = ir.IntegerAttr.get(ir.IndexType.get(), number)

    return run


def trace_time(module: Any) -> Row:
    def print_after_each(copy: Any) -> None:
        for name in PASSES:
            passmanager.PassManager.parse(f"builtin.module({name})").run(copy.operation)
            copy.operation.print(file=io.StringIO())

    def trace(_: Any) -> None:
        assert mp.trace(module, PASSES).error is None

    times = compare(trace, print_after_each, setup=module.operation.clone, rounds=21)
    return ratio("trace / running and printing pass by pass", *times, at_most=0.6)


def explorer_time(module: Any) -> Row:
    # The hardest case: every step changes the IR, and costs no more than the verifier.
    pipeline = mp.Pipeline([stamp(number) for number in range(20)])
    explorer = mp.Explorer(module, pipeline).run()

    def edit(_: Any) -> None:
        explorer.pipeline = pipeline.replace(19, stamp(20))
        explorer.run()

    def again(copy: Any) -> None:
        mp.passes.pipeline(copy, pipeline.replace(19, stamp(20)))

    times = compare(again, edit, setup=module.operation.clone, rounds=7)
    return ratio("running again / the explorer, after editing step 20 of 20", *times, at_least=5)


def explorer_growth() -> Row:
    module = ir.Module.parse(arithmetic(10, 10))

    def apply(count: int) -> None:
        explorer = mp.Explorer(module)
        for _ in range(count):
            explorer.apply("cse")

    times = compare(lambda _: apply(800), lambda _: apply(200), rounds=5)
    return ratio("`Explorer.apply`: 800 calls / 200", *times, at_most=5)


def trace_weights() -> None:
    """Prints the memory of a module with weights, and the peak with a trace of it."""
    import numpy as np

    with ir.Context(), ir.Location.unknown():
        base = peak_bytes()
        module = ir.Module.parse(arithmetic(3_000))
        for number in range(10):
            weights = np.full(WEIGHT_BYTES // 40, number + 1, np.float32)
            kind = ir.RankedTensorType.get(weights.shape, ir.F32Type.get())
            value = ir.DenseResourceElementsAttr.get_from_buffer(weights, f"w{number}", kind)
            with ir.InsertionPoint.at_block_begin(module.body.operations[number].entry_block):
                ir.Operation.create("arith.constant", [kind], attributes={"value": value})
        loaded = peak_bytes()
        trace = mp.trace(module, [stamp(number) for number in range(50)])
        assert trace.error is None
        assert all(step.changed and step.diff() for step in trace)
        print(loaded - base, peak_bytes() - base)


def trace_memory() -> Row:
    # The peak is a property of the process, so this gets its own.
    output = subprocess.run([sys.executable, __file__], check=True, stdout=subprocess.PIPE).stdout
    module, peak = map(int, output.split())
    name = "peak memory with a trace of 50 steps / the module's, with 500 MB of weights"
    return Row(name, peak / module, f"{peak / 1e6:.0f} MB / {module / 1e6:.0f} MB", at_most=3)


def measure() -> Iterator[Row]:
    with ir.Context():
        module = ir.Module.parse(arithmetic(OPERATIONS))
        yield trace_time(module)
        yield explorer_time(module)
        yield explorer_growth()
    yield trace_memory()


if __name__ == "__main__":
    trace_weights()
