"""Makes a small network fast with the pipeline in fast_model/, and checks that twice.

It runs on upstream MLIR, and on torch-mlir if that is installed.
"""

import timeit

import numpy as np
from fast_model import FAST
from fast_model.building import ir

import mlir_passes as mp
from mlir_passes import passes

# No tile divides these sizes.
NETWORK = """
!image = tensor<1x3x31x31xf32>
!filters = tensor<37x3x3x3xf32>
!features = tensor<1x37x29x29xf32>
!rows = tensor<37x841xf32>
!weights = tensor<841x67xf32>
!scores = tensor<37x67xf32>
func.func @forward(%image: !image, %filters: !filters, %weights: !weights) -> !scores {
  %blank = arith.constant dense<0.0> : !features
  %0 = linalg.conv_2d_nchw_fchw ins(%image, %filters : !image, !filters)
      outs(%blank : !features) -> !features
  %1 = math.tanh %0 : !features
  %2 = tensor.collapse_shape %1 [[0, 1], [2, 3]] : !features into !rows
  %zeros = arith.constant dense<0.0> : !scores
  %3 = linalg.matmul ins(%2, %weights : !rows, !weights) outs(%zeros : !scores) -> !scores
  return %3 : !scores
}
"""


def milliseconds(module: ir.Module) -> float:
    """Compiles `module`, checks its numbers, and times it."""
    forward = mp.jit(module).forward
    np.testing.assert_allclose(forward(*arguments), expected, atol=1e-3)
    return 1000 * min(timeit.repeat(lambda: forward(*arguments), number=1, repeat=5))


random = np.random.default_rng(0)
shapes = (1, 3, 31, 31), (37, 3, 3, 3), (841, 67)
image, filters, weights = arguments = [random.standard_normal(s, np.float32) for s in shapes]
windows = np.lib.stride_tricks.sliding_window_view(image[0], (3, 3), axis=(1, 2))
expected = np.tanh(np.einsum("cyxij,fcij->fyx", windows, filters)).reshape(37, -1) @ weights

with ir.Context():
    module = ir.Module.parse(NETWORK)
    print(f"as written, it matches NumPy in {milliseconds(module):.2f} ms")
    print("the step that miscompiles it:", mp.find_miscompile(module, FAST, *arguments))
    passes.pipeline(module, FAST)
    print(f"made fast, it matches NumPy in {milliseconds(module):.2f} ms")
