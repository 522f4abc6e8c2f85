"""Operations on dynamic shapes, which StableHLO's own conversion takes only if they are static."""

from __future__ import annotations

import re
from typing import Any

from ...host import host_of
from ...ir.queries import constant
from ...ir.walk import find
from ...rewriting.pattern import pattern
from ...rewriting.replace import replace
from ..building.loops import STEPS, allocated, empty, generic, nest, read, sizes
from ..building.text import emit, emit_all, joined
from .elements import extents


@pattern("stablehlo.dynamic_reshape")
def reshape(op: Any) -> Any:
    """`tensor.reshape`."""
    x, kind = op.operands[0], op.results[0].type
    text, shape = extents(op.operands[1], kind.rank)
    listed = f"tensor<{kind.rank}xindex>"
    text += f"""
        %extents = tensor.from_elements {joined("%extent#", range(kind.rank))} : {listed}
        %result = tensor.reshape %x(%extents) : ({x.type}, {listed}) -> {kind}"""
    return emit(text, kind, x=x, shape=shape)


@pattern("stablehlo.dynamic_broadcast_in_dim")
def broadcast(op: Any) -> Any:
    """Reads each element from the source. Whether a dimension expands is seen at run time."""
    x, kind = op.operands[0], op.results[0].type
    text, shape = extents(op.operands[1], kind.rank)
    text, body = text + f" {STEPS} {sizes('x', x.type)}", ""
    for d, to in enumerate(op.attributes["broadcast_dimensions"]):
        text += f" %expands{d} = arith.cmpi eq, %x_{d}, %one : index"
        body += f"%at{d} = arith.select %expands{d}, %zero, %i{to} : index "
    body += read("element", "x", x.type, (f"%at{d}" for d in range(x.type.rank)))
    text += allocated("out", kind, lambda d: f"%extent{d}")
    text += generic("result", {}, ("out", kind), body, rank=kind.rank)
    return emit(text, kind, x=x, shape=shape)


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
    """`cf.assert`. JAX starts each function of symbolic shapes with these."""
    given = op.attributes
    if given["call_target_name"].value != "shape_assertion" or "error_message" not in given:
        return None
    text = f"%holds = tensor.extract %x[] : tensor<i1> cf.assert %holds, {given['error_message']}"
    emit(text, x=op.operands[0])
    return ()


@pattern("stablehlo.pad")
def pad_edges(op: Any) -> Any:
    """`tensor.pad`, whose lowering also crops."""
    (x, filler), kind, given = op.operands, op.results[0].type, op.attributes
    if x.type.has_static_shape or any(given["interior_padding"]):
        return None
    low, high = (list(given[f"edge_padding_{side}"]) for side in ("low", "high"))
    text = f"""{read("element", "filler", filler.type, [])}
        %result = tensor.pad %x low{low} high{high} {{
        ^body({joined("%i#: index", range(kind.rank))}):
          tensor.yield %element : {kind.element_type}
        }} : {x.type} to {kind}"""
    return emit(text, kind, x=x, filler=filler)


def _batch_dimensions(op: Any) -> dict[int, int]:
    """For each dimension of the result that `op` only passes on, that of its first operand."""
    given, rank = op.attributes, op.results[0].type.rank
    if op.name == "stablehlo.convolution":
        source, _, result = re.findall(r"\[(.*?)\]", str(given["dimension_numbers"]))
        to, start = (each.split(", ").index("b") for each in (result, source))
        return {to: start} if given["batch_group_count"].value == 1 else {}
    ones = "window_dimensions", "window_strides", "base_dilations"
    padding: Any = constant(given["padding"]) if "padding" in given else [[0, 0]] * rank
    return {
        d: d
        for d in range(rank)
        if not any(padding[d]) and all(given[name][d] == 1 for name in ones if name in given)
    }


def _slice(name: str, kind: Any, along: int) -> tuple[str, Any]:
    """The offsets, sizes and strides of slice `%i0` of `%name`, and its type."""
    shape = [1 if d == along else size for d, size in enumerate(kind.shape)]
    offsets = ("%i0" if d == along else 0 for d in range(kind.rank))
    lengths = (f"%{name}_{d}" if size < 0 else size for d, size in enumerate(shape))
    place = f"[{joined('#', offsets)}] [{joined('#', lengths)}] [{joined('1', shape)}]"
    return place, host_of(kind).ir.RankedTensorType.get(shape, kind.element_type)


@pattern("stablehlo.convolution", "stablehlo.reduce_window")
def slice_by_slice(op: Any) -> Any:
    """Moves the operation into a loop over a dynamic batch, where it gets a batch of one."""
    op = op.operation
    x, kind = op.operands[0], op.results[0].type
    dynamic = list(filter(kind.is_dynamic_dim, range(kind.rank)))
    if not dynamic or len(op.results) > 1:
        return None
    batch = _batch_dimensions(op)
    if any(d not in batch for d in dynamic):
        return None
    source, part = _slice("x", x.type, batch[dynamic[0]])
    target, made = _slice("out_start", kind, dynamic[0])
    body = f"""
        %part = tensor.extract_slice %x{source} : {x.type} to {part}
        %made = builtin.unrealized_conversion_cast %part : {part} to {made}
        %out_new = tensor.insert_slice %made into %out_old{target} : {made} into {kind}"""
    text = STEPS + sizes("x", x.type)
    text += empty("out_start", kind, {d: ("x", x.type, batch[d]) for d in dynamic})
    text += nest("i", [f"%out_start_{dynamic[0]}"], {"out": kind}, body)
    [whole] = emit_all(text, {"out_end": kind}, {"x": x})
    [stand_in] = find(whole.owner, "builtin.unrealized_conversion_cast")
    op.result.replace_all_uses_with(whole)
    op.move_before(stand_in)
    op.operands[0] = stand_in.operands[0]
    op.result.set_type(made)
    replace(stand_in, op.result)
    return op


PATTERNS = reshape, broadcast, reverse, shape_assertion, pad_edges, slice_by_slice
