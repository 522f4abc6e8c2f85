"""What StableHLO's own conversion to linalg gets wrong."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.attributes import attribute
from ...ir.types import with_element
from ...rewriting.pattern import pattern
from ..building.elements import converted, convolution_layouts
from ..building.loops import empty, generic
from ..building.text import emit

_CONVOLUTIONS = "stablehlo.convolution", "stablehlo.dynamic_conv"
_FIRST_INDEX = {"gather": 1, "dynamic_slice": 1, "dynamic_update_slice": 2}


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


@pattern("stablehlo.add")
def boolean_sum(op: Any) -> Any:
    """Makes it a logical or. It would become an exclusive one."""
    kind = op.results[0].type
    if str(kind.element_type) != "i1":
        return None
    return host_of(op).ir.Operation.create("stablehlo.or", [kind], list(op.operands))


@pattern("stablehlo.power")
def large_exponent(op: Any) -> Any:
    """Squares and multiplies for each bit of an integer exponent, and not only the lowest six."""
    element = op.results[0].type.element_type
    if not isinstance(element, host_of(op).ir.IntegerType):
        return None
    bits = f"i{element.width}"
    x, y = (converted(each, bits) for each in op.operands)
    # Of the powers with a negative exponent, only those of 1 and -1 are not truncated to 0.
    body = f"""
        %zero = arith.constant 0 : {bits}
        %one = arith.constant 1 : {bits}
        %last:3 = scf.while (%product = %one, %square = %x_here, %rest = %y_here)
            : ({bits}, {bits}, {bits}) -> ({bits}, {bits}, {bits}) {{
          %more = arith.cmpi ne, %rest, %zero : {bits}
          scf.condition(%more) %product, %square, %rest : {bits}, {bits}, {bits}
        }} do {{
        ^bit(%product: {bits}, %square: {bits}, %rest: {bits}):
          %is_odd = arith.trunci %rest : {bits} to i1
          %factor = arith.select %is_odd, %square, %one : {bits}
          %next_product = arith.muli %product, %factor : {bits}
          %next_square = arith.muli %square, %square : {bits}
          %next_rest = arith.shrui %rest, %one : {bits}
          scf.yield %next_product, %next_square, %next_rest : {bits}, {bits}, {bits}
        }}
        %size = math.absi %x_here : {bits}
        %is_large = arith.cmpi ne, %size, %one : {bits}
        %is_inverse = arith.cmpi {"ult" if element.is_unsigned else "slt"}, %y_here, %zero : {bits}
        %vanishes = arith.andi %is_large, %is_inverse : i1
        %element = arith.select %vanishes, %zero, %last#0 : {bits}"""
    kind = with_element(op.results[0].type, bits)
    text = empty("out", kind, {d: ("x", x.type, d) for d in range(kind.rank)})
    text += generic("result", {"x": x.type, "y": y.type}, ("out", kind), body, rank=kind.rank)
    return converted(emit(text, kind, x=x, y=y), element)


@pattern(*_CONVOLUTIONS, benefit=3)
def reversed_window(op: Any) -> Any:
    """Reverses the kernel itself. The flag is ignored for a depthwise convolution."""
    flags = attribute(op, "window_reversal")
    if flags is None or not any(flags):
        return None
    kernel, labels = op.operands[1], convolution_layouts(op)[1]
    flipped = [labels.index(str(number)) for number, flag in enumerate(flags) if flag]
    text = f"%result = stablehlo.reverse %kernel, dims = {flipped} : {kernel.type}"
    op.operands[1] = emit(text, kernel.type, kernel=kernel)
    del op.attributes["window_reversal"]
    return op


@pattern("stablehlo.maximum", "stablehlo.minimum")
def complex_extremum(op: Any) -> Any:
    """Compares the imaginary parts too, where the real parts are equal."""
    (a, b), kind = op.operands, op.results[0].type
    if not isinstance(kind.element_type, host_of(op).ir.ComplexType):
        return None
    part, truth = with_element(kind, kind.element_type.element_type), with_element(kind, "i1")
    beats = "GT" if op.operation.name == "stablehlo.maximum" else "LT"
    parts = (
        f"%{name}_{which} = stablehlo.{which} %{name} : ({value.type}) -> {part}\n"
        for name, value in (("a", a), ("b", b))
        for which in ("real", "imag")
    )
    text = f"""{"".join(parts)}
        %wins = stablehlo.compare {beats}, %a_real, %b_real : ({part}, {part}) -> {truth}
        %ties = stablehlo.compare EQ, %a_real, %b_real : ({part}, {part}) -> {truth}
        %decides = stablehlo.compare {beats}, %a_imag, %b_imag : ({part}, {part}) -> {truth}
        %is_first = stablehlo.select %ties, %decides, %wins : {truth}, {truth}
        %result = stablehlo.select %is_first, %a, %b : ({truth}, {a.type}, {b.type}) -> {kind}"""
    return emit(text, kind, a=a, b=b)


@pattern(*(f"stablehlo.{name}" for name in _FIRST_INDEX), "stablehlo.scatter", benefit=3)
def large_unsigned_index(op: Any) -> Any:
    """Caps each `ui64` index, which would be taken for a negative one."""
    first = _FIRST_INDEX.get(op.operation.name.removeprefix("stablehlo."))
    positions = [len(op.results)] if first is None else range(first, len(op.operands))
    if not any(str(op.operands[at].type.element_type) == "ui64" for at in positions):
        return None
    for at in positions:
        kind = op.operands[at].type
        text = f"""
            %low = stablehlo.constant dense<0> : tensor<ui64>
            %high = stablehlo.constant dense<{2**62}> : tensor<ui64>
            %result = stablehlo.clamp %low, %x, %high
              : (tensor<ui64>, {kind}, tensor<ui64>) -> {kind}"""
        op.operands[at] = converted(emit(text, kind, x=op.operands[at]), "i64")
    return op


PATTERNS = (
    widening_product,
    boolean_sum,
    large_exponent,
    reversed_window,
    complex_extremum,
    large_unsigned_index,
)
