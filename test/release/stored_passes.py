"""The user's code that the files in this folder refer to. Its names must stay."""

import mlir_passes as mp

calls = []


def note(op):
    calls.append(op.name)


def refuse(op, pass_):
    pass_.signal_pass_failure("not on this target")


def keep_addition(op, rewriter):
    calls.append(op.operation.name)
    return True


@mp.pattern("arith.muli", operands=["arith.addi", None], benefit=2)
def drop_product(op):
    return op.operands[0]


def widen(type):
    return type.parse("i64") if str(type) == "i32" else None
