"""Sorting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...host import host_of
from ...rewriting.pattern import pattern
from ..building.elements import box, boxed
from ..building.loops import STEPS, empty, generic, nest, read, sizes
from ..building.text import emit_all, inlined


def _merge_step(at: Sequence[str], order: Any, goes_first: str) -> str:
    """Fills place `%k` from two runs of `%width` in `%runs_old`, and moves on in one of them.

    `at` are the indices of a row's element, with `#` for its place. `goes_first` defines `%first`,
    which says whether the element at `%from_right` sorts before that at `%from_left`.
    """
    place = ", ".join(at)
    return f"""
        %into = arith.remui %k, %pair : index
        %low = arith.subi %k, %into : index
        %far_middle = arith.addi %low, %width : index
        %far_high = arith.addi %low, %pair : index
        %middle = arith.minui %far_middle, %length : index
        %high = arith.minui %far_high, %length : index
        %fresh = arith.cmpi eq, %into, %zero : index
        %left = arith.select %fresh, %low, %left_old : index
        %right = arith.select %fresh, %middle, %right_old : index
        %has_left = arith.cmpi ult, %left, %middle : index
        %has_right = arith.cmpi ult, %right, %high : index
        %has_both = arith.andi %has_left, %has_right : i1
        %takes_right = scf.if %has_both -> i1 {{
          %from_left = tensor.extract %runs_old[{place.replace("#", "%left")}] : {order}
          %from_right = tensor.extract %runs_old[{place.replace("#", "%right")}] : {order}
          {goes_first}
          %holds = tensor.extract %first[] : tensor<i1>
          scf.yield %holds : i1
        }} else {{
          scf.yield %has_right : i1
        }}
        %taken = arith.select %takes_right, %right, %left : index
        %next = arith.addi %taken, %one : index
        %left_new = arith.select %takes_right, %left, %next : index
        %right_new = arith.select %takes_right, %next, %right : index
        %source = tensor.extract %runs_old[{place.replace("#", "%taken")}] : {order}
        %merged_new = tensor.insert %source into %merged_old[{place.replace("#", "%k")}]
          : {order}"""


@pattern("stablehlo.sort")
def sort(op: Any) -> Any:
    """A stable merge sort of each row's indices, by which the elements are then read."""
    ir = host_of(op).ir
    values = {f"x{number}": each for number, each in enumerate(op.operands)}
    kind = op.operands[0].type
    rank, order = kind.rank, ir.RankedTensorType.get(kind.shape, ir.IndexType.get())
    along = (op.attributes["dimension"].value if "dimension" in op.attributes else -1) % rank
    rows, like = [d for d in range(rank) if d != along], {d: ("x0", kind, d) for d in range(rank)}
    at = ["#" if each == along else f"%j{rows.index(each)}" for each in range(rank)]
    arguments, compare = {}, ""
    for name, value in values.items():
        for side in "right", "left":
            arguments[f"{name}_{side}"] = box(value.type)
            indices = (each.replace("#", f"%from_{side}") for each in at)
            compare += boxed(f"{name}_{side}", name, value.type, indices)
    step = _merge_step(at, order, compare + inlined(0, arguments, {"first": "tensor<i1>"}))
    ends = [f"%x0_{each}" for each in (*rows, along)]
    carried = {"merged": order, "left": "index", "right": "index"}
    merge = f"""
        %width = arith.shli %one, %level0 : index
        %pair = arith.addi %width, %width : index
        %left_start = arith.constant 0 : index
        %right_start = arith.constant 0 : index
        {empty("merged_start", order, like)}
        {nest("j", ends, carried, step.replace("%k", f"%j{rank - 1}"))}
        %runs_new = tensor.cast %merged_end : {order} to {order}"""
    unsorted = f"%element = arith.addi %i{along}, %zero : index"
    text = f"""{STEPS} {sizes("x0", kind)} {empty("blank", order, like)}
        {generic("runs_start", {}, ("blank", order), unsorted, rank=rank)}
        %length = arith.addi %x0_{along}, %zero : index
        %count = arith.index_cast %length : index to i64
        %zeros = math.ctlz %count : i64
        %all = arith.constant 64 : i64
        %bits = arith.subi %all, %zeros : i64
        %levels = arith.index_cast %bits : i64 to index
        {nest("level", ["%levels"], {"runs": order}, merge)}"""
    results = {f"sorted_{name}": each.type for name, each in zip(values, op.results, strict=True)}
    source = ["%runs_end_here" if each == along else f"%i{each}" for each in range(rank)]
    for (name, value), (result, out) in zip(values.items(), results.items(), strict=True):
        body = read("element", name, value.type, source)
        text += empty(f"to_{name}", out, like)
        text += generic(result, {"runs_end": order}, (f"to_{name}", out), body, rank=rank)
    return emit_all(text, results, values, op.regions)


PATTERNS = (sort,)
