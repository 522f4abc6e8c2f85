# RUN: not %python %s 2>&1 | FileCheck %s
"""What a user reads when a pass refuses a program and nothing catches the error."""

import mlir_passes as mp
from support import FUNC, MUL, new_context, program


def no_multiplication(op, pass_):
    pass_.signal_pass_failure("this target has no multiplier", at=mp.find(op, MUL)[0])


with new_context():
    mp.PassManager().add(no_multiplication, "no-mul", op_name=FUNC).run(program(1))

# CHECK:      PassFailure: Failure while executing pass pipeline: pass 'no-mul' failed on {{.*}} @f0
# CHECK-NEXT: -:4:8: error: this target has no multiplier
