"""What finding a lowering and compiling cost, and how fast the lowered code is."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import Row, arithmetic, compare, ratio

import mlir_passes as mp
from mlir_passes import passes
from mlir_passes.host import Host
from mlir_passes.host.discovery import load_host
from mlir_passes.host.known import installed_hosts, new_context

INPUTS = Path(__file__).parent.parent / "test" / "inputs"

_SEARCHES = (
    ("up_sparse_spmv.mlir", "llvm", "sparsification-and-bufferization"),
    ("up_parallel_rows.mlir", "spirv", "convert-scf-to-spirv"),
    ("up_tosa_mlp.mlir", "emitc", "convert-to-emitc"),
    ("stablehlo_layer.mlir", "llvm", "stablehlo-legalize-to-linalg"),
    ("torch_mlp.mlir", "llvm", "convert-torch-to-linalg"),
    ("torch_index_put.mlir", "llvm", "convert-torch-to-linalg"),
)
"""An input, its target, and a pass that the host needs for it."""

_STEPS = {
    "additions in arith": "%new = arith.addf %old, %w : T",
    "additions in TOSA": "%new = tosa.add %old, %w : (T, T) -> T",
    "accumulating products": "%new = linalg.matmul ins(%w, %w : T, T) outs(%old : T) -> T",
    "operations that all differ": """%new = linalg.generic {
          iterator_types = ["parallel", "parallel"], indexing_maps = [affine_map<(i, j) -> (i, j)>]
        } outs(%old : T) {
        ^body(%x: f32):
          %amount = arith.constant NUMBER.5 : f32
          %sum = arith.addf %x, %amount : f32
          linalg.yield %sum : f32
        } -> T""",
}
_TILED = """
!matrix = memref<512x512xf32>
func.func @f(%a: !matrix, %b: !matrix, %c: !matrix) {
  %pad = arith.constant 0.0 : f32
  affine.for %i = 0 to 512 step 4 {
    affine.for %j = 0 to 512 step 16 {
      %start = vector.transfer_read %c[%i, %j], %pad {in_bounds = [true, true]}
        : !matrix, vector<4x16xf32>
      %end = affine.for %k = 0 to 512 step 4 iter_args(%sum = %start) -> vector<4x16xf32> {
        %x = vector.transfer_read %a[%i, %k], %pad {in_bounds = [true, true]}
          : !matrix, vector<4x4xf32>
        %y = vector.transfer_read %b[%k, %j], %pad {in_bounds = [true, true]}
          : !matrix, vector<4x16xf32>
        %next = vector.contract {iterator_types = ["parallel", "parallel", "reduction"],
          indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                           affine_map<(i, j, k) -> (i, j)>]
        } %x, %y, %sum : vector<4x4xf32>, vector<4x16xf32> into vector<4x16xf32>
        affine.yield %next : vector<4x16xf32>
      }
      vector.transfer_write %end, %c[%i, %j] {in_bounds = [true, true]} : vector<4x16xf32>, !matrix
    }
  }
  return
}"""
_BY_HAND = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.apply_patterns to %root {
      transform.apply_patterns.vector.lower_contraction lowering_strategy = "outerproduct"
      transform.apply_patterns.vector.lower_outerproduct
      transform.apply_patterns.vector.transfer_to_scf max_transfer_rank = 1 full_unroll = true
      transform.apply_patterns.canonicalization
    } : !transform.any_op
    transform.yield
  }
}"""


def _network(layers: int) -> str:
    kind = "tensor<64x64xf32>"
    body = "".join(
        f"""
        %p{n} = linalg.matmul ins(%x{n}, %w : {kind}, {kind}) outs(%w : {kind}) -> {kind}
        %x{n + 1} = math.tanh %p{n} : {kind}"""
        for n in range(layers)
    )
    return f"func.func @f(%x0: {kind}, %w: {kind}) -> {kind} {{{body} return %x{layers} : {kind}}}"


def _against_the_whole(host: Host, name: str, module: Any) -> Row:
    found, whole = compare(
        mp.find_lowering, passes.pipeline, setup=lambda: host.clone(module), rounds=5
    )
    return ratio(f"find_lowering / lower-to-llvm, {name}", found, whole, at_most=2)


def _call(function: Callable[..., object], *arguments: object) -> Callable[[object], object]:
    return lambda _: function(*arguments)


def _chain(step: str, length: int) -> str:
    """`step` makes `%new` of `%old` and `%w`, which are of the type `T`."""
    steps = (step.replace("%new", f"%x{n + 1}").replace("%old", f"%x{n}") for n in range(length))
    body = "\n".join(each.replace("NUMBER", str(n)) for n, each in enumerate(steps))
    text = f"func.func @f(%x0: T, %w: T) -> T {{ {body} return %x{length} : T }}"
    return re.sub(r"\bT\b", "tensor<64x64xf32>", text)


def _chains(host: Host) -> Iterator[Row]:
    for name, step in _STEPS.items():
        runs = (_call(mp.jit, host.ir.Module.parse(_chain(step, n))) for n in (500, 50))
        yield ratio(f"jit of 500 / 50 {name}", *compare(*runs, rounds=3), at_most=15)


def _tiled_product(host: Host) -> Row:
    """The peer is the same lowering, after MLIR's own best patterns for a contraction."""
    module = host.ir.Module.parse(_TILED)
    a, b, c = (np.ones((512, 512), np.float32) for _ in "abc")
    by_hand = mp.jit(module, [mp.transform(_BY_HAND), "lower-to-llvm"]).f
    times = compare(_call(mp.jit(module).f, a, b, c), _call(by_hand, a, b, c), rounds=5)
    return ratio("a tiled vector.contract / with a schedule for FMAs", *times, at_most=1.3)


def _known_recipe(host: Host, file: str) -> Row:
    module = host.ir.Module.parse((INPUTS / file).read_text(), new_context(host))
    found = mp.find_lowering(module)
    times = compare(_call(mp.jit, module), _call(mp.jit, module, found), rounds=5)
    return ratio(f"jit / jit given the pipeline, {file}", *times, at_most=2)


def measure() -> Iterator[Row]:
    """Each row is measured on the first host that has the passes for it."""
    hosts = [load_host(name) for name in installed_hosts() if name in ("mlir", "torch_mlir")]
    for host in hosts[:1]:
        with new_context(host):
            sources = {
                "10 operations": arithmetic(10, 10),
                "5,000 operations": arithmetic(5_000),
                "a small TOSA model": (INPUTS / "up_tosa_mlp.mlir").read_text(),
                "50 layers of linalg": _network(50),
            }
            for name, source in sources.items():
                yield _against_the_whole(host, name, host.ir.Module.parse(source))
            yield from _chains(host)
            yield _tiled_product(host)
    for file, _, needed in _SEARCHES[3:]:
        for host in [each for each in hosts if each.kind_of(needed)][:1]:
            yield _known_recipe(host, file)
    for file, target, needed in _SEARCHES:
        for host in [each for each in hosts if each.kind_of(needed)][:1]:
            module = host.ir.Module.parse((INPUTS / file).read_text(), new_context(host))
            start = time.perf_counter()
            steps = len(mp.find_lowering(module, target))
            seconds, detail = time.perf_counter() - start, f"{steps} steps on {host.package}"
            yield Row(f"find_lowering of {file} to {target}", seconds, detail, at_most=10, unit="s")
