"""A fixed-point language, from its definition in IRDL to running code. See docs/tutorial.md.

Run it, or give it to `mlir-passes opt --load`, as the tests in examples/fixed do.
"""

import numpy as np
from mlir import ir
from mlir.dialects import arith, irdl

import mlir_passes as mp
from mlir_passes import passes

DIALECT = """
irdl.dialect @fixed {
  irdl.type @q {
    %bits = irdl.base "#builtin.integer"
    irdl.parameters(bits: %bits)
  }
  irdl.operation @const {
    %q = irdl.base @fixed::@q
    %float = irdl.base "#builtin.float"
    irdl.results(result: %q)
    irdl.attributes {"value" = %float}
  }
  irdl.operation @add {
    %q = irdl.base @fixed::@q
    irdl.operands(lhs: %q, rhs: %q)
    irdl.results(result: %q)
  }
  irdl.operation @mul {
    %q = irdl.base @fixed::@q
    irdl.operands(lhs: %q, rhs: %q)
    irdl.results(result: %q)
  }
  irdl.operation @clamp {
    %q = irdl.base @fixed::@q
    %float = irdl.base "#builtin.float"
    irdl.operands(input: %q)
    irdl.results(result: %q)
    irdl.attributes {"limit" = %float}
  }
}
"""


def setup_context(context):
    irdl.load_dialects(ir.Module.parse(DIALECT, context))


def bits(type):
    """The fraction bits of a fixed-point type, and `None` for any other type."""
    return mp.type_parameters(type)[0].value if str(type).startswith("!fixed.q") else None


@mp.pattern("fixed.mul", operands=["fixed.mul", "fixed.const"])
def merge_factors(op):
    """(x * a) * b is x * (a * b)."""
    x, a = mp.producer(op.operands[0]).operands
    if mp.producer(a, "fixed.const"):
        value = ir.FloatAttr.get_f64(mp.constant(a) * mp.constant(op.operands[1]))
        factor = ir.Operation.create("fixed.const", [x.type], attributes={"value": value})
        return ir.Operation.create("fixed.mul", [x.type], [x, factor.result])


simplify = mp.python_pass(mp.pattern_pass([merge_factors], "fixed-simplify", pure="fixed.*"))


def bounds(function):
    """The greatest magnitude of each operand and result. It is 32 bits if nothing is known."""
    bound = {}
    for op in mp.find(function, "fixed.*"):
        inputs = [bound.setdefault(x, 2.0 ** (31 - bits(x.type))) for x in op.operands]
        if op.name == "fixed.const":
            bound[op.result] = abs(mp.constant(op.result))
        elif op.name == "fixed.clamp":
            bound[op.result] = min(*inputs, op.attributes["limit"].value)
        else:
            bound[op.result] = sum(inputs) if op.name == "fixed.add" else np.prod(inputs)
    return bound


@mp.python_pass(op_name="func.func")
def fixed_check(function, pass_):
    """Refuses a program that may overflow."""
    for op in mp.find(function, "fixed.*"):
        if pass_.analysis(bounds)[op.result] > 2.0 ** (31 - bits(op.result.type)):
            return pass_.signal_pass_failure("this may overflow; clamp its operands", at=op)
    pass_.preserve(bounds)


@mp.python_pass(op_name="func.func")
def fixed_unclamp(function, pass_):
    """Removes the clamps that never act."""
    for op in mp.find(function, "fixed.clamp"):
        if pass_.analysis(bounds)[op.operands[0]] <= op.attributes["limit"].value:
            mp.replace(op, op.operands[0])


def to_integer(type):
    return None if bits(type) is None else ir.IntegerType.get_signless(64)


def integer(number):
    return arith.constant(ir.IntegerType.get_signless(64), round(number))


@mp.pattern("fixed.const")
def lower_const(op, operands):
    return integer(mp.constant(op.result) * 2 ** bits(op.result.type))


@mp.pattern("fixed.add")
def lower_add(op, operands):
    return arith.addi(*operands)


@mp.pattern("fixed.mul")
def lower_mul(op, operands):
    return arith.shrsi(arith.muli(*operands), integer(bits(op.result.type)))


@mp.pattern("fixed.clamp")
def lower_clamp(op, operands):
    limit = op.attributes["limit"].value * 2 ** bits(op.result.type)
    return arith.maxsi(arith.minsi(*operands, integer(limit)), integer(-limit))


patterns = [lower_const, lower_add, lower_mul, lower_clamp]
lower = mp.python_pass(
    mp.conversion_pass(patterns, "fixed-to-arith", types=to_integer, illegal="fixed.*")
)
mp.register_pipeline(mp.Pipeline([simplify, fixed_check, fixed_unclamp, lower], name="fixed-lower"))

PROGRAM = """
!q = !fixed.q<16>
func.func private @step(%x: !q) -> !q {
  %a = "fixed.const"() {value = 0.5} : () -> !q
  %b = "fixed.const"() {value = -1.5} : () -> !q
  %0 = "fixed.clamp"(%x) {limit = 1.0} : (!q) -> !q
  %1 = "fixed.mul"(%0, %0) : (!q, !q) -> !q
  %2 = "fixed.mul"(%1, %a) : (!q, !q) -> !q
  %3 = "fixed.mul"(%2, %b) : (!q, !q) -> !q
  %4 = "fixed.add"(%3, %a) : (!q, !q) -> !q
  %5 = "fixed.clamp"(%4) {limit = 2.0} : (!q) -> !q
  return %5 : !q
}
func.func @iterate(%start: !q, %count: index) -> !q {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = scf.for %i = %zero to %count step %one iter_args(%x = %start) -> (!q) {
    %next = func.call @step(%x) : (!q) -> !q
    scf.yield %next : !q
  }
  return %end : !q
}
"""

if __name__ == "__main__":
    context = ir.Context()
    setup_context(context)
    module = ir.Module.parse(PROGRAM, context)

    passes.pipeline(module, "fixed-lower", before="fixed-to-arith")
    print(module)
    passes.pipeline(module, "fixed-lower", from_="fixed-to-arith")
    program = mp.jit(module)

    starts = expected = np.linspace(-3, 3, 25)
    for _ in range(5):
        expected = 0.5 - 0.75 * np.clip(expected, -1, 1) ** 2
    got = [program.iterate(round(x * 2**16), 5) / 2**16 for x in starts]
    np.testing.assert_allclose(got, expected, atol=1e-4)
    print("matches NumPy")
