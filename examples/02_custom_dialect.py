"""A fixed-point language, from its definition to running code. See docs/tutorial.md.

Run it, or give it to `mlir-passes opt --load`, as the tests in examples/fixed do.
"""

from typing import TypeVar

import numpy as np
from mlir import ir
from mlir.dialects import arith

import mlir_passes as mp
from mlir_passes import passes
from mlir_passes.dialects import ConstantLike, Dialect, Operand, Pure, Result, infer_result


class Fixed(Dialect, name="fixed"):
    @staticmethod
    def materialize_constant(value, type):
        return Const(value / 2**type.bits, type)


class Q(Fixed.Type, name="q"):
    bits: int
    storage = ir.IntegerType[64]


T = TypeVar("T", bound=Q)


class Const(Fixed.Operation, name="const", traits=[ConstantLike]):
    value: float
    result: Result[Q]
    assembly_format = "$value attr-dict `:` type($result)"

    def evaluate(self):
        return round(self.value * 2**self.result.type.bits)


class Binary(Fixed.Operation, traits=[Pure]):
    lhs: Operand[T]
    rhs: Operand[T]
    result: Result[T] = infer_result()
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($result)"


class Add(Binary, name="add"):
    def evaluate(self, lhs, rhs):
        return lhs + rhs


class Mul(Binary, name="mul"):
    def evaluate(self, lhs, rhs):
        return lhs * rhs >> self.result.type.bits


class Clamp(Fixed.Operation, name="clamp", traits=[Pure]):
    input: Operand[T]
    limit: float
    result: Result[T] = infer_result()
    assembly_format = "$input `to` $limit attr-dict `:` type($result)"

    def verify_invariants(self):
        if self.limit < 0:
            raise ValueError("needs a limit that is not negative")

    def canonicalize(self):
        if inner := mp.producer(self.input, Clamp):
            return Clamp(inner.input, min(inner.limit, self.limit))

    def evaluate(self, x):
        limit = round(self.limit * 2**self.result.type.bits)
        return np.clip(x, -limit, limit)


def bounds(function):
    """The greatest magnitude of each number that has one."""
    bound = {}
    for op in (each.opview for each in mp.find(function, "fixed.*")):
        inputs = [bound.get(x, np.inf) for x in op.operands]
        if isinstance(op, Binary):
            bound[op.result] = sum(inputs) if isinstance(op, Add) else np.prod(inputs)
        else:
            bound[op.result] = min(*inputs, op.limit) if inputs else abs(op.value)
    return bound


@mp.python_pass(op_name="func.func")
def fixed_check(function, pass_):
    """Refuses a product that may overflow."""
    for op in mp.find(function, Mul):
        if not pass_.analysis(bounds)[op.result] < 2.0 ** (63 - 2 * op.result.type.bits):
            pass_.signal_pass_failure("this may overflow; clamp its operands", at=op)


def integer(number):
    return arith.constant(ir.IntegerType.get_signless(64), number)


@mp.pattern(Const)
def lower_const(op, operands):
    return integer(op.evaluate())


@mp.pattern(Add)
def lower_add(op, operands):
    return arith.addi(*operands)


@mp.pattern(Mul)
def lower_mul(op, operands):
    return arith.shrsi(arith.muli(*operands), integer(op.result.type.bits))


@mp.pattern(Clamp)
def lower_clamp(op, operands):
    limit = round(op.limit * 2**op.result.type.bits)
    return arith.maxsi(arith.minsi(*operands, integer(limit)), integer(-limit))


def to_integer(type):
    return ir.IntegerType.get_signless(64) if isinstance(type, Q) else None


patterns = [lower_const, lower_add, lower_mul, lower_clamp]
mp.python_pass(mp.conversion_pass(patterns, "fixed-to-arith", types=to_integer, illegal="fixed.*"))

PROGRAM = """
!q = !fixed.q<16>
func.func @step(%x: !q) -> !q {
  %a = fixed.const 0.5 : !q
  %b = fixed.const -1.5 : !q
  %0 = fixed.clamp %x to 4.0 : !q
  %1 = fixed.clamp %0 to 1.0 : !q
  %2 = fixed.mul %1, %1 : !q
  %3 = fixed.mul %a, %b : !q
  %4 = fixed.mul %2, %3 : !q
  %5 = fixed.add %4, %a : !q
  return %5 : !q
}
"""

if __name__ == "__main__":
    module = mp.parse(PROGRAM)
    assert mp.interpret(module).step(2**16) == -0.25 * 2**16

    passes.pipeline(module, "canonicalize,fixed-check")
    print(mp.to_text(module))

    assert mp.find_miscompile(module, "fixed-to-arith") is None
    program = mp.jit(passes.pipeline(module, "fixed-to-arith"))
    for x in np.linspace(-3, 3, 25):
        assert program.step(round(x * 2**16)) / 2**16 == 0.5 - 0.75 * np.clip(x, -1, 1) ** 2
    print("matches NumPy")
