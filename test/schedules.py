"""A program, and schedules for it."""

import pytest

from support import HOST, host

HAS_INTERPRETER = bool(host.kind_of("transform-interpreter"))
needs_interpreter = pytest.mark.skipif(not HAS_INTERPRETER, reason=f"{HOST} has no interpreter")
needs_remarks = pytest.mark.skipif(HOST == "iree.compiler", reason="IREE lacks transform.debug")

PRODUCT = """\
func.func @product(%a: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>)
                     outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}
"""


def schedule(*lines, entry="__transform_main", rest=""):
    """`lines` start on line 5, where `%op` holds the matrix products."""
    body = "\n    ".join(lines)
    return f"""\
!op = !transform.any_op
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @{entry}(%root: !op {{transform.readonly}}) {{
    %op = transform.structured.match ops{{["linalg.matmul"]}} in %root : (!op) -> !op
    {body}
    transform.yield
  }}
{rest}}}
"""


TILE_LINE = (
    "%t, %loop = transform.structured.tile_using_for %op tile_sizes [4] : (!op) -> (!op, !op)"
)
TILE = schedule(TILE_LINE)
# MLIR reports this one at the function, and not at the schedule.
FUNCTIONS = '%f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op'
UNVECTORISABLE = schedule(FUNCTIONS, "transform.structured.vectorize %f : !op")
