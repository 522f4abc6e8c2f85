"""The dialect `t`, for any host. Importing this defines it, so tests use `defined.sample()`."""

import importlib
import os
from collections.abc import Sequence
from typing import Any, TypeVar

from mlir_passes.dialects import (
    Commutative,
    ConstantLike,
    Dialect,
    IsIsolatedFromAbove,
    IsTerminator,
    NoTerminator,
    Operand,
    Pure,
    Region,
    Result,
    infer_result,
)

HOST = os.environ.get("MLIR_PASSES_TEST_HOST", "mlir")
ir = importlib.import_module(f"{HOST}.ir")

T = TypeVar("T", bound=ir.IntegerType)
E = TypeVar("E")


class Sample(Dialect, name="t", host=HOST):
    @staticmethod
    def materialize_constant(value, type):
        return Const(int(value), type)


class Bits(Sample.Type, name="bits"):
    width: int

    @property
    def storage(self):
        return ir.IntegerType.get_signless(self.width)

    def verify_invariants(self):
        return self.width > 0


class Box(Sample.Type, name="box"):
    element: ir.Type


class Token(Sample.Type, name="token"): ...


class Tag(Sample.Attribute, name="tag"):
    text: str
    number: ir.IntegerAttr


class Const(Sample.Operation, name="const", traits=[ConstantLike]):
    value: int
    result: Result[Any]
    assembly_format = "$value attr-dict `:` type($result)"


class Binary(Sample.Operation, traits=[Pure]):
    lhs: Operand[T]
    rhs: Operand[T]
    result: Result[T] = infer_result()
    assembly_format = "$lhs `,` $rhs attr-dict `:` type($result)"


class Add(Binary, name="add", traits=[Commutative]):
    def evaluate(self, lhs, rhs):
        return lhs + rhs


class Div(Binary, name="div"):
    def evaluate(self, lhs, rhs):
        return lhs // rhs


class Max(Binary, name="max"):
    def canonicalize(self):
        return self.lhs if self.lhs == self.rhs else None

    def evaluate(self, lhs, rhs):
        return max(lhs, rhs)


class Input(Sample.Operation, name="input"):
    results: Sequence[Result[Any]]
    assembly_format = "attr-dict `:` type($results)"


class Keep(Sample.Operation, name="keep"):
    values: Sequence[Operand[Any]]
    assembly_format = "$values attr-dict `:` type($values)"


class Wrap(Sample.Operation, name="wrap", traits=[Pure]):
    value: Operand[E]
    box: Result[Box[E]] = infer_result()
    assembly_format = "$value attr-dict `:` type($value)"


class Widen(Sample.Operation, name="widen", traits=[Pure]):
    value: Operand[ir.IntegerType]
    by: int
    result: Result[ir.IntegerType] = infer_result(
        lambda value, by: ir.IntegerType.get_signless(value.width + by)
    )
    assembly_format = "$value `by` $by attr-dict `:` type($value)"

    def verify_invariants(self):
        if self.by < 0:
            raise ValueError("cannot narrow")


class Many(Sample.Operation, name="many"):
    first: Sequence[Operand[Any]]
    flag: Operand[ir.IntegerType[1]] | None = None
    tag: Tag | None = None
    fast: ir.UnitAttr | None = None
    callee: ir.FlatSymbolRefAttr | None = None
    assembly_format = """
        (`fast` $fast^)? `(` $first `)` (`if` $flag^)? (`tagged` $tag^)? (`of` $callee^)?
        attr-dict `:` `[` type($first) `]`
    """


class Plain(Sample.Operation, name="plain"):
    number: ir.IntegerAttr


class Yield(Sample.Operation, name="yield", traits=[IsTerminator]):
    values: Sequence[Operand[Any]]
    assembly_format = "attr-dict ($values^ `:` type($values))?"


class Scope(Sample.Operation, name="scope"):
    outputs: Sequence[Result[Any]]
    body: Region
    assembly_format = "(`->` type($outputs)^)? attr-dict-with-keyword $body"

    def evaluate(self):
        return self.evaluate_region(self.body)


class Lazy(Scope, name="lazy", traits=[Pure]): ...


class Island(Scope, name="island", traits=[IsIsolatedFromAbove, NoTerminator]): ...


class If(Sample.Operation, name="if"):
    condition: Operand[ir.IntegerType[1]]
    then: Region
    otherwise: Region = None
    assembly_format = "$condition $then (`else` $otherwise^)? attr-dict-with-keyword"
