"""Operations on dynamic shapes, which StableHLO's own conversion takes only if they are static."""

from __future__ import annotations

from typing import Any

from ...rewriting.pattern import pattern
from ..building.elements import Operands, converted
from ..building.loops import STEPS, allocated, empty, generic, read, read_index, sizes
from ..building.text import emit, joined


@pattern("stablehlo.dynamic_reshape")
def reshape(op: Any) -> Any:
    """Makes it a `tensor.reshape`."""
    x, kind = op.operands[0], op.results[0].type
    values = Operands(x=x)
    text = values.indices("extent", op.operands[1], kind.rank)
    listed = f"tensor<{kind.rank}xindex>"
    text += f"""
        %extents = tensor.from_elements {joined("%extent#", range(kind.rank))} : {listed}
        %result = tensor.reshape %x(%extents) : ({x.type}, {listed}) -> {kind}"""
    return emit(text, kind, **values)


@pattern("stablehlo.dynamic_broadcast_in_dim")
def broadcast(op: Any) -> Any:
    """Reads each element from the source. Whether a dimension expands is seen at run time."""
    x, kind = op.operands[0], op.results[0].type
    values = Operands(x=x)
    text = values.indices("extent", op.operands[1], kind.rank)
    text, body = text + f" {STEPS} {sizes('x', x.type)}", ""
    for d, to in enumerate(op.attributes["broadcast_dimensions"]):
        text += f" %expands{d} = arith.cmpi eq, %x_{d}, %one : index"
        body += f"%at{d} = arith.select %expands{d}, %zero, %i{to} : index "
    body += read("element", "x", x.type, (f"%at{d}" for d in range(x.type.rank)))
    text += allocated("out", kind, lambda d: f"%extent{d}")
    text += generic("result", {}, ("out", kind), body, rank=kind.rank)
    return emit(text, kind, **values)


@pattern("stablehlo.reverse")
def reverse(op: Any) -> Any:
    """Reads each element from the other end."""
    x, kind, flipped = op.operands[0], op.results[0].type, list(op.attributes["dimensions"])
    if x.type.has_static_shape:
        return None
    every = range(kind.rank)
    body = joined("%at# = arith.subi %last#, %i# : index ", flipped, "")
    body += read("element", "x", x.type, (f"%at{d}" if d in flipped else f"%i{d}" for d in every))
    text = f"""{STEPS} {sizes("x", x.type)}
        {joined("%last# = arith.subi %x_#, %one : index", flipped, " ")}
        {empty("out", kind, {d: ("x", x.type, d) for d in every})}
        {generic("result", {}, ("out", kind), body, rank=kind.rank)}"""
    return emit(text, kind, x=x)


@pattern("stablehlo.custom_call")
def shape_assertion(op: Any) -> Any:
    """Makes it a `cf.assert`. JAX starts each function of symbolic shapes with these."""
    given = op.attributes
    if given["call_target_name"].value != "shape_assertion" or "error_message" not in given:
        return None
    text = f"%holds = tensor.extract %x[] : tensor<i1> cf.assert %holds, {given['error_message']}"
    emit(text, x=op.operands[0])
    return ()


@pattern("stablehlo.dynamic_update_slice")
def update_slice(op: Any) -> Any:
    """Inserts the update, which is moved back inside the operand if need be."""
    (x, update, *starts), kind = op.operands, op.results[0].type
    if x.type.has_static_shape and update.type.has_static_shape:
        return None
    values = {f"given{d}": converted(each, "i64") for d, each in enumerate(starts)}
    text, every = STEPS + sizes("x", x.type) + sizes("update", update.type), range(kind.rank)
    for d in every:
        text += f"""
            {read_index(f"start{d}", f"given{d}", values[f"given{d}"].type, [])}
            %last{d} = arith.subi %x_{d}, %update_{d} : index
            %lowered{d} = arith.minsi %start{d}, %last{d} : index
            %at{d} = arith.maxsi %lowered{d}, %zero : index"""
    lengths = (f"%update_{d}" if size < 0 else size for d, size in enumerate(update.type.shape))
    text += f"""
        %whole = tensor.insert_slice %update into %x[{joined("%at#", every)}]
          [{joined("#", lengths)}] [{joined("1", every)}] : {update.type} into {x.type}
        %result = tensor.cast %whole : {x.type} to {kind}"""
    return emit(text, kind, x=x, update=update, **values)


PATTERNS = reshape, broadcast, reverse, shape_assertion, update_slice
