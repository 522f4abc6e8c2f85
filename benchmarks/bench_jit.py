"""What `jit` costs: compiling weights, a call, and the code itself."""

from __future__ import annotations

import ctypes
import math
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

# The operation, the number of layers, and the shapes of a weight, the input and the result.
# LLVM makes a constant of each innermost row, so the shape decides its time.
LAYERS = {
    "matrices": ("linalg.matvec", 25, (1000, 1000), (1000,), (1000,)),
    "filters": ("linalg.conv_2d_nchw_fchw", 11, (512, 512, 3, 3), (1, 512, 3, 3), (1, 512, 1, 1)),
}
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


def _tensor(shape: tuple[int, ...]) -> str:
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


def network(kind: str) -> tuple[Any, list[Any]]:
    """Layers whose weights are resources, as torch-mlir imports them, and those weights.

    Each layer adds what it makes of the input to one result.
    """
    operation, count, shape, x, y = LAYERS[kind]
    w, x, y = map(_tensor, (shape, x, y))
    operands, types = ("%w{}, %x", f"{w}, {x}") if len(shape) == 2 else ("%x, %w{}", f"{x}, {w}")
    layers = "".join(
        f"""%w{n} = arith.constant dense_resource<none> : {w}
        %y{n + 1} = {operation} ins({operands.format(n)} : {types}) outs(%y{n} : {y}) -> {y}"""
        for n in range(count)
    )
    module = ir.Module.parse(f"""
        func.func @forward(%x: {x}) -> {y} {{
          %y0 = arith.constant dense<0.0> : {y}
          {layers}
          return %y{count} : {y}
        }}""")
    random, weights = np.random.default_rng(0), []
    for n, constant in enumerate(mp.find(module, "arith.constant")[1:]):
        weights.append(random.standard_normal(shape, np.float32) / math.prod(shape[1:]) ** 0.5)
        value = ir.DenseResourceElementsAttr.get_from_buffer(
            weights[n], f"w{n}", constant.result.type
        )
        constant.attributes["value"] = value
    return module, weights


def compile_network(kind: str, how: str) -> None:
    """Prints the seconds, the peak of memory with the module's own weights, and their size."""
    with ir.Context():
        mp.jit(ir.Module.parse(ADD))  # Imports what both sides need.
        base = peak_bytes()
        module, weights = network(kind)
        start = time.perf_counter()
        if how == "jit":
            forward = mp.jit(module).forward
        else:
            ExecutionEngine(mp.passes.pipeline(module), opt_level=2).raw_lookup("forward")
        print(time.perf_counter() - start, peak_bytes() - base, sum(w.nbytes for w in weights))
    if how == "jit":
        expected = sum(w.reshape(len(w), -1).sum(1) for w in weights)
        got = forward(np.ones(LAYERS[kind][3], np.float32))
        np.testing.assert_allclose(got.ravel(), expected, atol=1e-3)


def weights(kind: str) -> Iterator[Row]:
    # The peak is a property of the process, so each side gets its own.
    (slow, large, size), (fast, peak, _) = (
        map(float, subprocess.check_output([sys.executable, __file__, kind, how]).split())
        for how in ("engine", "jit")
    )
    name = f"compiling {size / 1e6:.0f} MB of {kind}: `ExecutionEngine` / `jit`"
    yield ratio(name, slow, fast, at_least=10)
    detail = f"{peak / 1e6:.0f} MB; {large / 1e6:.0f} MB with `ExecutionEngine`"
    yield Row("peak memory of that `jit` / the weights", peak / size, detail, at_most=4)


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
    for kind in LAYERS:
        yield from weights(kind)


if __name__ == "__main__":
    compile_network(*sys.argv[1:])
