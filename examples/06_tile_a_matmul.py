"""Tiles and vectorises a matrix product by a schedule, and checks it against NumPy."""

import timeit

import numpy as np
from mlir import ir

import mlir_passes as mp
from mlir_passes import passes

PRODUCT = """
!matrix = tensor<250x250xf32>
func.func @product(%a: !matrix, %b: !matrix) -> !matrix {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !matrix
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !matrix) -> !matrix
  %result = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  return %result : !matrix
}
"""


def tile_and_vectorise(rows: int, columns: int, depth: int) -> mp.Step:
    """A schedule is text, so its sizes can come from Python."""
    return mp.transform(
        f"""
        !op = !transform.any_op
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
            %matmul = transform.structured.match ops{{["linalg.matmul"]}} in %root : (!op) -> !op
            %tile, %loops:3 = transform.structured.tile_using_for %matmul
                tile_sizes [{rows}, {columns}, {depth}] : (!op) -> (!op, !op, !op, !op)
            transform.structured.vectorize %tile vector_sizes [{rows}, {columns}, {depth}] : !op
            transform.apply_patterns to %loops#0 {{
              transform.apply_patterns.vector.lower_masked_transfers
            }} : !op
            transform.yield
          }}
        }}""",
        "tile-and-vectorise",
    )


def milliseconds(module: ir.Module) -> float:
    """Compiles `module`, checks its numbers, and times it."""
    a, b = np.random.default_rng(0).standard_normal((2, 250, 250), np.float32)
    program = mp.jit(module)
    np.testing.assert_allclose(program.product(a, b), a @ b, atol=1e-4)
    return 1000 * min(timeit.repeat(lambda: program.product(a, b), number=1, repeat=5))


with ir.Context():
    module = ir.Module.parse(PRODUCT)
    print(f"as written, it matches NumPy in {milliseconds(module):.1f} ms")

    passes.pipeline(module, [tile_and_vectorise(4, 16, 1), passes.CANONICALIZE])
    counts = mp.op_counts(module)
    print(f"{counts['scf.for']} loops around {counts['vector.transfer_read']} vector reads")
    print(f"scheduled, it matches NumPy in {milliseconds(module):.1f} ms")
