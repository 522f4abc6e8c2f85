"""`conversion_pass`, from `i32` to `i64`, beside xDSL's `TypeConversionPattern`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from harness import Row, arithmetic, compare, ratio
from mlir import ir
from mlir.dialects import arith
from xdsl.context import Context
from xdsl.dialects import arith as xarith
from xdsl.dialects import builtin, func
from xdsl.parser import Parser
from xdsl.pattern_rewriter import PatternRewriteWalker, TypeConversionPattern

import mlir_passes as mp
from mlir_passes import passes


def _widen(type: Any) -> Any:
    return ir.IntegerType.get_signless(64) if str(type) == "i32" else None


def _split(type: Any) -> Any:
    return [ir.IntegerType.get_signless(16)] * 2 if str(type) == "i32" else None


@mp.pattern("arith.*")
def _by_halves(op: Any, operands: Any) -> Any:
    return [arith.xori(*halves) for halves in zip(*operands, strict=True)]


class _Widen(TypeConversionPattern):
    def convert_type(self, type: Any, /) -> Any:
        return builtin.i64 if type == builtin.i32 else None


def _ours(step: mp.Step, text: str, rounds: int) -> float:
    return compare(
        lambda module: passes.pipeline(module, step),
        setup=lambda: ir.Module.parse(text),
        rounds=rounds,
    )[0]


def _xdsl(function: str, copies: int, rounds: int) -> float:
    context = Context()
    for dialect in (builtin.Builtin, func.Func, xarith.Arith):
        context.load_dialect(dialect)
    one = Parser(context, function).parse_module().ops.first

    def run(module: Any) -> None:
        # Its quickest setting: one walk, and nothing is verified.
        walker = PatternRewriteWalker(_Widen(recursive=True), apply_recursively=False)
        walker.rewrite_module(module)
        assert module.ops.last.get_return_op().operands[0].type == builtin.i64

    # Cloning is much quicker than xDSL's parser.
    return compare(
        run, setup=lambda: builtin.ModuleOp([one.clone() for _ in range(copies)]), rounds=rounds
    )[0]


def measure() -> Iterator[Row]:
    widen = mp.conversion_pass(types=_widen)
    split = mp.conversion_pass([_by_halves], types=_split)
    with ir.Context():
        times = {}
        for size, rounds in ((10_000, 5), (100_000, 1)):
            text = arithmetic(size)
            times[size] = _ours(widen, text, 3), _ours(split, text, rounds)
            theirs = _xdsl(arithmetic(100), size // 100, rounds)
            name = f"retyping {size:,} operations: xDSL's `TypeConversionPattern` / ours"
            yield ratio(name, theirs, times[size][0], at_least=3)
        kinds = "retyping", "splitting a type by a pattern"
        for kind, small, large in zip(kinds, *times.values(), strict=True):
            yield ratio(f"{kind}: 100,000 operations / 10,000", large, small, at_most=15)
