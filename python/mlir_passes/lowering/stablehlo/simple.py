"""Operations that are a few others."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.structure import is_used
from ...rewriting.pattern import pattern
from ..building.elements import converted
from ..building.loops import empty, generic, read, size
from ..building.text import emit


@pattern("stablehlo.optimization_barrier")
def barrier(op: Any) -> Any:
    """Passes its operands on."""
    return list(op.operands)


@pattern("stablehlo.get_tuple_element", operands=["stablehlo.tuple"])
def tuple_element(op: Any) -> Any:
    """Takes the value that the tuple was made of."""
    return op.operands[0].owner.operands[op.attributes["index"].value]


@pattern("stablehlo.tuple")
def unused_tuple(op: Any) -> Any:
    """Erases a tuple that nothing uses."""
    if not is_used(op.results[0]):
        op.erase()


@pattern("stablehlo.get_dimension_size")
def dimension_size(op: Any) -> Any:
    """Reads the size with `tensor.dim`."""
    x = op.operands[0]
    text = f"""{size("size", "x", x.type, op.attributes["dimension"].value)}
        %narrow = arith.index_cast %size : index to i32
        %result = tensor.from_elements %narrow : tensor<i32>"""
    return emit(text, "tensor<i32>", x=x)


@pattern("stablehlo.reduce", "stablehlo.reduce_window")
def widening_reduction(op: Any) -> Any:
    """Converts the operands to the types that the region computes in."""
    old = [each.type for each in op.operands]
    for position, result in enumerate([*op.results] * 2):
        if old[position].element_type != result.type.element_type:
            op.operands[position] = converted(op.operands[position], result.type.element_type)
    return None if old == [each.type for each in op.operands] else op


@pattern("stablehlo.reduce")
def empty_reduction(op: Any) -> Any:
    """Gives the initial values, if there is nothing to reduce."""
    if 0 not in op.operands[0].type.shape or not op.results[0].type.has_static_shape:
        return None
    text = "%result = stablehlo.broadcast_in_dim %start, dims = [] : ({}) -> {}"
    pairs = zip(op.operands[len(op.results) :], (each.type for each in op.results), strict=True)
    return [emit(text.format(start.type, kind), kind, start=start) for start, kind in pairs]


@pattern("stablehlo.reduce")
def reduction_of_no_dimension(op: Any) -> Any:
    """Gives it a dimension of size 1 to reduce."""
    if len(op.attributes["dimensions"]):
        return None
    ir = host_of(op).ir
    for position, x in enumerate(list(op.operands)[: len(op.results)]):
        kind, rank = ir.RankedTensorType.get([1, *x.type.shape], x.type.element_type), x.type.rank
        body = read("element", "x", x.type, (f"%i{d + 1}" for d in range(rank)))
        text = empty("out", kind, {d + 1: ("x", x.type, d) for d in range(rank)})
        text += generic("result", {}, ("out", kind), body, rank=kind.rank)
        op.operands[position] = emit(text, kind, x=x)
    op.attributes["dimensions"] = ir.DenseI64ArrayAttr.get([0])
    return op


@pattern("stablehlo.batch_norm_inference")
def batch_norm(op: Any) -> Any:
    """Computes `(x - mean) / sqrt(variance + epsilon) * scale + offset`."""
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
    widening_reduction,
    empty_reduction,
    reduction_of_no_dimension,
    batch_norm,
)
