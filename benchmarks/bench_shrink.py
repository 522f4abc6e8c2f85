"""How far `shrink` gets, and in how many tests, beside Debian's `mlir-reduce`."""

from __future__ import annotations

import math
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Row, arithmetic, duration
from mlir import ir

import mlir_passes as mp

NEEDED = "math.erf"

_MATRIX = "tensor<8x8xf32>"
_LAYER = """
  %w{n} = arith.constant dense<{weights}> : {t}
  %e{n} = tensor.empty() : {t}
  %z{n} = linalg.fill ins(%zero : f32) outs(%e{n} : {t}) -> {t}
  %m{n} = linalg.matmul ins(%x{n}, %w{n} : {t}, {t}) outs(%z{n} : {t}) -> {t}
  %a{n} = linalg.generic {{indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}}
      ins(%m{n} : {t}) outs(%e{n} : {t}) {{
  ^bb0(%in: f32, %out: f32):
    %y = {activation} %in : f32
    linalg.yield %y : f32
  }} -> {t}
  %x{next} = linalg.add ins(%a{n}, %x{n} : {t}, {t}) outs(%e{n} : {t}) -> {t}"""


def model(layers: int) -> str:
    """Residual layers of 14 operations. The middle one has an activation of its own."""
    body = "".join(
        _LAYER.format(
            n=n,
            next=n + 1,
            t=_MATRIX,
            weights=[[round(math.sin(n + 8 * i + j) / 8, 3) for j in range(8)] for i in range(8)],
            activation=NEEDED if n == layers // 2 else "math.tanh",
        )
        for n in range(layers)
    )
    return f"""#id = affine_map<(i, j) -> (i, j)>
func.func @model(%x0: {_MATRIX}) -> {_MATRIX} {{
  %zero = arith.constant 0.0 : f32 {body}
  return %x{layers} : {_MATRIX}
}}"""


def size(op: Any) -> int:
    return mp.op_counts(op).total()


def shrunk(text: str, needed: str) -> tuple[int, int, str]:
    """The operations that are left, the tests, and the figures."""
    module, tests, began = ir.Module.parse(text), 0, time.perf_counter()

    def is_bad(candidate: Any) -> bool:
        nonlocal tests
        tests += 1
        return bool(mp.find(candidate, needed))

    left = size(mp.shrink(module, is_bad=is_bad))
    took = duration(time.perf_counter() - began)
    return left, tests, f"{left} of {size(module):,} operations left, {tests} tests, {took}"


def mlir_reduce(text: str) -> Iterator[Row]:
    if not (tool := shutil.which("mlir-reduce-22")):
        print("skipped: the comparison needs Debian's mlir-22-tools", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as name:
        source, test, log = (Path(name, file) for file in ("in.mlir", "test.sh", "log"))
        source.write_text(text)
        # For `mlir-reduce`, a test that fails has found the bug.
        test.write_text(f'#!/bin/sh\necho >> {shlex.quote(str(log))}\n! grep -q {NEEDED} "$1"\n')
        test.chmod(0o755)
        began = time.perf_counter()
        command = [tool, str(source), f"--reduction-tree=traversal-mode=0 test={test}"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        took, tests = duration(time.perf_counter() - began), len(log.read_text())
    left = size(ir.Module.parse(done.stdout))
    yield Row("The same with `mlir-reduce`", left, f"{tests:,} tests, {took}", unit="operations")


def measure() -> Iterator[Row]:
    with ir.Context():
        text = model(50)
        left, tests, detail = shrunk(text, NEEDED)
        name = "`shrink` of a model where one operation matters"
        yield Row(name, left, detail, at_most=8, unit="operations")
        yield Row("The tests that it takes", tests, at_most=200, unit="tests")
        yield from mlir_reduce(text)

        counts = []
        for operations in (1_000, 100_000):
            text = arithmetic(operations)
            middle = text.index("arith.divsi", len(text) // 2)
            text = text[:middle] + text[middle:].replace("arith.divsi", "arith.remsi", 1)
            counts.append(shrunk(text, "arith.remsi"))
        (_, few, _), (_, many, detail) = counts
        name = "`shrink`'s tests at 100,000 operations / at 1,000"
        yield Row(name, many / few, f"{detail} / {few} tests", at_most=round(5 / 3, 2))
