"""Padding by amounts, or of shapes, that are known only at run time."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...rewriting.pattern import pattern
from ..building.elements import Operands, numbers
from ..building.loops import STEPS, allocated, generic, read, sizes
from ..building.text import emit, joined


def dynamic_like(kind: Any) -> Any:
    """A tensor type of the same rank and element, with no size known."""
    ir = host_of(kind).ir
    shape = [ir.ShapedType.get_dynamic_size()] * kind.rank
    return ir.RankedTensorType.get(shape, kind.element_type)


def padded_sizes(source: str, kind: Any) -> str:
    """Lines that define `%padded0` and so on, given `%low0`, `%high0` and `%spread0`.

    A spread is the distance between neighbours, which is 1 if nothing is put between them.
    """
    return sizes(source, kind) + "".join(
        f"""
        %gaps{d} = arith.subi %{source}_{d}, %one : index
        %span{d} = arith.muli %gaps{d}, %spread{d} : index
        %reach{d} = arith.addi %span{d}, %one : index
        %spread_size{d} = arith.maxsi %reach{d}, %zero : index
        %edges{d} = arith.addi %low{d}, %high{d} : index
        %total{d} = arith.addi %spread_size{d}, %edges{d} : index
        %padded{d} = arith.maxsi %total{d}, %zero : index"""
        for d in range(kind.rank)
    )


def padded(name: str, source: str, kind: Any, filler: str, result: Any) -> str:
    """Lines that define the tensor `%name` after `padded_sizes`. `%filler` is an element."""
    element, body = kind.element_type, "%inside0 = arith.constant true"
    for d in range(kind.rank):
        body += f"""
            %offset{d} = arith.subi %i{d}, %low{d} : index
            %at{d} = arith.divui %offset{d}, %spread{d} : index
            %between{d} = arith.remui %offset{d}, %spread{d} : index
            %hits{d} = arith.cmpi eq, %between{d}, %zero : index
            %fits{d} = arith.cmpi ult, %offset{d}, %spread_size{d} : index
            %is_there{d} = arith.andi %hits{d}, %fits{d} : i1
            %inside{d + 1} = arith.andi %inside{d}, %is_there{d} : i1"""
    body += f"""
        %element = scf.if %inside{kind.rank} -> {element} {{
          {read("found", source, kind, (f"%at{d}" for d in range(kind.rank)))}
          scf.yield %found : {element}
        }} else {{
          scf.yield %{filler} : {element}
        }}"""
    blank = allocated(f"{name}_blank", result, lambda d: f"%padded{d}")
    return blank + generic(name, {}, (f"{name}_blank", result), body, rank=kind.rank)


@pattern("stablehlo.pad", "stablehlo.dynamic_pad")
def pad(op: Any) -> Any:
    """Reads each element of the result from the source, or else takes the filler."""
    (x, filler, *amounts), kind = op.operands, op.results[0].type
    values, names = Operands(x=x, filler=filler), ("low", "high", "inner")
    if amounts:
        text = "".join(values.indices(n, a, kind.rank) for n, a in zip(names, amounts, strict=True))
    elif x.type.has_static_shape:
        return None
    else:
        given = "edge_padding_low", "edge_padding_high", "interior_padding"
        text = "".join(numbers(n, op.attributes[a]) for n, a in zip(names, given, strict=True))
    text += f"""
        {STEPS} {read("filling", "filler", filler.type, [])}
        {joined("%spread# = arith.addi %inner#, %one : index", range(kind.rank), " ")}
        {padded_sizes("x", x.type)} {padded("result", "x", x.type, "filling", kind)}"""
    return emit(text, kind, **values)


PATTERNS = (pad,)
