"""The operations of linalg that MLIR's own passes do not turn into loops."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.types import has_layout, is_tensor
from ...rewriting.pattern import pattern
from ..building.float_formats import NARROW
from ..building.loops import empty, generic, read, size
from ..building.text import emit, rewrite


def _into(op: Any, text: str, **values: Any) -> Any:
    """Builds the replacement of an operation that has a result only on tensors."""
    result = emit(text, op.results[0].type if op.results else None, **values)
    return result if op.results else ()


@pattern("linalg.softmax")
def softmax(op: Any) -> Any:
    """Divides `exp(x - max)` by its sum. Narrow floats are computed in `f32`."""
    ir = host_of(op).ir
    x, out = op.operands
    kind, along = x.type, op.attributes["dimension"].value
    narrow, kept = kind.element_type, [each for each in range(kind.rank) if each != along]
    element = ir.F32Type.get() if str(narrow) in NARROW else narrow
    shaped = ir.RankedTensorType if is_tensor(kind) else ir.MemRefType
    row = shaped.get([kind.shape[each] for each in kept], element)
    like = {position: ("x", kind, each) for position, each in enumerate(kept)}
    # On buffers an operation writes in place, so its result goes by the name of its output.
    top, total = ("top", "total") if is_tensor(kind) else ("top0", "total0")
    extend, value = f"%wide = arith.extf %x_here : {narrow} to {element}\n", "%wide"
    if element == narrow:
        extend, value = "", "%x_here"

    def start(name: str, value: object) -> str:
        new = f"{name}_new" if is_tensor(kind) else name
        fill = f"%element = arith.constant {value}"
        return empty(new, row, like) + generic(name, {}, (new, row), fill, rank=row.rank)

    def loop(name: str, inputs: dict[str, Any], output: tuple[str, Any], body: str) -> str:
        return generic(name, inputs, output, extend + body, rank=kind.rank, along=along)

    power = f"""
        %lowered = arith.subf {value}, %{top}_here : {element}
        %power = math.exp %lowered : {element}"""
    larger = f"%element = arith.maximumf {value}, %top0_here : {element}"
    added = f"{power}\n%element = arith.addf %power, %total0_here : {element}"
    share = f"{power}\n%{'share' if extend else 'element'} = "
    share += f"arith.divf %power, %{total}_here : {element}"
    if extend:
        share += f"\n%element = arith.truncf %share : {element} to {narrow}"
    text = (
        start("top0", ir.FloatAttr.get(element, float("-inf")))
        + start("total0", ir.FloatAttr.get(element, 0.0))
        + loop("top", {"x": kind}, ("top0", row), larger)
        + loop("total", {"x": kind, top: row}, ("total0", row), added)
        + loop("result", {"x": kind, top: row, total: row}, ("out", out.type), share)
    )
    return _into(op, text, x=x, out=out)


def _tiling(op: Any, packed: str, kind: Any) -> tuple[str, dict[int, int], list[int]]:
    """Lines that define `%tile0` and so on for each tiled dimension; where its index within a tile
    is in the packed shape; and the dimensions in the order that the packed shape starts with."""
    tiled = list(op.attributes["inner_dims_pos"])
    rank = kind.rank - len(tiled)
    order = list(op.attributes["outer_dims_perm"]) if "outer_dims_perm" in op.attributes else []
    inner = {each: rank + position for position, each in enumerate(tiled)}
    tiles = "".join(size(f"tile{each}", packed, kind, at) for each, at in inner.items())
    return tiles, inner, order or list(range(rank))


# Before MLIR 21, packing is in the tensor dialect.
@pattern("linalg.pack", "tensor.pack")
def pack(op: Any) -> Any:
    """Reads each element of the packed shape from its place in the source, or pads it."""
    x, out = op.operands[0], op.operands[1]
    element = x.type.element_type
    tiles, inner, order = _tiling(op, "out", out.type)
    body, inside = "%inside = arith.constant true", "%inside"
    indices = [f"%i{order.index(each)}" for each in range(x.type.rank)]
    for each, at in inner.items():
        body += f"""
            %start{each} = arith.muli {indices[each]}, %tile{each} : index
            %at{each} = arith.addi %start{each}, %i{at} : index
            {size(f"end{each}", "x", x.type, each)}
            %fits{each} = arith.cmpi ult, %at{each}, %end{each} : index
            %inside{each} = arith.andi {inside}, %fits{each} : i1
            """
        indices[each], inside = f"%at{each}", f"%inside{each}"
    values = {"x": x, "out": out}
    if op.attributes["operandSegmentSizes"][2]:
        values["padding"] = op.operands[2]
        body += f"""
            %element = scf.if {inside} -> ({element}) {{
              {read("found", "x", x.type, indices)}
              scf.yield %found : {element}
            }} else {{
              scf.yield %padding : {element}
            }}"""
    else:
        body += "\n" + read("element", "x", x.type, indices)
    loop = generic("result", {}, ("out", out.type), body, rank=out.type.rank)
    return _into(op, tiles + loop, **values)


@pattern("linalg.unpack", "tensor.unpack")
def unpack(op: Any) -> Any:
    """Reads each element of the result from its tile."""
    x, out = op.operands[0], op.operands[1]
    tiles, inner, order = _tiling(op, "x", x.type)
    body = "".join(
        f"""%outer{each} = arith.divui %i{each}, %tile{each} : index
            %inner{each} = arith.remui %i{each}, %tile{each} : index
            """
        for each in inner
    )
    indices = [f"%outer{each}" if each in inner else f"%i{each}" for each in order]
    body += read("element", "x", x.type, [*indices, *(f"%inner{each}" for each in inner)])
    loop = generic("result", {}, ("out", out.type), body, rank=out.type.rank)
    return _into(op, tiles + loop, x=x, out=out)


def decompose_linalg(op: Any) -> None:
    """Takes apart `softmax`, `pack` and `unpack`, which no native pass does."""
    rewrite(op, softmax, pack, unpack)


@pattern("memref.copy")
def any_copy(op: Any) -> Any:
    """Makes it a loop, if the buffers have a rank."""
    source, target = op.operands
    if not all(isinstance(each.type, host_of(op).ir.MemRefType) for each in op.operands):
        return None
    text = f"linalg.copy ins(%source : {source.type}) outs(%target : {target.type})"
    return _into(op, text, source=source, target=target)


@pattern("memref.copy")
def strided_copy(op: Any) -> Any:
    """Makes it a loop, if either buffer has a layout."""
    return any_copy(op) if any(has_layout(each.type) for each in op.operands) else None


def strided_copies_to_linalg(op: Any, *, all: bool = False) -> None:
    """Rewrites each `memref.copy` of a strided buffer, or `all` of them, as `linalg.copy`.

    Otherwise it becomes a call of `memrefCopy`, from a runtime library that the Python
    distributions of MLIR do not ship. Padding and concatenation both make such copies.
    """
    rewrite(op, any_copy if all else strided_copy)
