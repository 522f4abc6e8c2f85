# RUN: %python %s | FileCheck %s
"""A Python pass sees what the native pass before it did, and the one after it sees its edits."""

import mlir_passes as mp
from support import ADD, FUNC, MUL, new_context, program, symbol


def count(op):
    print(symbol(op), "has", len(mp.find(op, ADD)), "additions")


def bypass_multiplications(op):
    for product in mp.find(op, MUL):
        product.result.replace_all_uses_with(product.operands[0])


with new_context():
    module = program(2)
    pm = mp.PassManager("builtin.module")
    pm.nest(FUNC).add(count).add("cse").add(count).add(bypass_multiplications).add("cse")
    pm.run(module)
    print(module)

# CHECK:      f0 has 2 additions
# CHECK-NEXT: f1 has 2 additions
# CHECK-NEXT: f0 has 1 additions
# CHECK-NEXT: f1 has 1 additions
# CHECK:      @f0
# CHECK-NEXT:   %[[SUM:.*]] = {{arith.addi|comb.add}}
# CHECK-NEXT:   {{return|hw.output}} %[[SUM]]
