"""Puts Python passes around IREE's pipelines. Needs `pip install iree-base-compiler`.

IREE's pipelines hide their passes, so each stays one step, and Python passes go between them.
"""

from iree.compiler import ir

import mlir_passes as mp
from mlir_passes import passes

MODEL = """
func.func @square(%x: tensor<8x8xf32>, %out: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = linalg.matmul ins(%x, %x : tensor<8x8xf32>, tensor<8x8xf32>)
                     outs(%out : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}
"""

FRONT_END = mp.Pipeline(
    [
        passes.IREE_COMMON_INPUT_TRANSFORMATION_PIPELINE,
        passes.IREE_ABI_TRANSFORMATION_PIPELINE,
        passes.IREE_GLOBAL_OPTIMIZATION_TRANSFORMATION_PIPELINE,
        passes.IREE_DISPATCH_CREATION_PIPELINE,
    ]
)


def count_dispatches(op: ir.Operation) -> None:
    print("dispatches:", len(mp.find(op, "flow.dispatch.workgroups")))


with ir.Context():
    target = passes.IREE_DISPATCH_CREATION_PIPELINE
    pipeline = FRONT_END.insert_before(target, count_dispatches)
    passes.pipeline(ir.Module.parse(MODEL), pipeline.insert_after(target, count_dispatches))
