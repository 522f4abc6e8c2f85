"""Two passes that lower a made-up dialect. Their names say nothing of their order."""

import mlir_passes as mp
from support import ir


def build(name, *operands):
    return ir.Operation.create(name, [operands[0].type], list(operands)).result


def apples(module):
    for op in mp.find(module, "calc.square"):
        with op.location, ir.InsertionPoint(op):
            mp.replace(op, build("arith.mulf", op.operands[0], op.operands[0]))


def pears(module):
    for op in mp.find(module, "calc.fourth"):
        with op.location, ir.InsertionPoint(op):
            mp.replace(op, build("calc.square", build("calc.square", op.operands[0])))
