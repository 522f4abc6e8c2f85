"""`conversion_pass`, from `i32` to `i64`, beside xDSL's `TypeConversionPattern`."""

from __future__ import annotations

import gc
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from harness import Row, arithmetic, ratio
from mlir import ir
from xdsl.context import Context
from xdsl.dialects import arith, builtin, func
from xdsl.parser import Parser
from xdsl.pattern_rewriter import PatternRewriteWalker, TypeConversionPattern

import mlir_passes as mp
from mlir_passes import passes


def _widen(type: Any) -> Any:
    return ir.IntegerType.get_signless(64) if str(type) == "i32" else None


def _split(type: Any) -> Any:
    return [ir.IntegerType.get_signless(16)] * 2 if str(type) == "i32" else None


@mp.pattern("arith.*")
def _rebuild(op: Any, operands: Any) -> Any:
    return ir.Operation.create(op.name, [operands[0].type], operands)


@mp.pattern("arith.*")
def _by_halves(op: Any, operands: Any) -> Any:
    return [_rebuild(op, halves) for halves in zip(*operands, strict=True)]


class _Widen(TypeConversionPattern):
    def convert_type(self, type: Any, /) -> Any:
        return builtin.i64 if type == builtin.i32 else None


def _ours(step: mp.Step, size: int) -> float:
    module = ir.Module.parse(arithmetic(size), ir.Context())
    gc.collect()
    start = time.perf_counter()
    passes.pipeline(module, step)
    return time.perf_counter() - start


def _xdsl(size: int) -> float:
    context = Context()
    for dialect in (builtin.Builtin, func.Func, arith.Arith):
        context.load_dialect(dialect)
    # Cloning is much quicker than xDSL's parser.
    one = Parser(context, arithmetic(100)).parse_module().ops.first
    module = builtin.ModuleOp([one.clone() for _ in range(size // 100)])
    gc.collect()
    start = time.perf_counter()
    # Its quickest setting: one walk, and nothing is verified.
    PatternRewriteWalker(_Widen(recursive=True), apply_recursively=False).rewrite_module(module)
    seconds = time.perf_counter() - start
    assert module.ops.last.get_return_op().operands[0].type == builtin.i64
    return seconds


def _medians(runs: list[Callable[[int], float]], size: int, rounds: int) -> list[float]:
    """They take turns. Unlike `compare`, it warms up on a small input: a run takes seconds."""
    for run in runs:
        run(100)
    samples = [[run(size) for run in runs] for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*samples, strict=True)]


def measure() -> Iterator[Row]:
    steps = {
        "retyping": mp.conversion_pass(types=_widen),
        "a pattern for every operation": mp.conversion_pass([_rebuild], types=_widen),
        "splitting a type by a pattern": mp.conversion_pass([_by_halves], types=_split),
    }
    rounds = {10_000: 9, 100_000: 3}
    runs = [_xdsl, *(partial(_ours, step) for step in steps.values())]
    theirs, *times = zip(*(_medians(runs, *each) for each in rounds.items()), strict=True)
    ours = dict(zip(steps, times, strict=True))
    for kind in list(steps)[:2]:
        for size, slow, quick in zip(rounds, theirs, ours[kind], strict=True):
            name = f"{kind}, {size:,} operations: xDSL's `TypeConversionPattern` / ours"
            yield ratio(name, slow, quick, at_least=6 if "pattern" in kind else 3)
    for kind, (small, large) in ours.items():
        yield ratio(f"{kind}: 100,000 operations / 10,000", large, small, at_most=15)
