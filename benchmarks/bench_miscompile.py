"""How soon `find_miscompile` answers, on one operation and on a transformer."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Row, compare, duration
from mlir import ir

import mlir_passes as mp

sys.path.append(str(Path(__file__).parent.parent / "test"))
import models

ONE_OPERATION = """
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = arith.addi %a, %b : i32
  return %r : i32
}"""


def commute(op: Any) -> None:
    for each in mp.find(op, "arith.addi"):
        each.operands[0], each.operands[1] = each.operands[1], each.operands[0]


def slip(op: Any) -> None:
    """Swaps the operands of one subtraction, in the middle of the model."""
    found = mp.find(op, "arith.subf")
    for each in found[len(found) // 2 :][:1]:
        each.operands[0], each.operands[1] = each.operands[1], each.operands[0]


def transformer(steps: list[Any], title: str, **target: float) -> Row:
    module, began = ir.Module.parse(models.transformer().text), time.perf_counter()
    wrong = mp.find_miscompile(module, steps)
    assert wrong is not None
    assert wrong.step.label == "slip"
    found = time.perf_counter()
    left, ended = mp.op_counts(wrong.shrink()).total(), time.perf_counter()
    size = mp.op_counts(module).total()
    detail = f"found in {duration(found - began)}; {left} of {size} operations left"
    return Row(title, ended - began, detail, target.get("at_most"), unit="s")


def measure() -> Iterator[Row]:
    with ir.Context():
        module, began = ir.Module.parse(ONE_OPERATION), time.perf_counter()
        assert mp.find_miscompile(module, [commute]) is None
        first = time.perf_counter() - began
        (warm,) = compare(lambda _: mp.find_miscompile(module, [commute]))
        detail = f"the first call takes {duration(first)}"
        yield Row("`find_miscompile` on one operation", warm, detail, at_most=0.2, unit="s")
        title = "Finding and shrinking a slip in a transformer"
        yield transformer(["cse", slip, "canonicalize"], title, at_most=15)
        yield transformer(["cse", slip, "lower-to-llvm"], "The same, before `lower-to-llvm`")
