"""A dialect in Python: parsing, `canonicalize,cse` and printing, beside the same one in xDSL."""

import gc
import io
from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar, TypeVar

from harness import Row, compare, ratio
from mlir import ir
from xdsl import irdl, traits
from xdsl.context import Context
from xdsl.dialects import arith, builtin, func
from xdsl.ir import Dialect as XDialect
from xdsl.parser import Parser
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.printer import Printer
from xdsl.transforms.canonicalize import CanonicalizePass
from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionElimination

import mlir_passes as mp
from mlir_passes import passes
from mlir_passes.dialects import Dialect, Operand, Pure, Result, infer_result

_FORMAT = "$lhs `,` $rhs attr-dict `:` type($result)"
T = TypeVar("T", bound=ir.IntegerType)


class Sat(Dialect, name="sat", host="mlir"): ...


class Binary(Sat.Operation, traits=[Pure]):
    lhs: Operand[T]
    rhs: Operand[T]
    result: Result[T] = infer_result()
    assembly_format = _FORMAT


class Add(Binary, name="add"): ...


class Average(Binary, name="average"):
    def canonicalize(self) -> Any:
        return self.lhs if self.lhs == self.rhs else None


class _SameOperands(RewritePattern):
    def match_and_rewrite(self, op: Any, rewriter: PatternRewriter, /) -> None:
        if op.lhs == op.rhs:
            rewriter.replace_op(op, [], [op.lhs])


class _HasPatterns(traits.HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        return (_SameOperands(),)


class _XBinary(irdl.IRDLOperation):
    T: ClassVar = irdl.VarConstraint("T", irdl.base(builtin.IntegerType))
    lhs = irdl.operand_def(T)
    rhs = irdl.operand_def(T)
    result = irdl.result_def(T)
    assembly_format = _FORMAT


@irdl.irdl_op_definition
class _XAdd(_XBinary):
    name = "sat.add"
    traits = irdl.traits_def(traits.Pure())


@irdl.irdl_op_definition
class _XAverage(_XBinary):
    name = "sat.average"
    traits = irdl.traits_def(traits.Pure(), _HasPatterns())


def _program(operations: int, other: str = "sat.add") -> str:
    """Functions of 100 operations. One in ten is a duplicate, and one in ten simplifies."""
    lines = []
    for number in range(operations // 100):
        lines += [f"func.func @f{number}(%a: i8, %b: i8) -> i8 {{", "%0 = sat.add %a, %b : i8"]
        for i in range(1, 100):
            name, operands = "sat.average" if i % 2 else other, f"%{i - 1}, %{'ab'[i % 2]}"
            if i % 10 == 3:
                operands = f"%{i - 1}, %{i - 1}"
            elif i % 10 == 8:
                name, operands = "sat.add", "%a, %b"
            elif i % 10 == 9:
                operands = f"%{i - 1}, %{i - 2}"
            lines.append(f"%{i} = {name} {operands} : i8")
        lines += ["return %99 : i8", "}"]
    return "\n".join(lines).replace("return", "func.return")


def _ours(text: str) -> str:
    module = mp.parse(text, mp.new_context("mlir"))
    return mp.to_text(passes.pipeline(module, "canonicalize,cse"))


def _xdsl(text: str) -> str:
    """Its quickest way: it verifies only what it has parsed, and we do after each pass too."""
    context = Context()
    for dialect in (builtin.Builtin, func.Func, arith.Arith, XDialect("sat", [_XAdd, _XAverage])):
        context.load_dialect(dialect)
    module = Parser(context, text).parse_module()
    module.verify()
    CanonicalizePass().apply(context, module)
    CommonSubexpressionElimination().apply(context, module)
    stream = io.StringIO()
    Printer(stream).print_op(module)
    return stream.getvalue()


def _after_collecting(text: str) -> str:
    """Neither side is to pay for the other's garbage."""
    gc.collect()
    return text


def measure() -> Iterator[Row]:
    what = "parsing, `canonicalize,cse` and printing"
    for kind, other in (("of a Python dialect", "sat.add"), ("of it and `arith`", "arith.muli")):
        small, text = _program(100, other), _program(10_000, other)
        assert _ours(small).count(" = ") == _xdsl(small).count(" = ") < 100
        slow, quick = compare(_xdsl, _ours, setup=partial(_after_collecting, text), rounds=3)
        yield ratio(f"{what}, 10,000 operations {kind}: xDSL / ours", slow, quick, at_least=3)
    small, large = _program(10_000), _program(100_000)
    times = compare(lambda _: _ours(large), lambda _: _ours(small), rounds=1)
    yield ratio(f"{what}: 100,000 operations / 10,000", *times, at_most=15)
    native = _program(10_000).replace("sat.add", "arith.addi").replace("sat.average", "arith.muli")
    times = compare(lambda _: _ours(small), lambda _: _ours(native), rounds=3)
    yield ratio(f"{what}: a dialect in Python / `arith`", *times)

    def modules() -> list[Any]:
        return [ir.Module.parse(native, each) for each in (mp.new_context("mlir"), ir.Context())]

    runs = [lambda pair, n=n: passes.pipeline(pair[n], "canonicalize,cse") for n in range(2)]
    name = "`canonicalize,cse` of `arith` alone: with a Python dialect loaded / without"
    yield ratio(name, *compare(*runs, setup=modules), at_most=1.05)
