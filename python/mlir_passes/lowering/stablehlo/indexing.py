"""Scattering and gathering."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from ...rewriting.pattern import pattern
from ..building.elements import Operands, box, boxed, converted
from ..building.loops import STEPS, allocated, generic, nest, read, read_index, sizes
from ..building.text import emit, emit_all, inlined, joined

_GATHER = (
    "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims "
    "start_index_map index_vector_dim"
)
_SCATTER = (
    "update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims "
    "scatter_dims_to_operand_dims index_vector_dim"
)


class _Numbers(NamedTuple):
    """What the dimension numbers of both operations say."""

    window: list[int]
    collapsed: list[int]
    batching: list[int]
    indices_batching: list[int]
    starts: list[int]
    vector: list[int]

    @classmethod
    def of(cls, attribute: Any, names: str) -> _Numbers:
        """The attribute has no class on most hosts, and does not print what is empty or 0."""
        fields = dict(re.findall(r"(\w+) = (\[.*?\]|\d+)", str(attribute)))
        return cls(*([*map(int, re.findall(r"\d+", fields.get(n, "")))] for n in names.split()))

    def spans(self, whole: Any) -> dict[int, int]:
        """For each dimension of `whole` that a slice keeps, the dimension of the slices."""
        kept = (d for d in range(whole.rank) if d not in self.collapsed + self.batching)
        return dict(zip(kept, self.window, strict=True))

    def rows(self, parts: Any, indices: Any) -> list[int | None]:
        """For each dimension of `indices`, that of the slices; `None` for the index vector."""
        [vector] = self.vector or [0]
        rows: list[int | None] = [d for d in range(parts.rank) if d not in self.window]
        rows[vector:vector] = [None] if vector < indices.rank else []
        return rows

    def address(self, whole: Any, parts: Any, indices: Any) -> str:
        """Lines that define `%start0`, `%offset0` and so on in `whole`, for `%i0` and so on."""
        rows, text = self.rows(parts, indices), ""
        batch = (rows[d] for d in self.indices_batching)
        offsets = {**self.spans(whole), **dict(zip(self.batching, batch, strict=True))}
        for d in range(whole.rank):
            offset = f"%i{offsets[d]}" if d in offsets else "%zero"
            text += f" %offset{d} = arith.addi {offset}, %zero : index"
            if d in self.starts:
                place = (f"%column{d}" if row is None else f"%i{row}" for row in rows)
                text += f"""
                    %column{d} = arith.constant {self.starts.index(d)} : index
                    {read_index(f"start{d}", "indices", indices, place)}"""
            else:
                text += f" %start{d} = arith.constant 0 : index"
        return text


def _destination(op: Any, target: Any, updates: Any, indices: Any) -> str:
    """Lines that define `%at0` and so on for the update at `%i0` and so on, and bounds checks."""
    numbers = _Numbers.of(op.attributes["scatter_dimension_numbers"], _SCATTER)
    text = numbers.address(target, updates, indices) + " %inside0 = arith.constant true"
    for d in range(target.rank):
        text += f"""
            %at{d} = arith.addi %start{d}, %offset{d} : index
            %fits{d} = arith.cmpi ult, %at{d}, %out0_start_{d} : index
            %inside{d + 1} = arith.andi %inside{d}, %fits{d} : i1"""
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
    body = f"""{_destination(op, target, shape, indices.type)}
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


@pattern("stablehlo.dynamic_gather")
def gather(op: Any) -> Any:
    """Reads each element from its slice, which is moved back inside the source if need be."""
    (x, given, slice_sizes), kind = op.operands, op.results[0].type
    numbers, every = _Numbers.of(op.attributes["dimension_numbers"], _GATHER), range(x.type.rank)
    indices, is_unsigned = converted(given, "i64"), str(given.type.element_type).startswith("ui")
    values = Operands(x=x, indices=indices)
    text = values.indices("extent", slice_sizes, x.type.rank)
    text += f" {STEPS} {sizes('x', x.type)} {sizes('indices', indices.type)}"
    size = {to: f"%indices_{d}" for d, to in enumerate(numbers.rows(kind, indices.type))}
    size.update({to: f"%extent{d}" for d, to in numbers.spans(x.type).items()})
    body = numbers.address(x.type, kind, indices.type)
    for d in every:
        body += f"""
            %last{d} = arith.subi %x_{d}, %extent{d} : index
            %raised{d} = arith.max{"u" if is_unsigned else "s"}i %start{d}, %zero : index
            %moved{d} = arith.minui %raised{d}, %last{d} : index
            %at{d} = arith.addi %moved{d}, %offset{d} : index
            """
    body += read("element", "x", x.type, (f"%at{d}" for d in every))
    text += allocated("out", kind, lambda d: size[d])
    text += generic("result", {}, ("out", kind), body, rank=kind.rank)
    return emit(text, kind, **values)


PATTERNS = scatter, gather
