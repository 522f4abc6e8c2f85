"""Reading affine maps."""

from __future__ import annotations

from typing import Any

from ..host import host_of
from ..model.ir import Operation

_KINDS = "Dim", "Constant", "Add", "Mul", "Symbol", "FloorDiv", "CeilDiv", "Mod"


def affine_kind(expression: Any, ir: Any) -> tuple[str, Any]:
    """`"Dim"` for an `AffineDimExpr` and so on, and the expression as one of that class."""
    for kind in _KINDS:
        typed = getattr(ir, f"Affine{kind}Expr")
        if type(expression) is typed:
            return kind, expression
        if type(expression) is ir.AffineExpr and typed.isinstance(expression):
            return kind, typed(expression)
    raise TypeError(f"{expression} is no affine expression that we know")


def dimensions_of(map_attribute: Any) -> list[int | None]:
    """For each result of a map the dimension that it is, or `None` for any other expression."""
    ir = host_of(map_attribute).ir
    kinds = (affine_kind(expression, ir) for expression in map_attribute.value.results)
    return [typed.position if kind == "Dim" else None for kind, typed in kinds]


def loop_dimensions(generic: Operation) -> list[list[tuple[int, int]]]:
    """For each loop of a `linalg.generic`, the operands and axes that it indexes directly.

    The size of the first is the loop's, and the others have to agree.
    """
    places: list[list[tuple[int, int]]] = [[] for _ in generic.attributes["iterator_types"]]
    for operand, indexing in enumerate(generic.attributes["indexing_maps"]):
        for axis, loop in enumerate(dimensions_of(indexing)):
            if loop is not None:
                places[loop].append((operand, axis))
    return places
