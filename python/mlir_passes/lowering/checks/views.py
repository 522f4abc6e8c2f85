"""What the operations that view a memref in another way require."""

from __future__ import annotations

import math
from typing import Any

from ...host import host_of
from ...host.changing.links import links_of
from ...ir.dtypes import integer_width
from ...ir.types import has_layout
from ..building.loops import read_index
from ..building.text import emit
from .checker import Checker, Rule
from .layouts import element_count, extent_of_allocation, layout_of, rank_of, with_rank
from .polynomials import ONE, ZERO, Polynomial
from .symbolic import DYNAMIC

_LAYOUT = "static_offsets", "static_sizes", "static_strides"


def cast(check: Checker, op: Any) -> None:
    """What the new type says of the rank, the sizes and the layout is true."""
    source, target = op.operands[0], op.results[0].type
    if not target.has_rank:
        return
    check.equal(rank_of(check, source), Polynomial.of(target.rank), "the rank of what is cast")
    source = with_rank(check, source, target.rank)
    sizes = check.read.sizes(source)
    for axis, size in enumerate(target.shape):
        if size != DYNAMIC:
            check.equal(sizes[axis], Polynomial.of(size), f"dimension {axis} of what is cast")
    if not has_layout(source.type) and not has_layout(target):
        return
    strides, offset = target.get_strides_and_offset()
    if has_layout(target) and {offset, *strides} == {DYNAMIC}:
        return
    got_offset, got_strides = layout_of(check, source)
    has_elements = [(ZERO, size) for size in sizes]
    if offset != DYNAMIC:
        check.equal(got_offset, Polynomial.of(offset), "the offset of what is cast", has_elements)
    for axis, stride in enumerate(strides):
        if stride != DYNAMIC or not has_layout(target):
            dense = math.prod(sizes[axis + 1 :], start=ONE)
            needed = Polynomial.of(stride) if has_layout(target) else dense
            guards = [*has_elements, (ONE, sizes[axis])]
            check.equal(got_strides[axis], needed, f"stride {axis} of what is cast", guards)


def _subview(check: Checker, op: Any) -> None:
    offsets, sizes, strides = check.read.mixed(op, 1, *_LAYOUT)
    check.shape(sizes)
    for axis, limit in enumerate(check.read.sizes(op.operands[0])):
        check.index(offsets[axis], limit, f"dimension {axis}", [(strides[axis], sizes[axis])])


def _reinterpret_cast(check: Checker, op: Any) -> None:
    [offset], sizes, strides = check.read.mixed(op, 1, *_LAYOUT)
    check.shape(sizes)
    if extent := extent_of_allocation(check, op.operands[0]):
        start, length = extent
        check.index(offset - start, length, "the whole buffer", zip(strides, sizes, strict=True))


def _view(check: Checker, op: Any) -> None:
    buffer, view = op.operands[0], op.results[0]
    length = check.count(check.read.sizes(view)) * _bytes(check.read.ir, view.type.element_type)
    start, limit = check.read.value(op.operands[1]), check.read.size(buffer, 0)
    check.index(start, limit, "the buffer of bytes", [(ONE, length)])


def _bytes(ir: Any, kind: Any) -> int:
    """The room that LLVM gives an element. A type that we do not know counts as an address."""
    if isinstance(kind, ir.ComplexType):
        return 2 * _bytes(ir, kind.element_type)
    *rows, lanes = (kind.shape or [1]) if isinstance(kind, ir.VectorType) else [1]
    scalar = kind.element_type if isinstance(kind, ir.VectorType) else kind
    size = -(-lanes * (integer_width(scalar) or getattr(scalar, "width", 64)) // 8)
    if size > 16 and scalar is kind:
        return -(-size // 16) * 16
    return int(math.prod(rows)) << (size - 1).bit_length()


def _move_after(check: Checker, op: Any) -> None:
    check.move_before(links_of(host_of(op)).following(op).operation)


def _reshape(check: Checker, op: Any) -> None:
    needed = element_count(check, op.operands[0])
    _move_after(check, op)
    result = op.results[0]
    if result.type.has_rank:
        got = check.count(_requested_sizes(check, op))
    else:
        got = element_count(check, result)
    check.equal(got, needed, "the number of elements after reshaping")


def _requested_sizes(check: Checker, op: Any) -> list[Polynomial]:
    """What the shape operand of a `memref.reshape` says, which its static sizes have to match."""
    shape, sizes = op.operands[1], []
    for axis, static in enumerate(op.results[0].type.shape):
        with check.here():
            text = f"%at = arith.constant {axis} : index " + read_index(
                "result", "shape", shape.type, ["%at"]
            )
            sizes.append(check.read.value(emit(text, "index", shape=shape)))
        if static != DYNAMIC:
            check.equal(sizes[axis], Polynomial.of(static), f"the new dimension {axis}")
    return sizes


def expand_shape(check: Checker, op: Any) -> None:
    """Each dimension is the product of those that it is split into."""
    [sizes] = check.read.mixed(op, 1, "static_output_shape")
    check.shape(sizes)
    for axis, group in enumerate(op.attributes["reassociation"]):
        product = check.count([sizes[each.value] for each in group])
        check.equal(check.read.size(op.operands[0], axis), product, f"the split dimension {axis}")


def _collapse_shape(check: Checker, op: Any) -> None:
    """The dimensions that become one have to follow each other in memory."""
    source, result = op.operands[0], op.results[0]
    sizes = check.read.sizes(source)
    groups = [[each.value for each in group] for group in op.attributes["reassociation"]]
    for group, static in zip(groups, result.type.shape, strict=True):
        if static != DYNAMIC:
            product = math.prod((sizes[axis] for axis in group), start=ONE)
            check.equal(product, Polynomial.of(static), "the product of the joined dimensions")
    if not has_layout(source.type):
        return
    _move_after(check, op)
    strides, joined = layout_of(check, source)[1], layout_of(check, result)[1]
    has_elements = [(ZERO, size) for size in sizes]
    for group, needed in zip(groups, joined, strict=True):
        for axis in reversed(group if len(group) > 1 else ()):
            guards = [*has_elements, (ONE, sizes[axis])]
            check.equal(strides[axis], needed, f"stride {axis} of what is collapsed", guards)
            needed *= sizes[axis]


RULES: dict[str, Rule] = {
    "memref.cast": cast,
    "memref.collapse_shape": _collapse_shape,
    "memref.expand_shape": expand_shape,
    "memref.reinterpret_cast": _reinterpret_cast,
    "memref.reshape": _reshape,
    "memref.subview": _subview,
    "memref.view": _view,
}
