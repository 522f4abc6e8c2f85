"""Finds the pass that spoils a program's numbers, with IREE's runtime as the judge.

Needs `pip install iree-base-compiler iree-base-runtime`. IREE has no `ExecutionEngine`, so
`find_miscompile` gets a `runner`.
"""

from typing import Any

from iree import compiler, runtime
from iree.compiler import ir

import mlir_passes as mp

MODEL = """
func.func @residual(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4x4xf32>
  %y = linalg.matmul ins(%x, %w : tensor<4x4xf32>, tensor<4x4xf32>)
                     outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
  %z = arith.subf %y, %x : tensor<4x4xf32>
  return %z : tensor<4x4xf32>
}
"""

BINARIES: dict[str, bytes] = {}


def run_on_iree(module: ir.Module, function: str, arguments: tuple[Any, ...]) -> Any:
    if (text := str(module)) not in BINARIES:  # A module is called with several arguments.
        BINARIES[text] = compiler.compile_str(text, target_backends=["vmvx"])
    program = runtime.load_vm_flatbuffer(BINARIES[text], driver="local-sync")
    return program[function](*arguments)


def arguments_first(op: ir.Operation) -> None:
    """Sorts the operands of all float arithmetic, forgetting that subtraction doesn't commute."""
    for each in mp.find(op, "arith.addf", "arith.mulf", "arith.subf"):
        left, right = each.operands
        if mp.producer(left) and not mp.producer(right):
            each.operands[0], each.operands[1] = right, left


with mp.new_context("iree.compiler"):
    pipeline = ["linalg-generalize-named-ops", arguments_first, "canonicalize", "cse"]
    print(mp.find_miscompile(ir.Module.parse(MODEL), pipeline, runner=run_on_iree))
