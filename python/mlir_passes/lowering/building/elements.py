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


def numbers(name: str, values: Iterable[int]) -> str:
    """Lines that define `%name0` and so on as constant indices."""
    return "".join(f"\n%{name}{d} = arith.constant {n} : index" for d, n in enumerate(values))


class Operands(dict[str, Any]):
    """The values that some text uses, by name."""

    def indices(self, name: str, tensor: Any, count: int, *column: int) -> str:
        """Lines that define `%name0` and so on as `count` elements of a list, or of a column."""
        if str(tensor.type.element_type) != "index":
            tensor = converted(tensor, "i64")
        self[f"{name}_all"] = tensor
        text = ""
        for d in range(count):
            at = [f"%{name}{d}_at{axis}" for axis in range(1 + len(column))]
            text += numbers(f"{name}{d}_at", (d, *column)) + "\n"
            text += read_index(f"{name}{d}", f"{name}_all", tensor.type, at)
        return text


def convolution_layouts(op: Any) -> list[list[str]]:
    """The letters or numbers of the dimensions of the input, of the kernel and of the result."""
    found = re.findall(r"\[(.*?)\]", str(op.attributes["dimension_numbers"]))
    return [each.split(", ") for each in found]
