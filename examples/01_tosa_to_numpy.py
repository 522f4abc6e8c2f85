"""Lowers a TOSA network halfway, rewrites it with a Python pattern, finishes, and runs it."""

from pathlib import Path

import numpy as np
from mlir import ir
from mlir.dialects import arith, math

import mlir_passes as mp
from mlir_passes import passes

NETWORK = Path(__file__).with_name("network.mlir")


@mp.pattern("math.exp")
def exp_to_exp2(op: math.ExpOp) -> ir.Value:
    """Rewrites e**x as 2**(x * log2(e)), for a target that has only the second."""
    log2_e = arith.constant(op.result.type, float(np.log2(np.e)))
    return math.exp2(arith.mulf(op.operand, log2_e))


def no_division(function: ir.Operation, pass_: mp.ExternalPass) -> None:
    """Refuses a program that divides."""
    for division in mp.find(function, "arith.divf"):
        pass_.signal_pass_failure("this target has no divider", at=division)


with ir.Context():
    module = ir.Module.parseFile(str(NETWORK))

    passes.pipeline(module, to=passes.ONE_SHOT_BUFFERIZE)
    print("after bufferization: ", {n: c for n, c in mp.op_counts(module).items() if "math" in n})

    passes.pipeline(module, [mp.pattern_pass([exp_to_exp2])])
    print("after the pattern:   ", {n: c for n, c in mp.op_counts(module).items() if "math" in n})

    program = mp.jit(module)  # Lowers what is left.

    random = np.random.default_rng(0)
    x, w, b = (random.standard_normal(s, np.float32) for s in ((1, 4, 8), (1, 8, 3), (1, 1, 3)))
    expected = 1 / (1 + np.exp(-(x @ w + b)))
    got = program.layer(x, w, b)
    np.testing.assert_allclose(got, expected, rtol=1e-5)
    print(f"matches NumPy: the largest difference is {np.abs(got - expected).max():.1e}")

    print("\nThe sigmoid divides, so a Python pass refuses the program:\n")
    module = passes.pipeline(ir.Module.parseFile(str(NETWORK)), to="tosa")
    try:
        mp.PassManager().add(no_division, "no-division", op_name="func.func").run(module)
    except mp.PassFailure as failure:
        print(failure)
