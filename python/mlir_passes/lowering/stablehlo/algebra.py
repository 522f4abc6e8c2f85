"""Triangular systems, and the Cholesky factor."""

from __future__ import annotations

from typing import Any

from ...rewriting.pattern import pattern
from ..building.loops import STEPS, nest, sizes
from ..building.text import emit_all


def _is_set(op: Any, name: str) -> bool:
    return name in op.attributes and op.attributes[name].value


class _Matrices:
    """Lines that work on the elements of a batch of real or complex matrices."""

    def __init__(self, kind: Any) -> None:
        self.kind, self.element = kind, kind.element_type
        self.is_complex = str(self.element).startswith("complex")

    def place(self, row: str, column: str, is_transposed: bool) -> str:
        batch = (f"%i{each}" for each in range(self.kind.rank - 2))
        return ", ".join([*batch, *((column, row) if is_transposed else (row, column))])

    def compute(self, name: str, operation: str, *operands: str) -> str:
        real = "math.sqrt" if operation == "sqrt" else f"arith.{operation}f"
        full = f"complex.{operation}" if self.is_complex else real
        return f"%{name} = {full} {', '.join(operands)} : {self.element}\n"

    def read(self, name: str, source: str, place: str, conjugated: bool = False) -> str:
        if conjugated and self.is_complex:
            return self.read(f"{name}_0", source, place) + self.compute(name, "conj", f"%{name}_0")
        return f"%{name} = tensor.extract %{source}[{place}] : {self.kind}\n"

    def less_products(self, count: str, factors: str) -> str:
        """Makes `%rest_end` of `%rest_start`. `factors` defines `%p` and `%q` for each `%k0`."""
        body = self.compute("product", "mul", "%p", "%q")
        body += self.compute("rest_new", "sub", "%rest_old", "%product")
        return nest("k", [count], {"rest": self.element}, factors + body) + "\n"


@pattern("stablehlo.triangular_solve")
def triangular_solve(op: Any) -> Any:
    """Substitution. A system on the right side is the transpose of one on the left."""
    a, b = op.operands
    known, found, rank = _Matrices(a.type), _Matrices(b.type), b.type.rank
    how, is_right = str(op.attributes["transpose_a"]), not _is_set(op, "left_side")
    is_transposed, is_adjoint = ("NO_TRANSPOSE" in how) == is_right, "ADJOINT" in how
    column, step = f"%i{rank - 2}", f"%i{rank - 1}"

    def in_order(name: str, number: str) -> str:
        if _is_set(op, "lower") != is_transposed:
            return f"%{name} = arith.addi %zero, {number} : index\n"
        return f"%{name} = arith.subi %last, {number} : index\n"

    factors = in_order("other", "%k0")
    factors += known.read("p", "a", known.place("%row", "%other", is_transposed), is_adjoint)
    factors += found.read("q", "x_old", found.place("%other", column, is_right))
    here, value = found.place("%row", column, is_right), "%rest_end"
    body = in_order("row", step) + found.read("rest_start", "x_old", here)
    body += found.less_products(step, factors)
    if not _is_set(op, "unit_diagonal"):
        body += known.read("diagonal", "a", known.place("%row", "%row", False), is_adjoint)
        body, value = body + found.compute("value", "div", value, "%diagonal"), "%value"
    body += f"%x_new = tensor.insert {value} into %x_old[{here}] : {b.type}"
    ends = [f"%x_start_{each}" for each in (*range(rank - 2), rank - 1 - is_right)]
    text = f"""{STEPS} {sizes("a", a.type)} {sizes("x_start", b.type)}
        %last = arith.subi %a_{rank - 1}, %one : index
        {nest("i", [*ends, f"%a_{rank - 1}"], {"x": b.type}, body)}"""
    return emit_all(text, {"x_end": b.type}, {"a": a, "x_start": b})


@pattern("stablehlo.cholesky")
def cholesky(op: Any) -> Any:
    """Row by row, with zeros in the other triangle."""
    a, is_upper = op.operands[0], not _is_set(op, "lower")
    x, rank = _Matrices(a.type), a.type.rank
    row, column = f"%i{rank - 2}", f"%i{rank - 1}"
    here = x.place(row, column, is_upper)
    factors = x.read("p", "x_old", x.place(row, "%k0", is_upper))
    factors += x.read("q", "x_old", x.place(column, "%k0", is_upper), conjugated=True)
    zero = "complex.constant [0.0 : #, 0.0 : #]" if x.is_complex else "arith.constant 0.0"
    body = f"""
        {x.read("rest_start", "x_old", here)}
        {x.less_products(column, factors)}
        {x.read("diagonal", "x_old", x.place(column, column, False))}
        {x.compute("root", "sqrt", "%rest_end")}
        {x.compute("ratio", "div", "%rest_end", "%diagonal")}
        %nothing = {zero.replace("#", str(getattr(x.element, "element_type", "")))} : {x.element}
        %is_below = arith.cmpi ult, {column}, {row} : index
        %is_above = arith.cmpi ugt, {column}, {row} : index
        %inside = arith.select %is_below, %ratio, %root : {x.element}
        %value = arith.select %is_above, %nothing, %inside : {x.element}
        %x_new = tensor.insert %value into %x_old[{here}] : {a.type}"""
    loops = nest("i", [f"%x_start_{each}" for each in range(rank)], {"x": a.type}, body)
    return emit_all(STEPS + sizes("x_start", a.type) + loops, {"x_end": a.type}, {"x_start": a})


PATTERNS = triangular_solve, cholesky
