"""The copies that bufferization leaves of a buffer onto itself."""

from __future__ import annotations

from typing import Any

from ...host.changing.links import address
from ...ir.attributes import attributes_of
from ...ir.queries import producer
from ...ir.types import is_memref
from ...ir.walk import find
from ..deallocation.channels import channels_of

_PURE = (
    *("affine.apply", "affine.min", "affine.max", "arith.*", "memref.dim"),
    *("memref.subview", "memref.expand_shape", "memref.collapse_shape"),
)
_DEPTH = 6


def _uncast(value: Any) -> Any:
    while cast := producer(value, "memref.cast"):
        value = cast.operands[0]
    return value


def _are_equal(first: Any, second: Any, depth: int = _DEPTH) -> bool:
    """Whether two values are one, or are computed alike."""
    first, second = _uncast(first), _uncast(second)
    if address(first) == address(second):
        return True
    one, other = producer(first, *_PURE), producer(second, *_PURE)
    if not (depth and one and other) or len(one.results) > 1 or first.type != second.type:
        return False
    if one.operation.name != other.operation.name or attributes_of(one) != attributes_of(other):
        return False
    pairs = zip(one.operands, other.operands, strict=True)
    return all(_are_equal(a, b, depth - 1) for a, b in pairs)


def _forward_carried_buffers(op: Any) -> None:
    """Where a loop or a branch only passes a buffer on, its users get the buffer itself."""
    if op.name == "scf.if":
        [(senders, [(_, results)], _)] = channels_of(op)
        for result, first, second in zip(results, *(v for _, v in senders), strict=False):
            if is_memref(result.type) and address(first) == address(second):
                result.replace_all_uses_with(first)
        return
    channels = channels_of(op)
    for position, start in enumerate(channels[0].initial):
        if not is_memref(start.type) or any(position >= len(c.receivers[0][1]) for c in channels):
            continue
        received = [values[position] for c in channels for _, values in c.receivers]
        sent = {address(values[position]) for c in channels for _, values in c.senders}
        if sent <= set(map(address, received)):
            for value in received:
                value.replace_all_uses_with(start)


def drop_self_copies(op: Any) -> None:
    """Removes each copy of a buffer onto itself, as tiled code has for each tile."""
    for each in reversed(find(op, "scf.for", "scf.while", "scf.if")):
        if any(is_memref(result.type) for result in each.results):
            _forward_carried_buffers(each)
    for copy in find(op, "memref.copy", "linalg.copy"):
        if not len(copy.results) and _are_equal(*copy.operands):
            copy.erase()
