"""Where the elements of a memref lie, as far as the running program can tell."""

from __future__ import annotations

import math
from typing import Any

from ...ir.structure import parent_of
from ...ir.symbols import name_of, symbols_used
from ...ir.types import has_layout
from ...ir.walk import find
from ..building.text import emit
from .checker import Checker
from .polynomials import ONE, ZERO, Polynomial
from .symbolic import DYNAMIC

_VIEWS = {
    f"memref.{name}"
    for name in (
        *("assume_alignment", "cast", "collapse_shape", "expand_shape", "extract_strided_metadata"),
        *("memory_space_cast", "reinterpret_cast", "reshape", "subview", "transpose"),
    )
}
"""The operations whose result counts its offset from the same address as their operand does."""


def rank_of(check: Checker, buffer: Any) -> Polynomial:
    """That of a memref, which may be unranked."""
    if buffer.type.has_rank:
        return Polynomial.of(buffer.type.rank)
    with check.here():
        rank = emit(f"%result = memref.rank %m : {buffer.type}", "index", m=buffer)
    return check.read.value(rank)


def with_rank(check: Checker, buffer: Any, rank: int) -> Any:
    """A ranked view that assumes nothing else, of a memref whose rank has been checked."""
    if buffer.type.has_rank:
        return buffer
    ir, kind = check.read.ir, buffer.type
    layout = ir.StridedLayoutAttr.get(DYNAMIC, [DYNAMIC] * rank)
    ranked = ir.MemRefType.get([DYNAMIC] * rank, kind.element_type, layout, kind.memory_space)
    with check.here():
        return ir.Operation.create("memref.cast", [ranked], [buffer]).result


def element_count(check: Checker, buffer: Any) -> Polynomial:
    """The product of a memref's sizes."""
    if buffer.type.has_rank:
        return math.prod(check.read.sizes(buffer), start=ONE)
    text = f"""
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        %rank = memref.rank %m : {buffer.type}
        %result = scf.for %axis = %zero to %rank step %one iter_args(%count = %one) -> index {{
          %size = memref.dim %m, %axis : {buffer.type}
          %is_negative = arith.cmpi slt, %size, %zero : index
          %product = arith.muli %count, %size : index
          %next = arith.select %is_negative, %zero, %product : index
          scf.yield %next : index
        }}"""
    with check.here():
        return check.read.value(emit(text, "index", m=buffer))


def layout_of(check: Checker, buffer: Any) -> tuple[Polynomial, list[Polynomial]]:
    """The offset and the strides of a ranked memref."""
    ir, kind = check.read.ir, buffer.type
    if not has_layout(kind):
        sizes = check.read.sizes(buffer)
        return ZERO, [math.prod(sizes[axis + 1 :], start=ONE) for axis in range(kind.rank)]
    strides, offset = kind.get_strides_and_offset()
    layout = [Polynomial.of(number) for number in (offset, *strides)]
    if DYNAMIC in (offset, *strides):
        base = ir.MemRefType.get([], kind.element_type, None, kind.memory_space)
        types = [base, *[ir.IndexType.get()] * (1 + 2 * kind.rank)]
        with check.here():
            fields = list(
                ir.Operation.create("memref.extract_strided_metadata", types, [buffer]).results
            )
        layout = [
            check.read.value(field) if static.number == DYNAMIC else static
            for static, field in zip(layout, (fields[1], *fields[2 + kind.rank :]), strict=True)
        ]
    return layout[0], layout[1:]


def extent(check: Checker, buffer: Any) -> tuple[Polynomial, Polynomial]:
    """The least offset of an element of a ranked memref, and the distance to beyond its last."""
    if not has_layout(buffer.type):
        return ZERO, element_count(check, buffer)
    read, sizes = check.read, check.read.sizes(buffer)
    (start, strides), length = layout_of(check, buffer), ONE
    for size, stride in zip(sizes, strides, strict=True):
        start += read.derived("min", stride, ZERO) * (size - 1)
        length += read.derived("max", stride, stride * -1) * (size - 1)
    return start, length * read.derived("min", ONE, *sizes)


def extent_of_allocation(check: Checker, buffer: Any) -> tuple[Polynomial, Polynomial] | None:
    """The `extent` of the memref that `buffer` is a view of, or `None` if that is out of sight.

    A memref without a rank, or of rank 0, is how a function gets a bare address from another.
    """
    while (op := check.read.definer(buffer)) is not None and op.name in _VIEWS:
        buffer = op.operands[0]
    is_made_here = op is not None and op.name.startswith("memref.") and op.name != "memref.load"
    if is_made_here or (op is None and _is_entry(buffer.owner)):
        return (
            extent(check, buffer) if buffer.type.has_rank else (ZERO, element_count(check, buffer))
        )
    if not buffer.type.has_rank or not buffer.type.rank:
        return None
    # What precedes a view, back to the address that its offset counts from, is allocated too.
    start, length = extent(check, buffer)
    least = check.read.derived("min", start, ZERO)
    return least, start + length - least


def _is_entry(block: Any) -> bool:
    """Whether its arguments can only come from outside the module."""
    function = block.owner.operation
    if function.name != "func.func" or block != function.regions[0].blocks[0]:
        return False
    users = find(parent_of(function), "func.call", "func.constant", "llvm.*")
    return not any(name_of(function) in symbols_used(user) for user in users)
