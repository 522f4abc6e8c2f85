"""Telling, before bufferization, which buffers the program has to manage by itself."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.attributes import attribute
from ...ir.queries import producer
from ...ir.structure import has_body, top_level
from ...ir.symbols import name_of
from ...ir.types import has_layout, is_memref
from ...ir.walk import find, op_counts
from ..building.buffers import hands_on, is_plain, users_of
from ..building.text import run

MANUAL = "bufferization.manual_deallocation"
"""MLIR's mark for a `memref.alloc` or `memref.dealloc` that deallocation leaves alone."""
BUFFER_RESULTS = "mlir_passes.buffer_results"
"""For each result of a function, whether it was a buffer, which no copy can stand in for."""
ALREADY_MARKED = "mlir_passes.buffers_are_marked"
"""On a module that was bufferized early, whose buffers are therefore not all the program's own."""


def _result_types(function: Any) -> list[Any]:
    return [kind.maybe_downcast() for kind in function.attributes["function_type"].value.results]


def has_buffers_to_free(op: Any) -> bool:
    """Whether anything under `op` makes or frees a buffer, or a `func.func` returns one."""
    if find(op, "memref.alloc", "memref.realloc", "memref.dealloc", "bufferization.clone"):
        return True
    return any(any(map(is_memref, _result_types(each))) for each in find(op, "func.func"))


def _is_new(buffer: Any) -> bool:
    while view := producer(buffer, "memref.cast", "memref.expand_shape", "memref.collapse_shape"):
        buffer = view.operands[0]
    return producer(buffer, "memref.alloc", "func.call") is not None


def _returns_shared_buffers(op: Any) -> bool:
    """Whether a function returns a buffer that its caller may also reach in another way."""
    called = {call.attributes["callee"].value for call in find(op, "func.call")}
    for function in top_level(op, "func.func"):
        types = list(filter(is_memref, _result_types(function)))
        if any(map(has_layout, types)) or (types and name_of(function) in called):
            values = [value for end in find(function, "func.return") for value in end.operands]
            if not has_body(function) or not all(_is_new(v) for v in values if is_memref(v.type)):
                return True
    return False


def _is_manual(op: Any) -> bool:
    """Whether the program's own buffers go where they cannot be followed."""
    unknown = [name for name in op_counts(op) if not is_plain(name)]
    users = find(op, "memref.store", "affine.store", *unknown)
    if any(is_memref(x.type) and hands_on(user) for user in users for x in user.operands):
        return True
    if any(is_memref(r.type) for source in users + find(op, "memref.load") for r in source.results):
        return True
    if find(op, "async.*", "omp.*") and find(op, "memref.dealloc"):
        return True
    return _returns_shared_buffers(op)


def _is_temporary(alloc: Any) -> bool:
    """Whether the buffer is never freed, and plainly ends with its block."""
    keepers = "memref.dealloc", "func.call"
    return not any(hands_on(user) or user.name in keepers for user in users_of(alloc.result))


def mark_shared_buffers(op: Any) -> None:
    """Marks the program's own allocations and frees, unless deallocation can follow them all.

    Afterwards they could not be told from those of tensors, which are freed in any case.
    """
    ir = host_of(op).ir
    if ALREADY_MARKED in op.attributes:
        del op.attributes[ALREADY_MARKED]
        return
    if not _is_manual(op):
        return
    if find(op, "memref.realloc"):
        run(op, "expand-realloc")
    for each in find(op, "memref.alloc", "memref.dealloc"):
        if each.name == "memref.dealloc" or not _is_temporary(each):
            each.attributes[MANUAL] = ir.UnitAttr.get()
    for function in find(op, "func.func"):
        are_buffers = list(map(is_memref, _result_types(function)))
        if any(are_buffers):
            function.attributes[BUFFER_RESULTS] = ir.DenseBoolArrayAttr.get(are_buffers)


def may_be_copied(function: Any) -> list[bool]:
    """For each result of a function, whether a copy of the buffer is as good as the buffer."""
    count = len(_result_types(function))
    marks = attribute(function, BUFFER_RESULTS)
    if marks is None or len(marks) != count:  # A sparse tensor has become several results.
        return [marks is None] * count
    return [not each for each in marks]


def drop_deallocs(op: Any) -> None:
    """Removes each `memref.dealloc` of a `func.func`, for deallocation to place them afresh.

    Those that are marked `bufferization.manual_deallocation` stay.
    """
    for function in [op] if op.name == "func.func" else find(op, "func.func"):
        for dealloc in find(function, "memref.dealloc"):
            if MANUAL not in dealloc.attributes:
                dealloc.erase()
