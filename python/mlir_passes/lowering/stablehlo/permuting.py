"""Sorting and scattering."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ...host import host_of
from ...rewriting.pattern import pattern
from ..building.loops import STEPS, empty, generic, nest, read, sizes
from ..building.text import emit_all, inlined, joined
from .elements import box, boxed, converted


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


def _dimension_numbers(attribute: Any) -> dict[str, list[int]]:
    """The fields of a `#stablehlo.scatter`, which has no class on most hosts. Empty is default."""
    fields = re.findall(r"(\w+) = (\[.*?\]|\d+)", str(attribute))
    return defaultdict(list, {n: [*map(int, re.findall(r"\d+", text))] for n, text in fields})


def _destination(op: Any, target: Any, indices: Any, update_rank: int) -> str:
    """Lines that define `%at0` and so on for the update at `%i0` and so on, and bounds checks."""
    numbers = _dimension_numbers(op.attributes["scatter_dimension_numbers"])
    [vector] = numbers["index_vector_dim"] or [0]
    window, batching = numbers["update_window_dims"], numbers["input_batching_dims"]
    row = [f"%i{each}" for each in range(update_rank) if each not in window]
    row[vector:vector] = ["#"] if vector < indices.rank else []
    spanned = (d for d in range(target.rank) if d not in numbers["inserted_window_dims"] + batching)
    offsets = dict(zip(spanned, (f"%i{each}" for each in window), strict=True))
    batch = (row[each] for each in numbers["scatter_indices_batching_dims"])
    offsets.update(zip(batching, batch, strict=True))
    starts = numbers["scatter_dims_to_operand_dims"]
    text = "%inside0 = arith.constant true"
    for each in range(target.rank):
        if each in starts:
            place = (index.replace("#", f"%column{each}") for index in row)
            text += f"""
                %column{each} = arith.constant {starts.index(each)} : index
                {read(f"bits{each}", "indices", indices, place)}
                %start{each} = arith.index_cast %bits{each} : i64 to index"""
        start = f"%start{each}" if each in starts else "%zero"
        text += f"""
            %at{each} = arith.addi {start}, {offsets.get(each, "%zero")} : index
            %fits{each} = arith.cmpi ult, %at{each}, %out0_start_{each} : index
            %inside{each + 1} = arith.andi %inside{each}, %fits{each} : i1"""
    return text


@pattern("stablehlo.scatter")
def scatter(op: Any) -> Any:
    """Loops that combine each update with its element, unless that is out of bounds."""
    count, operands = len(op.results), list(op.operands)
    indices = converted(operands.pop(count), "i64")
    # The region may compute in wider types.
    wide = [each.type.element_type for each in op.regions[0].blocks[0].arguments]
    given = list(map(converted, operands, wide))
    outs = {f"out{number}": each for number, each in enumerate(given[:count])}
    updates = {f"update{number}": each for number, each in enumerate(given[count:])}
    carried = {name: value.type for name, value in outs.items()}
    target, shape, kinds = given[0].type, given[count].type, joined("#", carried.values())
    at, here = [f"%at{d}" for d in range(target.rank)], [f"%i{d}" for d in range(shape.rank)]
    combine = "".join(boxed(f"{n}_box", f"{n}_old", v.type, at) for n, v in outs.items())
    combine += "".join(boxed(f"{n}_box", n, v.type, here) for n, v in updates.items())
    boxes = {f"{name}_box": box(value.type) for name, value in (outs | updates).items()}
    combine += inlined(0, boxes, {f"{name}_made": box(kind) for name, kind in carried.items()})
    for name, kind in carried.items():
        combine += f"""
            %{name}_value = tensor.extract %{name}_made[] : {box(kind)}
            %{name}_set = tensor.insert %{name}_value into %{name}_old[{", ".join(at)}] : {kind}"""
    body = f"""{_destination(op, target, indices.type, shape.rank)}
        {joined("%#_new", outs)} = scf.if %inside{target.rank} -> ({kinds}) {{
          {combine}
          scf.yield {joined("%#_set", outs)} : {kinds}
        }} else {{
          scf.yield {joined("%#_old", outs)} : {kinds}
        }}"""
    text = STEPS + sizes("out0_start", target) + sizes("update0", shape)
    text += nest("i", [f"%update0_{each}" for each in range(shape.rank)], carried, body)
    values = {f"{name}_start": value for name, value in outs.items()} | updates
    ends = {f"{name}_end": kind for name, kind in carried.items()}
    return emit_all(text, ends, values | {"indices": indices}, op.regions)


PATTERNS = sort, scatter
