"""What `jit` costs: compiling weights, a call, and the code itself."""

from __future__ import annotations

import ctypes
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import Row, compare, peak_bytes, ratio
from mlir import ir, runtime
from mlir.execution_engine import ExecutionEngine

import mlir_passes as mp

LAYERS, WIDTH = 25, 1000
WEIGHT_BYTES = LAYERS * WIDTH * WIDTH * 4
CALLS = 1000

ADD = """
func.func @add(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32>
    attributes {llvm.emit_c_interface} {
  %0 = arith.addf %a, %b : tensor<4xf32>
  return %0 : tensor<4xf32>
}"""

# It times itself, so that neither side's compiling counts.
MATMUL = """
!m = memref<384x384xf32>
func.func private @rtclock() -> f64
memref.global @a : !m = dense<1.0>
memref.global @b : !m = dense<2.0>
memref.global @c : !m = dense<0.0>
func.func @main() -> f32 {
  %a = memref.get_global @a : !m
  %b = memref.get_global @b : !m
  %c = memref.get_global @c : !m
  %start = call @rtclock() : () -> f64
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  %end = call @rtclock() : () -> f64
  %0 = arith.subf %end, %start : f64
  %1 = arith.truncf %0 : f64 to f32
  return %1 : f32
}"""


def network() -> tuple[Any, list[Any]]:
    """Dense layers whose weights are resources, as torch-mlir imports them, and those weights."""
    vector, matrix = f"tensor<{WIDTH}xf32>", f"tensor<{WIDTH}x{WIDTH}xf32>"
    layers = "".join(
        f"""%w{n} = arith.constant dense_resource<none> : {matrix}
        %x{n + 1} = linalg.matvec ins(%w{n}, %x{n} : {matrix}, {vector}) outs(%zero : {vector})
            -> {vector}"""
        for n in range(LAYERS)
    )
    module = ir.Module.parse(f"""
        func.func @forward(%x0: {vector}) -> {vector} {{
          %zero = arith.constant dense<0.0> : {vector}
          {layers}
          return %x{LAYERS} : {vector}
        }}""")
    random, weights = np.random.default_rng(0), []
    for n, constant in enumerate(mp.find(module, "arith.constant")[1:]):
        weights.append(random.standard_normal((WIDTH, WIDTH), np.float32) / WIDTH**0.5)
        value = ir.DenseResourceElementsAttr.get_from_buffer(
            weights[n], f"w{n}", constant.result.type
        )
        constant.attributes["value"] = value
    return module, weights


def compile_network(how: str) -> None:
    """Prints the seconds, and the peak of memory with the module's own weights."""
    with ir.Context():
        mp.jit(ir.Module.parse(ADD))  # Imports what both sides need.
        base = peak_bytes()
        module, weights = network()
        start = time.perf_counter()
        if how == "jit":
            forward = mp.jit(module).forward
        else:
            ExecutionEngine(mp.passes.pipeline(module), opt_level=2).raw_lookup("forward")
        print(time.perf_counter() - start, peak_bytes() - base)
    if how == "jit":
        x = np.ones(WIDTH, np.float32)
        np.testing.assert_allclose(forward(x), np.linalg.multi_dot([*weights[::-1], x]), atol=1e-3)


def weights() -> Iterator[Row]:
    # The peak is a property of the process, so each side gets its own.
    (slow, large), (fast, peak) = (
        map(float, subprocess.check_output([sys.executable, __file__, how]).split())
        for how in ("engine", "jit")
    )
    yield ratio("compiling 100 MB of weights: `ExecutionEngine` / `jit`", slow, fast, at_least=10)
    detail = f"{peak / 1e6:.0f} MB; {large / 1e6:.0f} MB with `ExecutionEngine`"
    yield Row("peak memory of that `jit` / the weights", peak / WEIGHT_BYTES, detail, at_most=4)


def repeated(call: Callable[[], object], count: int = CALLS) -> Callable[[Any], None]:
    def run(_: Any) -> None:
        for _ in range(count):
            call()

    return run


def calls() -> Iterator[Row]:
    add, x = mp.jit(ir.Module.parse(ADD)).add, np.ones(4, np.float32)
    engine = ExecutionEngine(mp.passes.pipeline(ir.Module.parse(ADD)))

    def descriptors() -> list[Any]:
        made = map(runtime.get_ranked_memref_descriptor, (np.empty_like(x), x, x))
        return [ctypes.pointer(ctypes.pointer(descriptor)) for descriptor in made]

    ready = descriptors()
    ours, bare = compare(
        repeated(lambda: add(x, x)), repeated(lambda: engine.invoke("add", *ready))
    )
    (whole,) = compare(repeated(lambda: engine.invoke("add", *descriptors())), rounds=3)
    name = "a small call / the host's `invoke`"
    yield ratio(f"{name}, making its descriptors", ours / CALLS, whole / CALLS, at_most=1)
    yield ratio(f"{name}, with descriptors made beforehand", ours / CALLS, bare / CALLS, at_most=1)


def growth() -> Row:
    with ir.Context():
        add, x = mp.jit(ir.Module.parse(ADD.replace("<4x", "<?x"))).add, np.ones(500, np.float32)
    repeated(lambda: add(x, x[::-1]))(None)
    before = peak_bytes()
    repeated(lambda: add(x, x[::-1]), 100_000)(None)
    name = "growth of memory in 100,000 calls, each with a new result"
    return Row(name, (peak_bytes() - before) / 1e6, at_most=1, unit="MB")


def code_speed() -> Iterator[Row]:
    tool = shutil.which("mlir-runner-22")
    if tool is None:
        print("skipped: the speed of the code needs Debian's mlir-22-tools", file=sys.stderr)
        return
    module = ir.Module.parse(MATMUL)
    lowered = str(mp.passes.pipeline(ir.Module.parse(MATMUL), mp.find_lowering(module)))
    command = [tool, "-O2", "--shared-libs=/usr/lib/llvm-22/lib/libmlir_c_runner_utils.so.22.1"]
    main = mp.jit(module).main
    times = [
        (main(), float(subprocess.check_output(command, input=lowered, text=True)))
        for _ in range(15)
    ]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    yield ratio("a matrix product: `jit` / `mlir-runner -O2`", ours, theirs, at_most=1.05)


def measure() -> Iterator[Row]:
    yield growth()  # First, while the peak is the present size.
    with ir.Context():
        yield from calls()
        yield from code_speed()
    yield from weights()


if __name__ == "__main__":
    compile_network(sys.argv[1])
