"""Operations on tensors that MLIR does not lower or bufferize."""

from __future__ import annotations

import re
from typing import Any

from ...host import host_of
from ...host.conversions import conversions_of
from ...ir.branches import erase_unreachable, graph_of
from ...ir.types import is_tensor
from ...ir.walk import find
from ...rewriting.pattern import pattern
from ..building.loops import STEPS, allocated, empty, generic, nest, read, read_index, sizes
from ..building.text import emit, emit_all, joined, rewrite, run
from .aliasing import dealloc_tensor, snapshot


def _coordinates(indices: Any, dimensions: list[int], batch: list[str]) -> str:
    """Lines that read `%at0` and so on, for the given dimensions, from `%indices`."""
    return "".join(
        f"""
        %column{each} = arith.constant {position} : index
        {read_index(f"at{each}", "indices", indices.type, [*batch, f"%column{each}"])}
        """
        for position, each in enumerate(dimensions)
    )


def _slices(whole: Any, parts: Any, indices: Any, dimensions: list[int]) -> dict[int, int]:
    """For each dimension of `whole` that is not indexed, the dimension of `parts` that spans it."""
    batch = indices.type.rank - 1
    rest = [each for each in range(whole.rank) if each not in dimensions]
    if parts.rank == batch + whole.rank:
        return {each: batch + each for each in rest}
    return {each: batch + position for position, each in enumerate(rest)}


def _place(whole: Any, slices: dict[int, int]) -> list[str]:
    return [f"%i{slices[each]}" if each in slices else f"%at{each}" for each in range(whole.rank)]


@pattern("tensor.gather")
def gather(op: Any) -> Any:
    """Reads each element of the result from the source."""
    (x, indices), kind = op.operands, op.results[0].type
    dimensions, batch = list(op.attributes["gather_dims"]), range(indices.type.rank - 1)
    slices = _slices(x.type, kind, indices, dimensions)
    like = {each: ("indices", indices.type, each) for each in batch}
    like.update({at: ("x", x.type, each) for each, at in slices.items()})
    body = _coordinates(indices, dimensions, [f"%i{each}" for each in batch])
    body += read("element", "x", x.type, _place(x.type, slices))
    text = empty("out", kind, like) + generic("result", {}, ("out", kind), body, rank=kind.rank)
    return emit(text, kind, x=x, indices=indices)


@pattern("tensor.scatter")
def scatter(op: Any) -> Any:
    """Inserts, in a nest of loops, each element of the source."""
    x, out, indices = op.operands
    kind, rank, dimensions = out.type, x.type.rank, list(op.attributes["scatter_dims"])
    here = [f"%i{each}" for each in range(rank)]
    place = _place(kind, _slices(kind, x.type, indices, dimensions))
    body = f"""
        {_coordinates(indices, dimensions, here[: indices.type.rank - 1])}
        {read("element", "x", x.type, here)}
        %out_new = tensor.insert %element into %out_old[{", ".join(place)}] : {kind}"""
    loops = nest("i", [f"%x_{each}" for each in range(rank)], {"out": kind}, body)
    values = {"x": x, "out_start": out, "indices": indices}
    return emit_all(STEPS + sizes("x", x.type) + loops, {"out_end": kind}, values)


@pattern("tensor.bitcast")
def bitcast(op: Any) -> Any:
    """Applies `arith.bitcast` to each element. That takes only signless integers."""
    ir = host_of(op).ir
    x, kind = op.operands[0], op.results[0].type
    if not all(isinstance(each, ir.RankedTensorType) for each in (x.type, kind)):
        return None
    old, new = str(x.type.element_type), str(kind.element_type)
    body = f"""
        %plain = builtin.unrealized_conversion_cast %x_here : {old} to {old.lstrip("su")}
        %bits = arith.bitcast %plain : {old.lstrip("su")} to {new.lstrip("su")}
        %element = builtin.unrealized_conversion_cast %bits : {new.lstrip("su")} to {new}"""
    text = empty("out", kind, {each: ("x", x.type, each) for each in range(kind.rank)})
    text += generic("result", {"x": x.type}, ("out", kind), body, rank=kind.rank)
    return emit(text, kind, x=x)


@pattern("builtin.unrealized_conversion_cast")
def change_of_sign(op: Any) -> Any:
    """TOSA's conversion leaves such a cast of an unsigned tensor."""
    types = [str(each.type) for each in (*op.operands, *op.results)]
    signless = {re.sub(r"(?<=[<x])[su](?=i\d+>$)", "", each) for each in types}
    return bitcast(op) if len(op.operands) == len(signless) == 1 < len(set(types)) else None


@pattern("tensor.concat")
def concatenate(op: Any) -> Any:
    """Inserts each part into a new tensor. MLIR 19 cannot bufferize it."""
    kind, along = op.results[0].type, op.attributes["dim"].value
    parts = {f"part{number}": part for number, part in enumerate(op.operands)}
    if conversions_of(host_of(op)).bufferizes_concat:
        return None
    starts, inserts = "%start0 = arith.constant 0 : index", ""
    for number, (name, part) in enumerate(parts.items()):
        shape = [f"%{name}_{i}" if n < 0 else n for i, n in enumerate(part.type.shape)]
        starts += f"""{sizes(name, part.type)}
            %start{number + 1} = arith.addi %start{number}, %{name}_{along} : index"""
        at = (f"%start{number}" if each == along else 0 for each in range(kind.rank))
        after = "result" if number + 1 == len(parts) else f"whole{number + 1}"
        inserts += f"""
            %{after} = tensor.insert_slice %{name} into %whole{number}[{joined("#", at)}]
              [{joined("#", shape)}] [{joined("1", shape)}] : {part.type} into {kind}"""
    end = f"%start{len(parts)}"
    whole = allocated("whole0", kind, lambda each: end if each == along else f"%part0_{each}")
    return emit(starts + whole + inserts, kind, **parts)


def expand_tensor_ops(op: Any) -> None:
    """Rewrites the operations that bufferization lacks."""
    if any(is_tensor(r.type) for each in find(op, "affine.for", "affine.if") for r in each.results):
        run(op, "lower-affine")
    for function in find(op, "func.func"):
        if len(function.regions[0].blocks) > 1:  # MLIR 19's conversions skip a dead block.
            erase_unreachable(graph_of(function.regions[0]))
    returns = (len(find(function, "func.return")) for function in find(op, "func.func"))
    if max(returns, default=0) > 1 and not conversions_of(host_of(op)).bufferizes_several_returns:
        run(op, "lift-cf-to-scf")
    rewrite(op, gather, scatter, bitcast, change_of_sign, concatenate, dealloc_tensor, snapshot)
