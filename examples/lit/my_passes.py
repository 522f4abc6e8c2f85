"""Two passes under test. Run the tests with `lit -v examples/lit`."""

from mlir import ir
from mlir.dialects import arith

import mlir_passes as mp


@mp.python_pass(op_name="func.func")
def scale_constants(op, *, factor: int = 2):
    """Multiplies each i32 constant by a factor."""
    i32 = ir.IntegerType.get_signless(32)
    for constant in mp.find(op, "arith.constant"):
        if constant.result.type == i32:
            with ir.InsertionPoint(constant):
                mp.replace(constant, arith.constant(i32, mp.constant(constant.result) * factor))


@mp.python_pass(op_name="func.func")
def no_division(op, pass_):
    """Refuses programs that divide."""
    for division in mp.find(op, "arith.divsi", "arith.divui"):
        pass_.signal_pass_failure("this target has no divider", at=division)
