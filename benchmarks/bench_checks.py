"""What `jit`'s checks of sizes and indices cost, in running and in compiling."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from harness import Row, compare, ratio
from mlir import ir

import mlir_passes as mp

PRELUDE = """
!t = tensor<?x?xf32>
!m = memref<?x?xf32>
!tile = memref<?x?xf32, strided<[?, 1], offset: ?>>
"""
START = """
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
"""

LAYER = """
  %rows# = tensor.dim %x#, %0 : !t
  %columns# = tensor.dim %w, %1 : !t
  %empty# = tensor.empty(%rows#, %columns#) : !t
  %zeros# = linalg.fill ins(%zero : f32) outs(%empty# : !t) -> !t
  %product# = linalg.matmul ins(%x#, %w : !t, !t) outs(%zeros# : !t) -> !t
  %sum# = arith.addf %product#, %bias : !t
  %x@ = math.tanh %sum# : !t
"""
LAYERS = "".join(LAYER.replace("#", str(n)).replace("@", str(n + 1)) for n in range(6))
MODEL = f"func.func @f(%x0: !t, %w: !t, %bias: !t) -> !t {{ {START} {LAYERS} return %x6 : !t }}"

SIZES = """
  %rows = memref.dim %a, %0 : !m
  %inner = memref.dim %a, %1 : !m
  %columns = memref.dim %b, %1 : !m
"""

TILED = f"""
#rest = affine_map<(at)[size] -> (16, size - at)>
func.func @f(%a: !m, %b: !m, %c: !m) {{ {START} {SIZES}
  %16 = arith.constant 16 : index
  scf.for %i = %0 to %rows step %16 {{
    scf.for %j = %0 to %columns step %16 {{
      scf.for %k = %0 to %inner step %16 {{
        %h = affine.min #rest(%i)[%rows]
        %w = affine.min #rest(%j)[%columns]
        %d = affine.min #rest(%k)[%inner]
        %x = memref.subview %a[%i, %k][%h, %d][1, 1] : !m to !tile
        %y = memref.subview %b[%k, %j][%d, %w][1, 1] : !m to !tile
        %z = memref.subview %c[%i, %j][%h, %w][1, 1] : !m to !tile
        linalg.matmul ins(%x, %y : !tile, !tile) outs(%z : !tile)
      }}
    }}
  }}
  return
}}"""

VECTORIZED = f"""
!v = vector<16xf32>
func.func @f(%a: !m, %b: !m, %c: !m) {{ {START} {SIZES}
  %16 = arith.constant 16 : index
  scf.for %i = %0 to %rows step %1 {{
    scf.for %j = %0 to %columns step %16 {{
      %start = vector.load %c[%i, %j] : !m, !v
      %end = scf.for %k = %0 to %inner step %1 iter_args(%sum = %start) -> !v {{
        %one = memref.load %a[%i, %k] : !m
        %x = vector.broadcast %one : f32 to !v
        %y = vector.transfer_read %b[%k, %j], %zero {{in_bounds = [true]}} : !m, !v
        %next = vector.fma %x, %y, %sum : !v
        scf.yield %next : !v
      }}
      vector.store %end, %c[%i, %j] : !m, !v
    }}
  }}
  return
}}"""

TRIPLE_LOOP = f"""
func.func @f(%a: !m, %b: !m, %c: !m) {{ {START} {SIZES}
  scf.for %i = %0 to %rows step %1 {{
    scf.for %k = %0 to %inner step %1 {{
      scf.for %j = %0 to %columns step %1 {{
        %x = memref.load %a[%i, %k] : !m
        %y = memref.load %b[%k, %j] : !m
        %z = memref.load %c[%i, %j] : !m
        %product = arith.mulf %x, %y : f32
        %sum = arith.addf %z, %product : f32
        memref.store %sum, %c[%i, %j] : !m
      }}
    }}
  }}
  return
}}"""

CONDITIONAL = f"""
func.func @f(%a: !m, %b: !m, %c: !m) {{ {START} {SIZES}
  scf.for %i = %0 to %rows step %1 {{
    scf.for %j = %0 to %inner step %1 {{
      %x = memref.load %a[%i, %j] : !m
      %is_positive = arith.cmpf ogt, %x, %zero : f32
      scf.if %is_positive {{ memref.store %x, %c[%i, %j] : !m }}
    }}
  }}
  return
}}"""

# No check can leave this loop, since the data decides the index.
LOOKUP = f"""
func.func @f(%at: memref<?xi32>, %table: memref<?xi32>) -> i32 {{ {START}
  %count = memref.dim %at, %0 : memref<?xi32>
  %none = arith.constant 0 : i32
  %total = scf.for %i = %0 to %count step %1 iter_args(%sum = %none) -> i32 {{
    %bits = memref.load %at[%i] : memref<?xi32>
    %j = arith.index_cast %bits : i32 to index
    %x = memref.load %table[%j] : memref<?xi32>
    %next = arith.addi %sum, %x : i32
    scf.yield %next : i32
  }}
  return %total : i32
}}"""


class Case(NamedTuple):
    name: str
    source: str
    arguments: list[Any]
    at_most: float | None


def cases() -> list[Case]:
    def matrices(size: int) -> list[Any]:
        return list(np.random.default_rng(0).random((3, size, size), np.float32))

    indices = np.arange(2**20, dtype=np.int32) % 256
    return [
        Case("a model with dynamic sizes", MODEL, matrices(96), 1.05),
        Case("a tiled product", TILED, matrices(200), 1.05),
        Case("a vectorized product", VECTORIZED, matrices(256), 1.05),
        Case("a triple loop over dynamic memrefs", TRIPLE_LOOP, matrices(256), 1.25),
        Case("a conditional store in a double loop", CONDITIONAL, matrices(512), 1.25),
        Case("a sum of look-ups in a table", LOOKUP, [indices, indices[:256]], None),
    ]


def rows_for(case: Case) -> Iterator[Row]:
    module = ir.Module.parse(PRELUDE + case.source)
    checked, unchecked = (mp.jit(module, checks=checks).f for checks in (True, False))
    times = compare(
        lambda _: checked(*case.arguments), lambda _: unchecked(*case.arguments), rounds=101
    )
    target = {} if case.at_most is None else {"at_most": case.at_most}
    yield ratio(f"running {case.name}: with checks / without", *times, **target)
    times = compare(lambda _: mp.jit(module), lambda _: mp.jit(module, checks=False), rounds=9)
    yield ratio(f"compiling {case.name}: with checks / without", *times, at_most=1.2)


def measure() -> Iterator[Row]:
    with ir.Context():
        for case in cases():
            yield from rows_for(case)
