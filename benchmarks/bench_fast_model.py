"""Code from the pipeline in examples/fast_model, and from the default lowering, beside NumPy.

All run on one thread, in `f32`, and the compiled code has `jit`'s checks. Compiling does not count.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

# BLAS reads these as it loads. It gets one thread, and picks its best kernel for the processor.
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
sys.path += [str(Path(__file__).parent.parent / folder) for folder in ("examples", "test")]

import numpy as np
from fast_model import FAST
from harness import Row, compare, ratio
from mlir import ir

import mlir_passes as mp
import models

Array = np.ndarray


def rows(
    name: str, text: str, peer: Callable[..., Array], *arguments: Array, **target: float
) -> Iterator[Row]:
    module = ir.Module.parse(text)
    plain = mp.jit(module).forward
    fast = mp.jit(mp.passes.pipeline(module, FAST)).forward
    expected = peer(*arguments)
    assert expected.dtype == np.float32

    def times(forward: Callable[..., Array], rounds: int) -> list[float]:
        np.testing.assert_allclose(forward(*arguments), expected, atol=1e-3)
        return compare(lambda _: forward(*arguments), lambda _: peer(*arguments), rounds=rounds)

    yield ratio(f"{name}: the example's pipeline / NumPy", *times(fast, 31), **target)
    yield ratio(f"{name}: the default lowering / NumPy", *times(plain, 3))


def operation(
    name: str, linalg: str, peer: Callable[..., Array], *shapes: tuple[int, ...], **target: float
) -> Iterator[Row]:
    arguments = [np.random.default_rng(0).standard_normal(shape, np.float32) for shape in shapes]
    a, b, c = (models.type_of(each.shape) for each in (*arguments, peer(*arguments)))
    text = f"""func.func @forward(%a: {a}, %b: {b}) -> {c} {{
      %zero = arith.constant 0.0 : f32
      %empty = tensor.empty() : {c}
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : {c}) -> {c}
      %0 = linalg.{linalg} ins(%a, %b : {a}, {b}) outs(%zeros : {c}) -> {c}
      return %0 : {c}
    }}"""
    return rows(name, text, peer, *arguments, **target)


def convolve(image: Array, filters: Array) -> Array:
    """Copies the windows into a matrix, so that one call of BLAS does the work."""
    windows = np.lib.stride_tricks.sliding_window_view(image[0], filters.shape[2:], axis=(1, 2))
    matrix = windows.transpose(0, 3, 4, 1, 2).reshape(filters[0].size, -1)
    return (filters.reshape(len(filters), -1) @ matrix).reshape(1, -1, *windows.shape[1:3])


def encoder(model: models.Model, layers: int, heads: int) -> Callable[[Array], Array]:
    """Writes `models.transformer` in NumPy, with the weights that are in its text."""
    constants = mp.find(ir.Module.parse(model.text), "arith.constant")
    arrays = [np.array(value) for op in constants if np.ndim(value := mp.constant(op.result))]

    def forward(x: Array) -> Array:
        weights = iter(arrays)

        def linear(x: Array) -> Array:
            return x @ next(weights) + next(weights)

        def normalized(x: Array) -> Array:
            x = x - x.mean(-1, keepdims=True)
            scale = 1 / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)
            return x * scale * next(weights) + next(weights)

        for _ in range(layers):
            q, k, v = (linear(x).reshape(len(x), heads, -1).swapaxes(0, 1) for _ in range(3))
            scores = q @ k.swapaxes(1, 2) * q.shape[-1] ** -0.5
            powers = np.exp(scores - scores.max(-1, keepdims=True))
            mixed = powers / powers.sum(-1, keepdims=True) @ v
            x = normalized(x + linear(mixed.swapaxes(0, 1).reshape(x.shape)))
            h = linear(x)
            h = 0.5 * h * (1 + np.tanh((2 / np.pi) ** 0.5 * (h + 0.044715 * h * h * h)))
            x = normalized(x + linear(h))
        return x

    return forward


def measure() -> Iterator[Row]:
    with ir.Context():
        square, image, filters = (500, 500), (1, 64, 58, 58), (64, 64, 3, 3)
        yield from operation(
            "A product of 500 by 500", "matmul", np.matmul, square, square, at_most=1.5
        )
        yield from operation("That matrix times a vector", "matvec", np.matmul, square, (500,))
        yield from operation(
            "A convolution of ResNet-18", "conv_2d_nchw_fchw", convolve, image, filters
        )
        for name, layers, tokens, width, heads in (
            ("A transformer of 800 operations", 4, 16, 64, 4),
            ("A layer of MiniLM's sizes", 1, 128, 384, 12),
        ):
            model = models.transformer(layers, tokens=tokens, width=width, heads=heads)
            yield from rows(name, model.text, encoder(model, layers, heads), model.input)
