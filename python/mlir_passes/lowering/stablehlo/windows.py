"""The gradient of pooling."""

from __future__ import annotations

from typing import Any

from ...ir.queries import constant
from ...rewriting.pattern import pattern
from ..building.elements import box, boxed, converted
from ..building.loops import STEPS, empty, generic, nest, sizes
from ..building.text import emit_all, inlined, joined


def _places(op: Any, rank: int) -> str:
    """Lines that define `%at0` and so on, for window `%i0` and offset `%k0`, and bounds checks."""
    given = op.attributes
    strides = list(given["window_strides"]) if "window_strides" in given else [1] * rank
    padding: Any = constant(given["padding"]) if "padding" in given else [[0, 0]] * rank
    return "%inside0 = arith.constant true" + "".join(
        f"""
        %stride{d} = arith.constant {strides[d]} : index
        %padding{d} = arith.constant {padding[d][0]} : index
        %corner{d} = arith.muli %i{d}, %stride{d} : index
        %padded{d} = arith.addi %corner{d}, %k{d} : index
        %at{d} = arith.subi %padded{d}, %padding{d} : index
        %fits{d} = arith.cmpi ult, %at{d}, %x_{d} : index
        %inside{d + 1} = arith.andi %inside{d}, %fits{d} : i1"""
        for d in range(rank)
    )


def _selection(op: Any, kind: Any) -> str:
    """Loops that find `%best0_end` and so on in a window, and `%found_end` unless it is padding."""
    every = range(kind.rank)
    candidates = {"best": box(kind), "other": box(kind)}
    body = f"""{_places(op, kind.rank)}
        %compares = arith.andi %inside{kind.rank}, %found_old : i1
        %replaces = scf.if %compares -> i1 {{
          {boxed("best", "x", kind, (f"%best{d}_old" for d in every))}
          {boxed("other", "x", kind, (f"%at{d}" for d in every))}
          {inlined(0, candidates, {"keeps": "tensor<i1>"})}
          %kept = tensor.extract %keeps[] : tensor<i1>
          %lost = arith.xori %kept, %inside0 : i1
          scf.yield %lost : i1
        }} else {{
          scf.yield %inside{kind.rank} : i1
        }}
        %found_new = arith.ori %found_old, %replaces : i1
        {joined("%best#_new = arith.select %replaces, %at#, %best#_old : index", every, " ")}"""
    window = list(op.attributes["window_dimensions"]) if kind.rank else []
    text = "%found_start = arith.constant false"
    for d, size in enumerate(window):
        text += f"""
            %best{d}_start = arith.constant 0 : index
            %size{d} = arith.constant {size} : index"""
    carried = {"found": "i1"} | {f"best{d}": "index" for d in every}
    return text + nest("k", [f"%size{d}" for d in every], carried, body)


@pattern("stablehlo.select_and_scatter")
def select_and_scatter(op: Any) -> Any:
    """Combines each element of the source with the one that its window selects."""
    x, kind = op.operands[0], op.results[0].type
    source, start = (converted(each, kind.element_type) for each in op.operands[1:])
    every = range(kind.rank)
    best = [f"%best{d}_end" for d in every]
    body = f"""{_selection(op, x.type)}
        %out_new = scf.if %found_end -> {kind} {{
          {boxed("old", "out_old", kind, best)}
          {boxed("given", "source", source.type, (f"%i{d}" for d in every))}
          {inlined(1, {"old": box(kind), "given": box(kind)}, {"made": box(kind)})}
          %value = tensor.extract %made[] : {box(kind)}
          %set = tensor.insert %value into %out_old[{", ".join(best)}] : {kind}
          scf.yield %set : {kind}
        }} else {{
          scf.yield %out_old : {kind}
        }}"""
    fill = f"%element = tensor.extract %start[] : {start.type}"
    text = f"""{STEPS} {sizes("x", x.type)} {sizes("source", source.type)}
        {empty("blank", kind, {d: ("x", x.type, d) for d in every})}
        {generic("out_start", {}, ("blank", kind), fill, rank=kind.rank)}
        {nest("i", [f"%source_{d}" for d in every], {"out": kind}, body)}"""
    return emit_all(text, {"out_end": kind}, {"x": x, "source": source, "start": start}, op.regions)


PATTERNS = (select_and_scatter,)
