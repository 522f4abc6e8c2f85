"""StableHLO's sorts and scatters as a few steps on whole arrays.

The usual lowering makes scalar loops of them, which suit a compiler. Here they would take minutes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ...host import host_of
from ...ir.types import with_element
from ...lowering.building.elements import box, converted
from ...lowering.building.loops import STEPS, generic, nest, read
from ...lowering.building.text import emit_all, inlined, joined, rewrite
from ...lowering.stablehlo.indexing import _SCATTER, _Numbers
from ...rewriting.pattern import pattern

ROOTS = "stablehlo.sort", "stablehlo.scatter", "chlo.top_k"


def sort_and_scatter_whole_arrays(op: Any) -> None:
    """Rewrites those with static shapes."""
    rewrite(op, _sort, _scatter)


def _is_static(op: Any) -> bool:
    return all(each.type.has_static_shape and all(each.type.shape) for each in op.operands)


def _mapped(name: str, kind: Any, operands: Mapping[str, Any]) -> str:
    """Lines that define `%name` by applying the operation's region to each position."""
    boxes = {f"{each}_box": box(type) for each, type in operands.items()}
    return f"""
        %{name} = "stablehlo.map"({joined("%#", operands)}) ({{
        ^region({", ".join(f"%{each}: {type}" for each, type in boxes.items())}):
          {inlined(0, boxes, {f"{name}_box": box(kind)})}
          "stablehlo.return"(%{name}_box) : ({box(kind)}) -> ()
        }}) {{dimensions = array<i64: {joined("#", range(kind.rank))}>}}
          : ({joined("#", operands.values())}) -> {kind}"""


def _masks(length: int) -> Iterable[int]:
    """A bitonic network. In each stage, an element meets the one at its index xor the mask."""
    for level in range(max(1, (length - 1).bit_length())):
        yield (2 << level) - 1
        yield from (1 << bit for bit in reversed(range(level)))


@pattern("stablehlo.sort")
def _sort(op: Any) -> Any:
    """Sorts each row's indices. Of two equal elements the earlier stays first."""
    if not _is_static(op):
        return None
    values = {f"x{number}": each for number, each in enumerate(op.operands)}
    kind = op.operands[0].type
    rank, order = kind.rank, with_element(kind, host_of(op).ir.IndexType.get())
    along = (op.attributes["dimension"].value if "dimension" in op.attributes else -1) % rank
    masks, flags = list(_masks(kind.shape[along])), with_element(kind, "i1")

    def at(place: str) -> list[str]:
        return [place if each == along else f"%i{each}" for each in range(rank)]

    def made(name: str, type: Any, inputs: dict[str, Any], body: str) -> str:
        blank = f"\n%{name}_blank = tensor.empty() : {type}"
        return blank + generic(name, inputs, (f"{name}_blank", type), body, rank=rank)

    def gathered(name: str, source: str, indices: str) -> str:
        body = read("element", source, values[source].type, at(f"%{indices}_here"))
        return made(name, values[source].type, {indices: order}, body)

    partner = f"""
        %far = arith.xori %i{along}, %mask : index
        %exists = arith.cmpi ult, %far, %length : index
        %partner = arith.select %exists, %far, %i{along} : index"""
    stage = f"%mask = tensor.extract %masks[%stage0] : tensor<{len(masks)}xindex>"
    for side, choice in ("late", "arith.maxui"), ("early", "arith.minui"):
        body = f"""{partner} {read("other", "order_old", order, at("%partner"))}
            %element = {choice} %order_old_here, %other : index"""
        stage += made(side, order, {"order_old": order}, body)
    compared = {f"{x}_{side}": v.type for x, v in values.items() for side in ("late", "early")}
    stage += "".join(gathered(name, *name.split("_")) for name in compared)
    stage += _mapped("overtakes", flags, compared)
    body = f"""{partner}
        %is_low = arith.cmpi ult, %i{along}, %partner : index
        %gets_late = arith.cmpi eq, %is_low, %overtakes_here : i1
        %element = arith.select %gets_late, %late_here, %early_here : index"""
    stage += made("order_new", order, {"late": order, "early": order, "overtakes": flags}, body)
    text = f"""{STEPS}
        %length = arith.constant {kind.shape[along]} : index
        %stages = arith.constant {len(masks)} : index
        %masks = arith.constant dense<{masks}> : tensor<{len(masks)}xindex>
        {made("order_start", order, {}, f"%element = arith.addi %i{along}, %zero : index")}
        {nest("stage", ["%stages"], {"order": order}, stage)}
        {"".join(gathered(f"sorted_{name}", name, "order_end") for name in values)}"""
    results = {f"sorted_{name}": value.type for name, value in values.items()}
    if list(results.values()) != [each.type for each in op.results]:
        return None
    return emit_all(text, results, values, op.regions)


@pattern("stablehlo.scatter")
def _scatter(op: Any) -> Any:
    """Combines a window at a time, if each lies wholly inside the target or wholly outside."""
    if len(op.results) != 1 or not _is_static(op):
        return None
    target, indices, updates = op.operands
    numbers = _Numbers.of(op.attributes["scatter_dimension_numbers"], _SCATTER)
    whole, parts = target.type, updates.type
    spans = numbers.spans(whole)
    combined = str(op.regions[0].blocks[0].arguments[0].type)
    is_plain = whole == op.results[0].type and combined == box(whole) == box(parts)
    if not spans or not is_plain or set(spans) & set(numbers.starts):
        return None
    indices = converted(indices, "i64")
    rows = [d for d in range(parts.rank) if d not in numbers.window]
    window = host_of(op).ir.RankedTensorType.get(
        [parts.shape[d] for d in numbers.window], whole.element_type
    )

    def slice_of(offsets: Iterable[str], sizes: list[int]) -> str:
        return f"[{', '.join(offsets)}] {sizes} {[1] * len(sizes)}"

    here = slice_of(
        (f"%at{d}" for d in range(whole.rank)),
        [parts.shape[spans[d]] if d in spans else 1 for d in range(whole.rank)],
    )
    given = slice_of(
        (f"%i{d}" for d in range(parts.rank)),
        [1 if d in rows else size for d, size in enumerate(parts.shape)],
    )
    body = "".join(
        f" %i{d} = arith.addi {f'%row{rows.index(d)}' if d in rows else '%zero'}, %zero : index"
        for d in range(parts.rank)
    )
    body += numbers.address(whole, parts, indices.type) + " %inside0 = arith.constant true"
    for d, size in enumerate(whole.shape):
        body += f"""
            %at{d} = arith.addi %start{d}, %offset{d} : index
            %size{d} = arith.constant {size} : index
            %fits{d} = arith.cmpi ult, %at{d}, %size{d} : index
            %inside{d + 1} = arith.andi %inside{d}, %fits{d} : i1"""
    body += f"""
        %out_new = scf.if %inside{whole.rank} -> {whole} {{
          %old = tensor.extract_slice %out_old{here} : {whole} to {window}
          %update = tensor.extract_slice %updates{given} : {parts} to {window}
          {_mapped("new", window, {"old": window, "update": window})}
          %set = tensor.insert_slice %new into %out_old{here} : {window} into {whole}
          scf.yield %set : {whole}
        }} else {{
          scf.yield %out_old : {whole}
        }}"""
    text = STEPS + "".join(f" %end{d} = arith.constant {parts.shape[d]} : index" for d in rows)
    text += nest("row", [f"%end{d}" for d in rows], {"out": whole}, body)
    values = {"out_start": target, "updates": updates, "indices": indices}
    return emit_all(text, {"out_end": whole}, values, op.regions)
