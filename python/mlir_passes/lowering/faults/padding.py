"""Negative padding, which crops. MLIR would write the source outside of the result."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.queries import constant, producer
from ...rewriting.pattern import pattern
from ..building.loops import STEPS, sizes
from ..building.text import emit_all, inlined, joined


def _amounts(op: Any) -> dict[str, Any]:
    """`low0`, `high0` and so on, each as a number or a value."""
    unknown, dynamic = host_of(op).ir.ShapedType.get_dynamic_size(), iter(list(op.operands)[1:])
    return {
        f"{side}{dimension}": next(dynamic) if amount == unknown else amount
        for side in ("low", "high")
        for dimension, amount in enumerate(op.attributes[f"static_{side}"])
    }


def _may_be_negative(amount: Any) -> bool:
    if isinstance(amount, int):
        return amount < 0
    larger = producer(amount, "arith.maxsi")
    floors = map(constant, [amount] if larger is None else larger.operands)
    return all(floor is None or floor < 0 for floor in floors)


def _cropped(d: int) -> str:
    """Lines that define what is kept of a dimension, and the padding before and after that."""
    return f"""
        %cut{d} = arith.subi %zero, %low{d} : index
        %first{d} = arith.maxsi %cut{d}, %zero : index
        %start{d} = arith.minsi %first{d}, %x_{d} : index
        %reach{d} = arith.addi %x_{d}, %high{d} : index
        %last{d} = arith.minsi %reach{d}, %x_{d} : index
        %span{d} = arith.subi %last{d}, %start{d} : index
        %kept{d} = arith.maxsi %span{d}, %zero : index
        %total{d} = arith.addi %reach{d}, %low{d} : index
        %lead{d} = arith.minsi %low{d}, %total{d} : index
        %before{d} = arith.maxsi %lead{d}, %zero : index
        %filled{d} = arith.addi %before{d}, %kept{d} : index
        %rest{d} = arith.subi %total{d}, %filled{d} : index
        %after{d} = arith.maxsi %rest{d}, %zero : index"""


@pattern("tensor.pad")
def negative_padding(op: Any) -> Any:
    """Takes the slice that is kept, and pads that by amounts which cannot be negative."""
    ir, amounts = host_of(op).ir, _amounts(op)
    if not any(map(_may_be_negative, amounts.values())):
        return None
    x, kind = op.operands[0], op.results[0].type
    every, element = range(kind.rank), kind.element_type
    part = ir.RankedTensorType.get([ir.ShapedType.get_dynamic_size()] * kind.rank, element)
    values = {name: each for name, each in amounts.items() if not isinstance(each, int)}
    numbers = (f"%{n} = arith.constant {amounts[n]} : index" for n in amounts if n not in values)
    text = f"""{STEPS} {sizes("x", x.type)} {" ".join(numbers)} {"".join(map(_cropped, every))}
        %part = tensor.extract_slice %x[{joined("%start#", every)}] [{joined("%kept#", every)}]
          [{joined("1", every)}] : {x.type} to {part}
        %result = tensor.pad %part {"nofold" * ("nofold" in op.attributes)}
            low[{joined("%before#", every)}] high[{joined("%after#", every)}] {{
        ^body({joined("%i#: index", every)}):
          {inlined(0, {f"i{d}": "index" for d in every}, {"filler": element})}
          tensor.yield %filler : {element}
        }} : {part} to {kind}"""
    return emit_all(text, {"result": kind}, {"x": x, **values}, op.regions)


PATTERNS = (negative_padding,)
