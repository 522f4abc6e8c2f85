"""A random nest of loops is refused exactly if Python, running it, finds an index out of bounds."""

import itertools
import operator
import os
import random

import numpy as np
import pytest

import mlir_passes as mp
from mlir_passes.execution.errors import CheckFailed
from support import ir, needs_execution_engine

pytestmark = needs_execution_engine

BINARY = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.minsi": min,
    "arith.maxsi": max,
}
BY_CONSTANT = {
    "d0 floordiv {}": operator.floordiv,
    "d0 ceildiv {}": lambda a, b: -(-a // b),
    "d0 mod {}": operator.mod,
    "d0 * {}": operator.mul,
}


class Nest:
    """Each method adds lines, and returns what computes the same from the values of the names."""

    def __init__(self, seed):
        self.random, self.lines, self.numbers = random.Random(seed), [], itertools.count()
        self.run = self.block(["%size", "%size", "%a", "%b"], self.random.randint(1, 3))

    def define(self, text, compute):
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {text}")
        return name, compute

    def constant(self, number):
        return self.define(f"arith.constant {number} : index", lambda _: number)

    def expression(self, names, depth):
        choice = self.random.random()
        if choice < 0.15:
            return self.constant(self.random.choice([0, 0, 1, 1, 2, 3, -1]))
        if not depth or choice < 0.4:
            name = self.random.choice(names + names[4:] * 2)
            return name, operator.itemgetter(name)
        left, f = self.expression(names, depth - 1)
        if choice < 0.55:
            (text, apply), by = (
                self.random.choice([*BY_CONSTANT.items()]),
                self.random.randint(2, 3),
            )
            line = f"affine.apply affine_map<(d0) -> ({text.format(by)})>({left})"
            return self.define(line, lambda values: apply(f(values), by))
        right, g = self.expression(names, depth - 1)
        name, apply = self.random.choice([*BINARY.items(), *[*BINARY.items()][:2]])
        return self.define(f"{name} {left}, {right} : index", lambda v: apply(f(v), g(v)))

    def block(self, names, depth):
        """What it returns yields each index that is accessed."""
        if not depth:
            return self.access(names) if self.random.random() < 0.6 else self.condition(names)
        start, first = self.expression(names, 1) if self.random.random() < 0.4 else self.constant(0)
        (stop, end), (step, by) = (
            self.expression(names, 1),
            self.constant(self.random.randint(1, 3)),
        )
        variable = f"%i{depth}"
        self.lines.append(f"scf.for {variable} = {start} to {stop} step {step} {{")
        inner = self.block([*names, variable], depth - 1)
        self.lines.append("}")
        return lambda v: (
            index for i in range(first(v), end(v), by(v)) for index in inner({**v, variable: i})
        )

    def condition(self, names):
        (left, f), (right, g) = self.expression(names, 1), self.expression(names, 0)
        holds, _ = self.define(f"arith.cmpi slt, {left}, {right} : index", None)
        self.lines.append(f"scf.if {holds} {{")
        inner = self.access(names)
        self.lines.append("}")
        return lambda v: inner(v) if f(v) < g(v) else []

    def access(self, names):
        at, index = self.expression(names, 2)
        # MLIR does not lower a view whose offset folds to a negative number.
        if self.random.random() < 0.6 or index(dict.fromkeys(names, 0)) < 0:
            self.lines.append(f"memref.store %x, %m[{at}] : memref<?xi8>")
            return lambda v: [index(v)]
        (count, length), (by, stride) = self.expression(names, 1), self.expression(names, 0)
        view = "memref<?xi8, strided<[?], offset: ?>>"
        self.lines.append(
            f"%view = memref.subview %m[{at}][{count}][{by}] : memref<?xi8> to {view}"
        )
        self.lines.append(f"linalg.fill ins(%x : i8) outs(%view : {view})")
        return lambda v: (
            [-1] if length(v) < 0 else [index(v) + n * stride(v) for n in range(length(v))]
        )

    def function(self, name):
        body = "\n".join(self.lines)
        return f"""func.func @{name}(%m: memref<?xi8>, %a: index, %b: index) {{
          %x = arith.constant 1 : i8
          %zero = arith.constant 0 : index
          %size = memref.dim %m, %zero : memref<?xi8>
          {body}
          return
        }}"""


@pytest.mark.parametrize("batch", range(int(os.environ.get("MLIR_PASSES_TEST_BATCHES", "1"))))
def test_a_nest_is_refused_exactly_if_it_leaves_its_buffer(context, batch):
    nests = {f"f{seed}": Nest(seed) for seed in range(50 * batch, 50 * batch + 50)}
    source = "".join(nest.function(name) for name, nest in nests.items())
    program, verdicts = mp.jit(ir.Module.parse(source), opt_level=0), set()
    for name, nest in nests.items():
        for size, a, b in itertools.product((0, 1, 4, 7), (-1, 0, 2, 5), (0, 1, 3)):
            indices = set(nest.run({"%size": size, "%a": a, "%b": b}))
            whole = np.zeros(size + 200, np.int8)
            try:
                program[name](whole[100:-100], a, b)
                written = set(np.flatnonzero(whole) - 100)
            except CheckFailed:
                written = None
            expected = indices if indices <= set(range(size)) else None
            assert written == expected, (size, a, b, nest.function(name))
            assert not whole[:100].any() and not whole[-100:].any()
            verdicts.add(bool(written))
    assert verdicts == {True, False}
