"""The wrong pass that the stored test cases load. Its name must stay."""

import mlir_passes as mp
from support import ir


@mp.python_pass("add-to-subtract")
def add_to_subtract(op):
    for add in mp.find(op, "arith.addi"):
        with ir.InsertionPoint(add):
            mp.replace(add, ir.Operation.create("arith.subi", [add.result.type], [*add.operands]))
