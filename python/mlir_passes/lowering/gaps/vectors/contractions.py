"""`vector.contract`, which MLIR lowers only in part, and by default element by element."""

from __future__ import annotations

from typing import Any

from ....host import host_of
from ....ir.structure import operations_of
from ....ir.types import element_of, with_element
from ....rewriting.pattern import pattern
from ...building.identities import combiner_of, identity
from ...building.text import cast, constant, emit


def _outermost(op: Any) -> Any:
    """The operation, or the `vector.mask` around it."""
    parent = op.operation.parent
    return parent if parent.name == "vector.mask" else op.operation


@pattern("vector.contract", benefit=2)
def mixed_contract(op: Any) -> Any:
    """Extends the factors to the type of the sum."""
    ir, wide = host_of(op).ir, element_of(op.operands[2].type)
    narrow = [at for at in (0, 1) if element_of(op.operands[at].type) != wide]
    if not narrow:
        return None
    extend = "arith.extsi" if isinstance(wide, ir.IntegerType) else "arith.extf"
    with ir.InsertionPoint(_outermost(op)):
        for at in narrow:
            op.operands[at] = cast(extend, op.operands[at], wide)
    return op


def _spread(name: str, kind: Any, loops: list[int], whole: Any, order: list[int]) -> str:
    """Lines that define `%name_all` with a dimension for each loop in `order`.

    `%name` has those of `loops`, and `whole` is the type to give it.
    """
    spread = [*(each for each in order if each not in loops), *loops]
    shape = [whole.shape[order.index(each)] for each in spread]
    wide = host_of(kind).ir.VectorType.get(shape, kind.element_type)
    return f"""
        %{name}_wide = vector.broadcast %{name} : {kind} to {wide}
        %{name}_all = vector.transpose %{name}_wide, {[spread.index(each) for each in order]}
          : {wide} to {with_element(whole, kind.element_type)}"""


@pattern("vector.contract", "vector.mask")
def unusual_contract(op: Any) -> Any:
    """Multiplies whole vectors and reduces them, for any kind but a sum, or a masked transpose."""
    ir, is_masked = host_of(op).ir, op.operation.name == "vector.mask"
    contract = operations_of(op.regions[0].blocks[0])[0] if is_masked else op.operation
    if contract.name != "vector.contract" or _outermost(contract) != op.operation:
        return None
    (a, b, start), combiner = contract.operands, combiner_of(contract)
    maps = (each.value.results for each in contract.attributes["indexing_maps"])
    left, right, kept = ([ir.AffineDimExpr(e).position for e in results] for results in maps)
    is_usual = combiner == "add" and (not is_masked or kept == sorted(kept))
    element = element_of(start.type)
    if is_usual or any(x.type.scalable or x.type.element_type != element for x in (a, b)):
        return None
    extents = dict(zip(left + right, a.type.shape + b.type.shape, strict=True))
    order = [*kept, *(each for each in sorted(extents) if each not in kept)]
    whole = ir.VectorType.get([extents[each] for each in order], element)
    multiply = "arith.mulf" if isinstance(element, ir.FloatType) else "arith.muli"
    values, terms = {"a": a, "b": b, "start": start}, "%products"
    text = _spread("a", a.type, left, whole, order) + _spread("b", b.type, right, whole, order)
    text += f"\n%products = {multiply} %a_all, %b_all : {whole}"
    if is_masked:
        values["mask"], terms = op.operands[0], "%terms"
        text += f"""{_spread("mask", op.operands[0].type, sorted(extents), whole, order)}
            {constant("identity", identity(combiner, element), whole)}
            %terms = arith.select %mask_all, %products, %identity
              : {with_element(whole, "i1")}, {whole}"""
    text += f"""
        %result = vector.multi_reduction <{combiner}>, {terms}, %start
          {[*range(len(kept), len(order))]} : {whole} to {start.type}"""
    return emit(text, start.type, **values)


PATTERNS = mixed_contract, unusual_contract
