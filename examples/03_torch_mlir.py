"""Puts a Python pass inside one of torch-mlir's pipelines. Needs `pip install torch-mlir`."""

from torch_mlir import ir
from torch_mlir.dialects import torch

import mlir_passes as mp
from mlir_passes import passes

MODEL = """
!t = !torch.vtensor<[4,4],f32>
func.func @forward(%x: !t) -> !t {
  %0 = torch.aten.mm %x, %x : !t, !t -> !t
  %1 = torch.aten.relu %0 : !t -> !t
  return %1 : !t
}
"""


def tag_matmuls(op: ir.Operation) -> None:
    for matmul in mp.find(op, "linalg.matmul"):
        matmul.attributes["accelerator"] = ir.StringAttr.get("npu")


with ir.Context() as context:
    torch.register_dialect(context)
    module = ir.Module.parse(MODEL)

    pipeline = mp.expand(
        passes.TORCH_BACKEND_TO_LINALG_ON_TENSORS_BACKEND_PIPELINE, check_on=module
    )
    pipeline = pipeline.insert_after(passes.CONVERT_TORCH_TO_LINALG, tag_matmuls)

    passes.pipeline(module, pipeline, to=tag_matmuls)
    print("stopped with", mp.op_counts(module)["linalg.matmul"], "matmul")
    passes.pipeline(module, pipeline, after=tag_matmuls)
    print("tagged:", mp.find(module, "linalg.matmul")[0].attributes["accelerator"])
