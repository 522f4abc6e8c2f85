"""Elements as StableHLO's operations and regions take them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ...host import host_of
from .loops import read, read_index


def converted(tensor: Any, element: object) -> Any:
    """`tensor` with another element type."""
    ir = host_of(tensor).ir
    kind = ir.RankedTensorType.get(tensor.type.shape, ir.Type.parse(str(element)))
    if kind == tensor.type:
        return tensor
    return ir.Operation.create("stablehlo.convert", [kind], [tensor]).result


def boxed(name: str, source: str, kind: Any, indices: Iterable[str]) -> str:
    """Lines that define `%name` as one element, in the tensor of rank 0 that a region takes."""
    return f"""
        {read(f"{name}_bare", source, kind, indices)}
        %{name} = tensor.from_elements %{name}_bare : {box(kind)}"""


def box(kind: Any) -> str:
    """The type of rank 0 for an element of `kind`."""
    return f"tensor<{kind.element_type}>"


def extents(shape: Any, rank: int) -> tuple[str, Any]:
    """Lines that define `%extent0` and so on from `%shape`, and the value to give for that."""
    if str(shape.type.element_type) != "index":
        shape = converted(shape, "i64")
    text = "".join(
        f"""
        %place{d} = arith.constant {d} : index
        {read_index(f"extent{d}", "shape", shape.type, [f"%place{d}"])}"""
        for d in range(rank)
    )
    return text, shape


def convolution_layouts(op: Any) -> list[list[str]]:
    """The letters or numbers of the dimensions of the input, of the kernel and of the result."""
    found = re.findall(r"\[(.*?)\]", str(op.attributes["dimension_numbers"]))
    return [each.split(", ") for each in found]
