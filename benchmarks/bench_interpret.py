"""`interpret` on scalar code: against xDSL's interpreter, and against `jit`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from harness import Row, arithmetic, compare, ratio
from mlir import ir
from xdsl.context import Context
from xdsl.dialects import arith, builtin, func, memref, scf
from xdsl.interpreter import Interpreter
from xdsl.interpreters import register_implementations
from xdsl.interpreters.builtin import scalar_attr
from xdsl.parser import Parser

import mlir_passes as mp

LOOPS = """
func.func @integers(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seed = arith.constant 7 : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%hash = %seed) -> (i32) {
    %k = arith.index_cast %i : index to i32
    %p = arith.muli %hash, %seed : i32
    %s = arith.addi %p, %k : i32
    %x = arith.xori %s, %seed : i32
    scf.yield %x : i32
  }
  func.return %r : i32
}
func.func @memory(%n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %half = arith.constant 0.5 : f64
  %m = memref.alloc() : memref<2x2xf64>
  memref.store %half, %m[%c0, %c1] : memref<2x2xf64>
  scf.for %i = %c0 to %n step %c1 {
    %v = memref.load %m[%c0, %c1] : memref<2x2xf64>
    %p = arith.mulf %v, %half : f64
    %s = arith.addf %p, %half : f64
    memref.store %s, %m[%c0, %c1] : memref<2x2xf64>
  }
  %r = memref.load %m[%c0, %c1] : memref<2x2xf64>
  func.return %r : f64
}
func.func @fibonacci(%n: index) -> index {
  %c1 = arith.constant 1 : index
  %small = arith.cmpi sle, %n, %c1 : index
  %r = scf.if %small -> (index) {
    scf.yield %n : index
  } else {
    %a = arith.subi %n, %c1 : index
    %b = arith.subi %a, %c1 : index
    %x = func.call @fibonacci(%a) : (index) -> index
    %y = func.call @fibonacci(%b) : (index) -> index
    %s = arith.addi %x, %y : index
    scf.yield %s : index
  }
  func.return %r : index
}"""
CASES = {
    "integers": ("a loop of integer arithmetic", 5000),
    "memory": ("a loop that loads and stores floats", 5000),
    "fibonacci": ("recursive calls", 16),
}


def _xdsl(text: str) -> Callable[[str, int], Any]:
    context = Context()
    for dialect in (builtin.Builtin, func.Func, arith.Arith, scf.Scf, memref.MemRef):
        context.load_dialect(dialect)
    interpreter = Interpreter(Parser(context, text).parse_module(), index_bitwidth=64)
    register_implementations(interpreter, context)

    def call(name: str, argument: int) -> Any:
        (result,) = interpreter.call_op(name, (scalar_attr(argument, builtin.IndexType(), 64),))
        return result.value.data

    return call


def measure() -> Iterator[Row]:
    context = ir.Context()
    module = ir.Module.parse(LOOPS, context)
    ours, theirs, compiled = mp.interpret(module), _xdsl(LOOPS), mp.jit(module)
    for name, (title, size) in CASES.items():
        assert ours[name](size) == theirs(name, size) == compiled[name](size)
        runs = (lambda _, n=name, s=size: theirs(n, s)), (lambda _, n=name, s=size: ours[n](s))
        yield ratio(f"{title}: xDSL's interpreter / `interpret`", *compare(*runs), at_least=3)

    times = compare(
        lambda _: ours.integers(100_000), lambda _: compiled.integers(100_000), rounds=5
    )
    yield ratio("100,000 iterations of the first loop: `interpret` / compiled code", *times)

    small = ir.Module.parse(arithmetic(20, per_function=20), context)
    times = compare(lambda _: mp.jit(small).f0(1, 2), lambda _: mp.interpret(small).f0(1, 2))
    yield ratio("the first result of 20 operations: `jit` / `interpret`", *times)
