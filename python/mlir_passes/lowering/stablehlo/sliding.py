"""Convolutions and windows that StableHLO's own conversion does not take, such as dynamic ones."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ...ir.attributes import attribute
from ...ir.queries import constant
from ...rewriting.pattern import pattern
from ..building.elements import Operands, box, converted, convolution_layouts, numbers
from ..building.loops import STEPS, allocated, generic, read, sizes
from ..building.text import emit_all, inlined, joined
from ..refusal import refusal
from .calls import body_of
from .padding import dynamic_like, padded, padded_sizes


def _listed(op: Any, name: str, count: int) -> list[int]:
    """An attribute of strides or dilations, which are 1 if it is left out."""
    given = attribute(op, name)
    return [1] * count if given is None else list(given)


def _edges(op: Any, count: int) -> tuple[list[int], list[int]]:
    pairs: Any = constant(op.attributes["padding"]) if "padding" in op.attributes else None
    return ([0] * count, [0] * count) if pairs is None else (pairs[:, 0], pairs[:, 1])


def _window_count(name: str, size: str, window: str, stride: str, dilation: str) -> str:
    """Lines that define `%name` as the number of places for a window along one dimension."""
    return f"""
        %{name}_gaps = arith.subi {window}, %one : index
        %{name}_span = arith.muli %{name}_gaps, {dilation} : index
        %{name}_room = arith.subi {size}, %{name}_span : index
        %{name}_starts = arith.maxsi %{name}_room, %zero : index
        %{name} = arith.ceildivui %{name}_starts, {stride} : index"""


def _reduction(
    inputs: Sequence[tuple[str, Any, str]], outputs: Sequence[Any], inner: int, body: str
) -> str:
    """A `linalg.generic` that makes `%result0` and so on from `%start0`, over `inner` more loops.

    `inputs` are names, types and indices. `body` makes the boxed `%new0` of the boxed `%old0`.
    """
    rank, every = outputs[0].rank, range(len(outputs))
    loops, outer = joined("d#", range(rank + inner)), joined("d#", range(rank))
    maps = [*(indices for _, _, indices in inputs), *[outer] * len(outputs)]
    arguments = [f"%{name}_here: {kind.element_type}" for name, kind, _ in inputs]
    arguments += [f"%sum{n}: {kind.element_type}" for n, kind in enumerate(outputs)]
    text = ""
    for n, kind in enumerate(outputs):
        fill = f"%element = tensor.extract %initial{n}[] : {box(kind)}"
        text += allocated(f"blank{n}", kind, lambda d: f"%count{d}")
        text += generic(f"start{n}", {}, (f"blank{n}", kind), fill, rank=rank)
        body = f"""%old{n} = tensor.from_elements %sum{n} : {box(kind)}
            {body}
            %next{n} = tensor.extract %new{n}[] : {box(kind)}"""
    return f"""{text}
        {joined("%result#", every)} = linalg.generic {{
          indexing_maps = [{joined(f"affine_map<({loops}) -> (#)>", maps)}],
          iterator_types = [{joined('"#"', ["parallel"] * rank + ["reduction"] * inner)}]
        }} ins({joined("%#", (i[0] for i in inputs))} : {joined("#", (i[1] for i in inputs))})
          outs({joined("%start#", every)} : {joined("#", outputs)}) {{
        ^body({", ".join(arguments)}):
          {body}
          linalg.yield {joined("%next#", every)} : {joined("#", (k.element_type for k in outputs))}
        }} -> ({joined("#", outputs)})"""


def _reduce_windows(op: Any, text: str, values: Operands, region: Any) -> list[Any]:
    """`text` defines `%window0`, `%stride0`, `%dilation0` and what `padded_sizes` needs."""
    outputs = [result.type for result in op.results]
    count, rank = len(outputs), outputs[0].rank
    text = STEPS + text + padded_sizes("x0", op.operands[0].type)
    body = joined("%w# = linalg.index # : index", range(2 * rank), "\n")
    for d in range(rank):
        parts = f"%padded{d}", f"%window{d}", f"%stride{d}", f"%dilation{d}"
        text += _window_count(f"count{d}", *parts)
        body += f"""
            %corner{d} = arith.muli %w{d}, %stride{d} : index
            %within{d} = arith.muli %w{rank + d}, %dilation{d} : index
            %place{d} = arith.addi %corner{d}, %within{d} : index"""
    for n, kind in enumerate(outputs):
        x, initial = (converted(op.operands[at], kind.element_type) for at in (n, count + n))
        values.update({f"x{n}": x, f"initial{n}": initial})
        text += f"""
            {read(f"filler{n}", f"initial{n}", initial.type, [])}
            {padded(f"wide{n}", f"x{n}", x.type, f"filler{n}", dynamic_like(kind))}"""
        body += f"""
            {read(f"bare{n}", f"wide{n}", dynamic_like(kind), (f"%place{d}" for d in range(rank)))}
            %given{n} = tensor.from_elements %bare{n} : {box(kind)}"""
    old, given, new = (
        {f"{name}{n}": box(kind) for n, kind in enumerate(outputs)}
        for name in ("old", "given", "new")
    )
    # The window is only there for its shape.
    shape = dynamic_like(outputs[0])
    text += allocated("window", shape, lambda d: f"%window{d}")
    window = "window", shape, joined("d#", range(rank, 2 * rank))
    text += _reduction([window], outputs, rank, body + inlined(0, old | given, new))
    return emit_all(text, {f"result{n}": kind for n, kind in enumerate(outputs)}, values, [region])


@pattern("stablehlo.reduce_window")
def reduce_window(op: Any) -> Any:
    """Pads the operands, and combines the elements of each window."""
    if all(each.type.has_static_shape for each in (*op.operands, *op.results)):
        return None
    rank = op.results[0].type.rank
    names = {"window": "window_dimensions", "stride": "window_strides"}
    names |= {"spread": "base_dilations", "dilation": "window_dilations"}
    text = "".join(numbers(name, _listed(op, given, rank)) for name, given in names.items())
    text += "".join(map(numbers, ("low", "high"), _edges(op, rank)))
    return _reduce_windows(op, text, Operands(), op.regions[0])


@pattern("stablehlo.custom_call")
def dynamic_reduce_window(op: Any) -> Any:
    """Does the same for JAX's form, whose window is given by operands."""
    if op.attributes["call_target_name"].value != "stablehlo.dynamic_reduce_window":
        return None
    rank, values = op.results[0].type.rank, Operands()
    *amounts, edges = list(op.operands)[2 * len(op.results) :]
    given = zip(("window", "stride", "spread", "dilation"), amounts, strict=True)
    text = "".join(values.indices(name, each, rank) for name, each in given)
    for column, side in enumerate(("low", "high")):
        text += values.indices(side, edges, rank, column)
    with body_of(op, op.attributes["called_computations"][0].value) as region:
        return _reduce_windows(op, text, values, region)


def _is_plain(op: Any) -> bool:
    """Whether StableHLO's own conversion takes this convolution."""
    values = *op.operands, *op.results
    if len(op.operands) > 2 or op.attributes["batch_group_count"].value > 1:
        return False
    is_usual = re.match(r"b?f|i(?!1$)", str(op.results[0].type.element_type))
    return bool(is_usual) and all(each.type.has_static_shape for each in values)


def _padding_of_input(op: Any, source: list[str], values: Operands) -> str:
    """Lines that define what `padded_sizes` needs, for each dimension of a convolution's input."""
    spatial = len(source) - 2
    if len(op.operands) > 2:
        text = values.indices("before", op.operands[2], spatial, 0)
        text += values.indices("after", op.operands[2], spatial, 1)
    else:
        text = "".join(map(numbers, ("before", "after"), _edges(op, spatial)))
    spreads = _listed(op, "lhs_dilation", spatial)
    text += numbers("spread", (spreads[int(each)] if each.isdigit() else 1 for each in source))
    for d, label in enumerate(source):
        for side, edge in ("low", "before"), ("high", "after"):
            amount = f"%{edge}{label}" if label.isdigit() else "%zero"
            text += f"\n%{side}{d} = arith.addi {amount}, %zero : index"
    return text


@pattern("stablehlo.convolution", "stablehlo.dynamic_conv")
def convolution(op: Any) -> Any:
    """Pads the input, and sums its products with the kernel in one `linalg.generic`."""
    if _is_plain(op):
        return None
    kind, (source, weights, result) = op.results[0].type, convolution_layouts(op)
    x, kernel = (converted(op.operands[at], kind.element_type) for at in (0, 1))
    features, batches = (op.attributes[f"{n}_group_count"].value for n in ("feature", "batch"))
    inputs, outputs = (kernel.type.shape[weights.index(label)] for label in "io")
    batch, rank = x.type.shape[source.index("b")], kind.rank
    if (features > 1 and min(inputs, outputs) < 0) or (batches > 1 and min(batch, outputs) < 0):
        raise refusal(op, "the sizes that its groups divide must be static")
    values, wide = Operands(x=x, kernel=kernel), dynamic_like(kind)
    text = STEPS + _padding_of_input(op, source, values) + padded_sizes("x", x.type)
    text += f"""{sizes("kernel", kernel.type)}
        %nothing = stablehlo.constant dense<0> : tensor<i32>
        %initial0 = stablehlo.convert %nothing : (tensor<i32>) -> {box(kind)}
        %filler = tensor.extract %initial0[] : {box(kind)}
        {padded("wide", "x", x.type, "filler", wide)}"""
    outer = {label: f"d{d}" for d, label in enumerate(result)}
    inner = {label: f"d{rank + d}" for d, label in enumerate(w for w in weights if w != "o")}
    places = {"b": outer["b"], "f": inner["i"]}
    if features > 1:
        places["f"] += f" + {outer['f']} floordiv {outputs // features} * {inputs}"
    if batches > 1:
        places["b"] += f" + {outer['f']} floordiv {outputs // batches} * {batch // batches}"
    strides, dilations = (_listed(op, n, rank - 2) for n in ("window_strides", "rhs_dilation"))
    text += numbers("stride", strides) + numbers("dilation", dilations) + numbers("by", [batches])
    for d, label in enumerate(result):
        if label.isdigit():
            s, size = int(label), f"%padded{source.index(label)}"
            places[label] = f"{outer[label]} * {strides[s]} + {inner[label]} * {dilations[s]}"
            window = f"%kernel_{weights.index(label)}"
            text += _window_count(f"count{d}", size, window, f"%stride{s}", f"%dilation{s}")
        elif label == "b":
            text += f"\n%count{d} = arith.divui %x_{source.index('b')}, %by0 : index"
        else:
            text += f"\n%count{d} = arith.addi %kernel_{weights.index('o')}, %zero : index"
    body = f"""
        %a = tensor.from_elements %wide_here : {box(kind)}
        %b = tensor.from_elements %kernel_here : {box(kind)}
        %product = stablehlo.multiply %a, %b : {box(kind)}
        %new0 = stablehlo.add %old0, %product : {box(kind)}"""
    reads = [
        ("wide", wide, joined("#", map(places.get, source))),
        ("kernel", kernel.type, joined("#", map((inner | {"o": outer["f"]}).get, weights))),
    ]
    return emit_all(text + _reduction(reads, [kind], rank - 1, body), {"result0": kind}, values)


PATTERNS = reduce_window, dynamic_reduce_window, convolution
