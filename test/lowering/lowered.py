"""Executing what `lower-to-llvm` and `find_lowering` make of a program."""

import numpy as np

import mlir_passes as mp
from mlir_passes import passes
from support import ir

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.standard_normal(shape, dtype=np.float32)


def main(signature, body, others=""):
    """A module with the function `@main`."""
    return ir.Module.parse(f"{others}\nfunc.func @main{signature} {{{body}}}")


def programs(module):
    """It compiled in both ways: with every step, and with only those that it needs."""
    return [mp.jit(module, pipeline, opt_level=1) for pipeline in ("lower-to-llvm", None)]


def check(module, arguments, *expected, function="main", rtol=1e-5):
    """Both lowerings return `expected`."""
    for program in programs(module):
        got = program[function](*(np.copy(each) for each in arguments))
        for one, right in zip(got if len(expected) > 1 else [got], expected, strict=True):
            assert np.shape(one) == np.shape(right)
            np.testing.assert_allclose(one, right, rtol=rtol, atol=rtol / 10)


def calls(module, name):
    """How many calls of a function lowered IR has."""
    return sum(
        str(call.attributes["callee"]) == f"@{name}" for call in mp.find(module, "llvm.call")
    )


def dialects(module):
    return {name.partition(".")[0] for name in mp.op_counts(module)}


def lowered_by(module, target="llvm"):
    """`module` after the pipeline that is found for it, which is run from its text."""
    return passes.pipeline(module, str(mp.find_lowering(module, target)))
