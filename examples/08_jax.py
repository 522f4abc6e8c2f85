"""Runs a Python pass on a jitted function, and calls the result. Needs `pip install jax`."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.mlir import ir, serialize_portable_artifact
from jax.extend.mlir.dialects import stablehlo

import mlir_passes as mp
from mlir_passes import passes


def binarise(op: ir.Operation) -> None:
    """Swaps each `tanh` for its sign, as a binarised network does."""
    for tanh in mp.find(op, "stablehlo.tanh"):
        with ir.InsertionPoint(tanh), tanh.location:
            mp.replace(tanh, stablehlo.sign(tanh.operands[0]))


def with_passes(jitted, pipeline, *arguments):
    """A new function: `jitted` for arguments of these shapes, after `pipeline`."""
    exported = jax.export.export(jitted)(*arguments)
    with mp.new_context("jaxlib.mlir"):
        module = exported.mlir_module(serialized=False)  # A copy, which JAX does not cache.
        passes.pipeline(module, pipeline)
        serialized = serialize_portable_artifact(module, stablehlo.get_current_version(), True)
    # Without `_get_vjp=None`, `jax.grad` would silently differentiate the old function.
    changed = dataclasses.replace(exported, mlir_module_serialized=serialized, _get_vjp=None)
    return jax.jit(changed.call)


@jax.jit
def layer(x, w):
    return jnp.tanh(x @ w)


random = np.random.default_rng(0)
x, w = random.standard_normal((2, 4, 4), np.float32)
layer(x, w)  # Having run before makes no difference.

binarised = with_passes(layer, [binarise, "cse"], x, w)
np.testing.assert_array_equal(binarised(x, w), np.sign(x @ w))
print("the new function gives signs")
np.testing.assert_allclose(layer(x, w), np.tanh(x @ w), atol=1e-5)
print("the old one is as it was")
