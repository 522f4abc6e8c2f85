"""The user's code that the files in this folder refer to. Its names must stay."""

calls = []


def note(op):
    calls.append(op.name)


def refuse(op, pass_):
    pass_.signal_pass_failure("not on this target")


def keep_addition(op, rewriter):
    calls.append(op.operation.name)
    return True
