"""Puts a Python pass inside one of torch-mlir's pipelines. Needs `pip install torch-mlir`."""

import numpy as np
from torch_mlir import ir

import mlir_passes as mp
from mlir_passes import passes

MODEL = """
!t = !torch.vtensor<[4,4],f32>
func.func @forward(%x: !t) -> !t {
  %axis = torch.constant.int 1
  %none = torch.constant.none
  %0 = torch.aten.mm %x, %x : !t, !t -> !t
  %1 = torch.aten.relu %0 : !t -> !t
  %2 = torch.aten.cumsum %1, %axis, %none : !t, !torch.int, !torch.none -> !t
  return %2 : !t
}
"""


def tag_matmuls(op: ir.Operation) -> None:
    for matmul in mp.find(op, "linalg.matmul"):
        matmul.attributes["accelerator"] = ir.StringAttr.get("npu")


with mp.new_context("torch_mlir"):
    module = ir.Module.parse(MODEL)

    to_linalg = passes.TORCH_BACKEND_TO_LINALG_ON_TENSORS_BACKEND_PIPELINE
    pipeline = mp.expand(to_linalg, check_on=module)
    pipeline = pipeline.insert_after(passes.CONVERT_TORCH_TO_LINALG, tag_matmuls)

    passes.pipeline(module, pipeline, to=tag_matmuls)
    print("stopped with", mp.op_counts(module)["linalg.matmul"], "matmul")
    passes.pipeline(module, pipeline, after=tag_matmuls)
    print("tagged:", mp.find(module, "linalg.matmul")[0].attributes["accelerator"])

# The cumulative sum has become a `tm_tensor` operation, which `torch.register_dialect` leaves out.
saved = str(module)
again = ir.Module.parse(saved, mp.new_context("torch_mlir"))
print("read back with", mp.op_counts(again)["tm_tensor.scan"], "scan")

x = np.arange(-8, 8, dtype=np.float32).reshape(4, 4)
np.testing.assert_array_equal(mp.jit(again).forward(x), np.maximum(x @ x, 0).cumsum(axis=1))
print("matches NumPy")
