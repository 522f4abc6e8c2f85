"""Operations that are a few others."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...rewriting.pattern import pattern
from ..building.loops import empty, generic, read, size
from ..building.text import emit


def converted(tensor: Any, element: object) -> Any:
    """`tensor` with another element type."""
    ir = host_of(tensor).ir
    kind = ir.RankedTensorType.get(tensor.type.shape, ir.Type.parse(str(element)))
    if kind == tensor.type:
        return tensor
    return ir.Operation.create("stablehlo.convert", [kind], [tensor]).result


@pattern("stablehlo.optimization_barrier")
def barrier(op: Any) -> Any:
    """Its operands."""
    return list(op.operands)


@pattern("stablehlo.get_tuple_element", operands=["stablehlo.tuple"])
def tuple_element(op: Any) -> Any:
    """What the tuple was made of."""
    return op.operands[0].owner.operands[op.attributes["index"].value]


@pattern("stablehlo.tuple")
def unused_tuple(op: Any) -> Any:
    """Goes."""
    if not any(op.results[0].uses):
        op.erase()


@pattern("stablehlo.get_dimension_size")
def dimension_size(op: Any) -> Any:
    """`tensor.dim`."""
    x = op.operands[0]
    text = f"""{size("size", "x", x.type, op.attributes["dimension"].value)}
        %narrow = arith.index_cast %size : index to i32
        %result = tensor.from_elements %narrow : tensor<i32>"""
    return emit(text, "tensor<i32>", x=x)


@pattern("stablehlo.dot", "stablehlo.dot_general", "stablehlo.convolution")
def widening_product(op: Any) -> Any:
    """Converts narrower integers first. Linalg would extend the unsigned ones with a sign."""
    wide = op.results[0].type.element_type
    for position, factor in enumerate(op.operands):
        narrow = factor.type.element_type
        if narrow != wide and (str(narrow).startswith("ui") or str(narrow) == "i1"):
            op.operands[position] = converted(factor, wide)
            return op
    return None


@pattern("stablehlo.reduce")
def empty_reduction(op: Any) -> Any:
    """Its initial values."""
    if 0 not in op.operands[0].type.shape or not op.results[0].type.has_static_shape:
        return None
    text = "%result = stablehlo.broadcast_in_dim %start, dims = [] : ({}) -> {}"
    pairs = zip(op.operands[len(op.results) :], (each.type for each in op.results), strict=True)
    return [emit(text.format(start.type, kind), kind, start=start) for start, kind in pairs]


@pattern("stablehlo.batch_norm_inference")
def batch_norm(op: Any) -> Any:
    """`(x - mean) / sqrt(variance + epsilon) * scale + offset`."""
    values = dict(zip(("x", "scale", "offset", "mean", "variance"), op.operands, strict=True))
    kind, feature = op.results[0].type, [f"%i{op.attributes['feature_index'].value}"]
    element = kind.element_type
    epsilon = host_of(op).ir.FloatAttr.get(element, op.attributes["epsilon"].value)
    body = "\n".join(read(f"{n}_here", n, v.type, feature) for n, v in list(values.items())[1:])
    body += f"""
        %epsilon = arith.constant {epsilon}
        %raised = arith.addf %variance_here, %epsilon : {element}
        %deviation = math.sqrt %raised : {element}
        %centred = arith.subf %x_here, %mean_here : {element}
        %normal = arith.divf %centred, %deviation : {element}
        %scaled = arith.mulf %normal, %scale_here : {element}
        %element = arith.addf %scaled, %offset_here : {element}"""
    source = op.operands[0].type
    text = empty("out", kind, {each: ("x", source, each) for each in range(kind.rank)})
    text += generic("result", {"x": source}, ("out", kind), body, rank=kind.rank)
    return emit(text, kind, **values)


PATTERNS = (
    barrier,
    tuple_element,
    unused_tuple,
    dimension_size,
    widening_product,
    empty_reduction,
    batch_norm,
)
