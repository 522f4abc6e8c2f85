"""What `find_lowering` costs, where the known order is enough and where it has to search."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
    for file, target, needed in _SEARCHES:
        for host in [each for each in hosts if each.kind_of(needed)][:1]:
            module = host.ir.Module.parse((INPUTS / file).read_text(), new_context(host))
            start = time.perf_counter()
            steps = len(mp.find_lowering(module, target))
            seconds, detail = time.perf_counter() - start, f"{steps} steps on {host.package}"
            yield Row(f"find_lowering of {file} to {target}", seconds, detail, at_most=10, unit="s")
