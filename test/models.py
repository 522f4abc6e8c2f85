"""Models for tests and benchmarks, as front ends write them: `linalg` on tensors.

    model = transformer()
    mp.interpret(ir.Module.parse(model.text)).forward(model.input)  # About model.output.

Each operation is on a line of its own, and so has a location of its own.
"""

import math
from typing import NamedTuple

import numpy as np


class Model(NamedTuple):
    text: str
    """A module with one function, `@forward`. The weights are constants in it."""
    input: np.ndarray
    output: np.ndarray
    """What NumPy computes for `input`, in `float64`."""


class Tensor(NamedTuple):
    """A value in the IR, and what it holds for the model's input."""

    name: str
    array: np.ndarray

    @property
    def type(self):
        return type_of(self.array.shape)


def type_of(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}f32>"


def _map(rank, results):
    return f"affine_map<({', '.join(f'd{n}' for n in range(rank))}) -> ({', '.join(results)})>"


def _broadcasting(shape, whole):
    """The indexing map by which NumPy would broadcast a shape."""
    axes = enumerate(shape, len(whole) - len(shape))
    return _map(len(whole), [f"d{n}" if size == whole[n] else "0" for n, size in axes])


FUNCTIONS = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.maximumf": np.maximum,
    "math.exp": np.exp,
    "math.rsqrt": lambda x: 1 / np.sqrt(x),
    "math.tanh": np.tanh,
}


class Builder:
    """Writes operations, and computes their results beside them."""

    def __init__(self, seed):
        self.lines, self.shared, self.random = [], {}, np.random.default_rng(seed)

    def emit(self, text, array):
        name = f"%{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return Tensor(name, array)

    def once(self, text, array):
        if text not in self.shared:
            self.shared[text] = self.emit(text, array)
        return self.shared[text]

    def number(self, value):
        value = np.float32(value)
        return self.once(f"arith.constant 0x{value.view(np.uint32):08X} : f32", np.float64(value))

    def weights(self, *shape, mean=0.0, deviation=0.1):
        array = self.random.normal(mean, deviation, shape).astype("<f4")
        text = f'arith.constant dense<"0x{array.tobytes().hex()}"> : {type_of(shape)}'
        return self.emit(text, array.astype(np.float64))

    def empty(self, shape):
        return self.once(f"tensor.empty() : {type_of(shape)}", np.empty(shape))

    def filled(self, value, shape):
        number, out = self.number(value), self.empty(shape)
        text = f"linalg.fill ins({number.name} : f32) outs({out.name} : {out.type}) -> {out.type}"
        return self.once(text, np.full(shape, value))

    def generic(self, inputs, out, whole, expression, array):
        maps = ", ".join(_broadcasting(each.array.shape, whole) for each in (*inputs, out))
        sizes = zip(out.array.shape, whole, strict=True)
        kinds = ", ".join('"parallel"' if a == b else '"reduction"' for a, b in sizes)
        arguments = "".join(f"%in{n}: f32, " for n in range(len(inputs)))
        return self.emit(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"{_ins(inputs)} outs({out.name} : {out.type}) {{\n"
            f"  ^bb0({arguments}%out: f32):\n"
            f"    %result = {expression} : f32\n"
            f"    linalg.yield %result : f32\n"
            f"  }} -> {out.type}",
            array,
        )

    def apply(self, name, *operands):
        """An elementwise operation on tensors, which broadcast, and then numbers."""
        inputs = [each for each in operands if isinstance(each, Tensor)]
        numbers = [self.number(each) for each in operands[len(inputs) :]]
        array = FUNCTIONS[name](*(each.array for each in inputs + numbers))
        names = [f"%in{n}" for n in range(len(inputs))] + [each.name for each in numbers]
        expression = f"{name} {', '.join(names)}"
        return self.generic(inputs, self.empty(array.shape), array.shape, expression, array)

    def reduce(self, name, x, start):
        """Along the last dimension, which stays with size 1."""
        array = FUNCTIONS[name].reduce(x.array, -1, keepdims=True)
        out = self.filled(start, array.shape)
        return self.generic([x], out, x.array.shape, f"{name} %in0, %out", array)

    def matmul(self, a, b):
        array = a.array @ b.array
        name, out = "matmul" if array.ndim == 2 else "batch_matmul", self.filled(0, array.shape)
        text = f"linalg.{name} {_ins([a, b])} outs({out.name} : {out.type}) -> {out.type}"
        return self.emit(text, array)

    def transpose(self, x, *order):
        array = x.array.transpose(order)
        out = self.empty(array.shape)
        text = (
            f"linalg.transpose {_ins([x])} outs({out.name} : {out.type}) permutation = {[*order]}"
        )
        return self.emit(text, array)

    def split_heads(self, x, heads):
        array = x.array.reshape(len(x.array), heads, -1)
        text = f"tensor.expand_shape {x.name} [[0], [1, 2]] output_shape {[*array.shape]}"
        return self.emit(f"{text} : {x.type} into {type_of(array.shape)}", array)

    def join_heads(self, x):
        array = x.array.reshape(len(x.array), -1)
        text = f"tensor.collapse_shape {x.name} [[0], [1, 2]]"
        return self.emit(f"{text} : {x.type} into {type_of(array.shape)}", array)


def _ins(inputs):
    return f"ins({', '.join(x.name for x in inputs)} : {', '.join(x.type for x in inputs)})"


def _linear(b, x, width):
    depth = x.array.shape[-1]
    product = b.matmul(x, b.weights(depth, width, deviation=depth**-0.5))
    return b.apply("arith.addf", product, b.weights(width))


def _normalized(b, x):
    width = x.array.shape[-1]
    mean = b.apply("arith.divf", b.reduce("arith.addf", x, 0), width)
    centred = b.apply("arith.subf", x, mean)
    squares = b.reduce("arith.addf", b.apply("arith.mulf", centred, centred), 0)
    variance = b.apply("arith.addf", b.apply("arith.divf", squares, width), 1e-5)
    scaled = b.apply("arith.mulf", centred, b.apply("math.rsqrt", variance))
    return b.apply(
        "arith.addf", b.apply("arith.mulf", scaled, b.weights(width, mean=1)), b.weights(width)
    )


def _softmax(b, x):
    powers = b.apply("math.exp", b.apply("arith.subf", x, b.reduce("arith.maximumf", x, -math.inf)))
    return b.apply("arith.divf", powers, b.reduce("arith.addf", powers, 0))


def _attention(b, x, heads):
    width = x.array.shape[-1]
    queries, keys, values = (
        b.transpose(b.split_heads(_linear(b, x, width), heads), *order)
        for order in ((1, 0, 2), (1, 2, 0), (1, 0, 2))
    )
    scores = b.apply("arith.mulf", b.matmul(queries, keys), (width // heads) ** -0.5)
    mixed = b.transpose(b.matmul(_softmax(b, scores), values), 1, 0, 2)
    return _linear(b, b.join_heads(mixed), width)


def _gelu(b, x):
    cube = b.apply("arith.mulf", b.apply("arith.mulf", x, x), x)
    inner = b.apply("arith.addf", x, b.apply("arith.mulf", cube, 0.044715))
    curve = b.apply("math.tanh", b.apply("arith.mulf", inner, math.sqrt(2 / math.pi)))
    return b.apply("arith.mulf", b.apply("arith.mulf", x, 0.5), b.apply("arith.addf", curve, 1))


def transformer(layers=4, *, tokens=16, width=64, heads=4, seed=0):
    """An encoder. With the default of 4 layers it has about 800 operations, counting all bodies."""
    b = Builder(seed)
    given = b.random.normal(size=(tokens, width)).astype(np.float32)
    x = Tensor("%x", given.astype(np.float64))
    for _ in range(layers):
        x = _normalized(b, b.apply("arith.addf", x, _attention(b, x, heads)))
        hidden = _gelu(b, _linear(b, x, 4 * width))
        x = _normalized(b, b.apply("arith.addf", x, _linear(b, hidden, width)))
    head, end = f"func.func @forward(%x: {x.type}) -> {x.type} {{", f"  return {x.name} : {x.type}"
    return Model("\n".join([head, *b.lines, end, "}\n"]), given, x.array)
