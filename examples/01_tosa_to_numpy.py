"""Lowers a TOSA network halfway, rewrites it with a Python pass, finishes, and runs it."""

from pathlib import Path

import numpy as np
from mlir import ir
from mlir.dialects import arith, math

import mlir_passes as mp
from mlir_passes import passes

NETWORK = Path(__file__).with_name("network.mlir")


def exp_to_exp2(function: ir.Operation) -> None:
    """Rewrites e**x as 2**(x * log2(e)), for a target that has only the second."""
    for exp in mp.find(function, "math.exp"):
        with ir.InsertionPoint(exp), exp.location:
            log2_e = arith.constant(exp.result.type, float(np.log2(np.e)))
            exp.result.replace_all_uses_with(math.exp2(arith.mulf(exp.operands[0], log2_e)))
        exp.erase()


def no_division(function: ir.Operation, pass_: mp.ExternalPass) -> None:
    """Refuses a program that divides."""
    for division in mp.find(function, "arith.divf"):
        pass_.signal_pass_failure("this target has no divider", at=division)


with ir.Context():
    module = ir.Module.parseFile(str(NETWORK))

    passes.pipeline(module, to=passes.ONE_SHOT_BUFFERIZE)
    print("after bufferization: ", {n: c for n, c in mp.op_counts(module).items() if "math" in n})

    mp.PassManager().add(exp_to_exp2, "exp-to-exp2", op_name="func.func").run(module)
    print("after the Python pass:", {n: c for n, c in mp.op_counts(module).items() if "math" in n})

    program = mp.jit(module)  # Lowers what is left.

    random = np.random.default_rng(0)
    x, w, b = (random.standard_normal(s, np.float32) for s in ((1, 4, 8), (1, 8, 3), (1, 1, 3)))
    expected = 1 / (1 + np.exp(-(x @ w + b)))
    got = program.layer(x, w, b)
    np.testing.assert_allclose(got, expected, rtol=1e-5)
    print(f"matches NumPy: the largest difference is {np.abs(got - expected).max():.1e}")

    print("\nThe sigmoid divides, so a second Python pass refuses the program:\n")
    module = passes.pipeline(ir.Module.parseFile(str(NETWORK)), to="tosa")
    try:
        mp.PassManager().add(no_division, "no-division", op_name="func.func").run(module)
    except mp.PassFailure as failure:
        print(failure)
