"""Takes a model from torch-mlir's dialect, through a Python pattern, to NumPy's numbers.

Needs `pip install torch-mlir`, and not PyTorch. `torch_mlir.fx.export_and_import` gives such a
module for a model of your own.
"""

import numpy as np
from torch_mlir import ir
from torch_mlir.dialects import torch

import mlir_passes as mp
from mlir_passes import passes

# Two dense layers, with a batch of any size.
MODEL = """
!x = !torch.vtensor<[?,8],f32>
!w = !torch.vtensor<[8,8],f32>
func.func @forward(%x: !x, %first: !w, %second: !w) -> !x {
  %0 = torch.aten.mm %x, %first : !x, !w -> !x
  %1 = torch.aten.sigmoid %0 : !x -> !x
  %2 = torch.aten.mm %1, %second : !x, !w -> !x
  %3 = torch.aten.sigmoid %2 : !x -> !x
  return %3 : !x
}
"""


def number(value: float) -> ir.Value:
    return torch.ConstantFloatOp(ir.FloatAttr.get_f64(value)).result


@mp.pattern("torch.aten.sigmoid")
def sigmoid_to_tanh(op: ir.OpView) -> ir.Value:
    """sigmoid(x) is tanh(x / 2) / 2 + 1 / 2, for a target that has only tanh."""
    kind, half = op.result.type, number(0.5)
    tanh = torch.AtenTanhOp(kind, torch.AtenMulScalarOp(kind, op.operands[0], half))
    halved = torch.AtenMulScalarOp(kind, tanh, half)
    return torch.AtenAddScalarOp(kind, halved, half, number(1)).result


with ir.Context() as context:
    torch.register_dialect(context)
    module = ir.Module.parse(MODEL)
    sigmoids = len(mp.find(module, "torch.aten.sigmoid"))
    passes.pipeline(module, mp.pattern_pass([sigmoid_to_tanh], "sigmoid-to-tanh"))
    print(sigmoids, "sigmoids became", len(mp.find(module, "torch.aten.tanh")), "tanh")
    model = mp.jit(module)

random = np.random.default_rng(0)
x, first, second = (random.standard_normal((rows, 8), np.float32) for rows in (5, 8, 8))
expected = x
for weights in (first, second):
    expected = 1 / (1 + np.exp(-(expected @ weights)))
got = model.forward(x, first, second)
np.testing.assert_allclose(got, expected, atol=1e-6)
print(f"matches NumPy: the largest difference is {np.abs(got - expected).max():.1e}")
