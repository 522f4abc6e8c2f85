"""How many programs `fuzz` checks in a second, and how long it takes to find a wrong pattern."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

from harness import Row, duration
from mlir import ir
from mlir.dialects import arith

import mlir_passes as mp


@mp.pattern("arith.remsi", operands=[None, "arith.constant"])
def remainder_to_mask(op: Any) -> Any:
    if isinstance(op.result.type, ir.IntegerType) and mp.constant(op.rhs) == 8:
        return arith.andi(op.lhs, arith.constant(op.result.type, 7))
    return None


@mp.pattern("arith.divsi", operands=["arith.muli"])
def cancel_product(op: Any) -> Any:
    product = op.lhs.owner
    return product.operands[0] if product.operands[1] == op.rhs else None


@mp.pattern("arith.subf", operands=["arith.addf"])
def cancel_sum(op: Any) -> Any:
    total = op.lhs.owner
    return total.operands[0] if total.operands[1] == op.rhs else None


def timed(pipeline: Any, **arguments: Any) -> tuple[mp.Findings, float]:
    began = time.perf_counter()
    return mp.fuzz(pipeline, **arguments), time.perf_counter() - began


def rate(what: str, pipeline: str, dialects: str, count: int, least: float | None) -> Row:
    findings, seconds = timed(pipeline, dialects=dialects.split(), programs=count)
    detail = f"{findings.programs:,} in {duration(seconds)}, with {len(findings)} findings shrunk"
    return Row(what, findings.programs / seconds, detail, at_least=least, unit="programs/s")


def measure() -> Iterator[Row]:
    with ir.Context():
        for pattern in (remainder_to_mask, cancel_product, cancel_sum):
            findings, seconds = timed(pattern)
            assert [each.kind for each in findings] == ["miscompile"], findings
            yield Row(f"fuzzing {pattern.name}", seconds, "1,000 programs", at_most=10, unit="s")
        yield rate("canonicalize on scalars", "canonicalize", "arith index", 1000, 50)
        yield rate(
            "canonicalize on loops and arrays", "canonicalize", "scf vector linalg", 300, None
        )
        yield rate("lower-to-llvm, step by step", "lower-to-llvm", "arith scf memref", 50, None)
