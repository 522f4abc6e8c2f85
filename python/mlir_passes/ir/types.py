"""Asking about MLIR's builtin types, and making one like another."""

from __future__ import annotations

from typing import Any

from ..host import host_of


def is_tensor(type: Any) -> bool:
    """Whether it is a tensor type, with or without a rank."""
    ir = host_of(type).ir
    return isinstance(type.maybe_downcast(), ir.RankedTensorType | ir.UnrankedTensorType)


def is_memref(type: Any) -> bool:
    """Whether it is a memref type, with or without a rank."""
    ir = host_of(type).ir
    return isinstance(type.maybe_downcast(), ir.MemRefType | ir.UnrankedMemRefType)


def has_layout(type: Any) -> bool:
    """Whether it is a memref type whose elements need not follow each other, row by row."""
    ir = host_of(type).ir
    if not isinstance(type, ir.MemRefType):
        return False
    identity = ir.AffineMap.get_identity(type.rank, context=type.context)
    return bool(type.layout != ir.AffineMapAttr.get(identity))


def element_of(type: Any) -> Any:
    """The element type, or the type itself if it has none."""
    return getattr(type, "element_type", type)


def with_element(type: Any, element: object) -> Any:
    """`type` with another element type, or its text. That is all there is to a scalar."""
    ir = host_of(type).ir
    new = element if isinstance(element, ir.Type) else ir.Type.parse(str(element), type.context)
    if isinstance(type, ir.RankedTensorType):
        return ir.RankedTensorType.get(type.shape, new, type.encoding)
    if isinstance(type, ir.UnrankedTensorType | ir.ComplexType):
        return type.get(new)
    if isinstance(type, ir.VectorType):
        return ir.VectorType.get(type.shape, new, scalable=type.scalable_dims)
    if isinstance(type, ir.MemRefType):
        return ir.MemRefType.get(type.shape, new, type.layout, type.memory_space)
    if isinstance(type, ir.UnrankedMemRefType):
        return ir.UnrankedMemRefType.get(new, type.memory_space)
    return new
