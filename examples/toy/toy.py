"""Toy, the tensor language of MLIR's tutorial: its dialect, shape inference and a lowering.

Run it, or give it to `mlir-passes opt --load`, as the tests beside it do. It works on any host that
has the `func` dialect; set TOY_HOST to the host's package.
"""

import importlib
import os
from pathlib import Path

import numpy as np

import mlir_passes as mp
from mlir_passes import passes
from mlir_passes.dialects import (
    Commutative,
    ConstantLike,
    Dialect,
    Operand,
    Pure,
    Result,
    infer_result,
)

HOST = os.environ.get("TOY_HOST", "mlir")
ir = importlib.import_module(f"{HOST}.ir")

Tensor = ir.RankedTensorType | ir.UnrankedTensorType


def shape_of(value):
    """It is `None` until it has been inferred."""
    return value.type.shape if isinstance(value.type, ir.RankedTensorType) else None


# The dialect


class Toy(Dialect, name="toy", host=HOST):
    @staticmethod
    def materialize_constant(value, type):
        return Constant(ir.DenseElementsAttr.get(np.ascontiguousarray(value)))


class Constant(Toy.Operation, name="constant", traits=[ConstantLike]):
    value: ir.DenseElementsAttr
    result: Result[ir.RankedTensorType] = infer_result(lambda value: value.type)
    assembly_format = "attr-dict $value"

    def evaluate(self):
        return mp.constant(self.value)


class Elementwise(Toy.Operation, traits=[Pure, Commutative]):
    lhs: Operand[Tensor]
    rhs: Operand[Tensor]
    result: Result[Tensor]
    assembly_format = "operands attr-dict `:` functional-type(operands, results)"

    def verify_invariants(self):
        shapes = [shape_of(each) for each in (self.lhs, self.rhs, self.result)]
        if len({tuple(shape) for shape in shapes if shape is not None}) > 1:
            raise ValueError("needs operands and a result of one shape")

    def infer_shape(self):
        return shape_of(self.lhs)


class Add(Elementwise, name="add"):
    def evaluate(self, lhs, rhs):
        return lhs + rhs


class Mul(Elementwise, name="mul"):
    def evaluate(self, lhs, rhs):
        return lhs * rhs


class Unary(Toy.Operation, traits=[Pure]):
    input: Operand[Tensor]
    result: Result[Tensor]
    assembly_format = "`(` $input `:` type($input) `)` attr-dict `to` type($result)"

    def verify_invariants(self):
        inferred, given = self.infer_shape(), shape_of(self.result)
        if None not in (inferred, given) and inferred != given:
            raise ValueError(f"must give the shape {inferred}")


class Transpose(Unary, name="transpose"):
    def infer_shape(self):
        return shape_of(self.input) and shape_of(self.input)[::-1]

    def canonicalize(self):
        if inner := mp.producer(self.input, Transpose):
            return Cast(inner.input, self.result.type)

    def evaluate(self, x):
        return x.T


class Cast(Unary, name="cast"):
    """Forgets a shape, for the call of a function that takes any, or states it again."""

    def infer_shape(self):
        return shape_of(self.input)

    def canonicalize(self):
        if self.input.type == self.result.type:
            return self.input
        if inner := mp.producer(self.input, Cast):
            return Cast(inner.input, self.result.type)

    def evaluate(self, x):
        return x


class Reshape(Unary, name="reshape"):
    result: Result[ir.RankedTensorType]

    def verify_invariants(self):
        old, new = shape_of(self.input), shape_of(self.result)
        if old is not None and np.prod(old) != np.prod(new):
            raise ValueError(f"cannot make {np.prod(new)} elements of {np.prod(old)}")

    def canonicalize(self):
        if self.input.type == self.result.type:
            return self.input
        if inner := mp.producer(self.input, Reshape):
            return Reshape(inner.input, self.result.type)

    def evaluate(self, x):
        return x.reshape(shape_of(self.result))


class Print(Toy.Operation, name="print"):
    input: Operand[Tensor]
    assembly_format = "$input attr-dict `:` type($input)"

    def evaluate(self, x):
        print(x)


# Shape inference


@mp.python_pass(op_name="func.func")
def toy_infer_shapes(function, pass_):
    """Gives each result its shape. Calls have to be inlined first."""
    for op in (each.opview for each in mp.find(function, Add, Mul, Transpose, Cast)):
        if shape_of(op.result) is not None:
            continue
        if (shape := op.infer_shape()) is None:
            return pass_.signal_pass_failure("cannot infer the shape of this result", at=op)
        op.result.set_type(ir.RankedTensorType.get(shape, op.result.type.element_type))


# The lowering


def build(name, type, *operands, **attributes):
    return ir.Operation.create(name, [type], list(operands), attributes).result


@mp.pattern(Constant)
def lower_constant(op, operands):
    return build("arith.constant", op.result.type, value=op.value)


@mp.pattern(Add, Mul)
def lower_elementwise(op, operands):
    return build("arith.addf" if isinstance(op, Add) else "arith.mulf", op.result.type, *operands)


@mp.pattern(Transpose)
def lower_transpose(op, operands):
    type = op.result.type
    generate = ir.Operation.create("tensor.generate", [type], regions=1)
    body = generate.regions[0].blocks.append(*[ir.IndexType.get()] * type.rank)
    with ir.InsertionPoint(body):
        element = build("tensor.extract", type.element_type, *operands, *list(body.arguments)[::-1])
        ir.Operation.create("tensor.yield", [], [element])
    return generate


@mp.pattern(Reshape)
def lower_reshape(op, operands):
    sizes = ir.DenseElementsAttr.get(np.array(shape_of(op.result), np.int64))
    shape = build("arith.constant", sizes.type, value=sizes)
    return build("tensor.reshape", op.result.type, *operands, shape)


@mp.pattern(Print)
def lower_print(op, operands):
    symbols = ir.SymbolTable(module := op.operation.parent.parent)
    if "printMemrefF64" not in symbols:
        declaration = ir.Operation.parse("func.func private @printMemrefF64(tensor<*xf64>)")
        module.regions[0].blocks[0].append(declaration)
    unranked = build("tensor.cast", ir.UnrankedTensorType.get(ir.F64Type.get()), *operands)
    callee = ir.FlatSymbolRefAttr.get("printMemrefF64")
    return ir.Operation.create("func.call", [], [unranked], {"callee": callee})


patterns = [lower_constant, lower_elementwise, lower_transpose, lower_reshape, lower_print]
mp.python_pass(mp.conversion_pass(patterns, "toy-to-tensor", illegal="toy.*"))
mp.register_pipeline(
    mp.Pipeline("inline,toy-infer-shapes,canonicalize,cse,toy-to-tensor", name="toy-lower")
)

if __name__ == "__main__":
    module = mp.parse(Path(__file__).with_name("lower.mlir"))
    x = np.arange(6.0).reshape(2, 3)
    print(mp.interpret(module).main(x))
    assert mp.find_miscompile(module, "toy-lower") is None
    print("the lowering agrees with evaluate")
    print(mp.to_text(passes.pipeline(module, "toy-lower", before="toy-to-tensor")))
