"""Keeping MLIR's deallocation from the programs that it would refuse, or change the meaning of.

It works on every `func.func` that has a body. So for its duration such a program's bodies move to
`shape.func`s, which may hold all the same operations.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...host import host_of
from ...ir.attributes import attributes_of
from ...ir.editing import move_blocks
from ...ir.queries import producer
from ...ir.structure import ancestors, has_body, terminator
from ...ir.symbols import name_of, set_visibility, visibility_of
from ...ir.types import is_memref
from ...ir.walk import find, op_counts
from ..building.buffers import hands_on, has_layout, is_plain, users_of
from ..building.text import emit, run

_SHARED = "mlir_passes.shared_buffers"
_MANUAL = "bufferization.manual_deallocation"
_OWN = "mlir_passes.function"
_VISIBILITY = "visibility"

_FINISHING = "omp.parallel", "omp.wsloop", "omp.loop_nest", "memref.alloca_scope"
"""With the plain operations, those whose regions have finished by the next operation."""


def _functions(op: Any) -> Iterator[Any]:
    return (each for each in find(op, "func.func") if each.parent == op)


def _returned(function: Any) -> list[Any]:
    """The types of the buffers that it returns."""
    results = function.attributes["function_type"].value.results
    return [kind.maybe_downcast() for kind in results if is_memref(kind)]


def has_buffers_to_free(op: Any) -> bool:
    """Whether a `func.func` under `op` makes, frees or returns a buffer."""
    owning = "memref.alloc", "memref.realloc", "memref.dealloc", "bufferization.clone"
    functions = filter(has_body, find(op, "func.func"))
    return any(_returned(function) or find(function, *owning) for function in functions)


def _is_new(buffer: Any) -> bool:
    while view := producer(buffer, "memref.cast", "memref.expand_shape", "memref.collapse_shape"):
        buffer = view.operands[0]
    return producer(buffer, "memref.alloc", "func.call") is not None


def mark_shared_buffers(op: Any) -> None:
    """Notes if a function returns a buffer that its caller may also reach in another way.

    Deallocation would return a copy, or free what is not the caller's. For a tensor a copy is as
    good, so this has to be seen before bufferization.
    """
    ir = host_of(op).ir
    called = {call.attributes["callee"].value for call in find(op, "func.call")}
    for function in _functions(op):
        types = _returned(function)
        is_view = any(map(has_layout, types))
        if is_view or (types and name_of(function) in called):
            values = [value for end in find(function, "func.return") for value in end.operands]
            if not values or not all(_is_new(each) for each in values if is_memref(each.type)):
                op.attributes[_SHARED] = ir.UnitAttr.get()


def _is_manual(op: Any) -> bool:
    """Whether the program has to keep its own management of memory."""
    if _SHARED in op.attributes:
        return True
    holders = find(op, "memref.alloc", "memref.alloca", "memref.get_global")
    if any(is_memref(holder.result.type.element_type) for holder in holders):
        return True
    if find(op, "async.*"):
        return True
    return not all(is_plain(name) for each in _functions(op) for name in op_counts(each))


def _free_local_buffers(op: Any) -> None:
    """Frees each buffer that is certainly out of use at the end of its block, and is not freed."""
    ir = host_of(op).ir

    def is_done(user: Any, home: Any) -> bool:
        if hands_on(user) or user.name in ("memref.dealloc", "memref.realloc", "func.call"):
            return False
        for outer in ancestors(user):
            if outer == home:
                break
            if not is_plain(outer.name) and outer.name not in _FINISHING:
                return False
        return True

    for alloc in find(op, "memref.alloc"):
        home = alloc.parent
        blocks = [block for region in home.regions for block in region.blocks]
        if _MANUAL in alloc.attributes or len(blocks) != 1 or home == op:
            continue
        if all(is_done(user, home) for user in users_of(alloc.result)):
            with alloc.location, ir.InsertionPoint(terminator(blocks[0])):
                emit(f"memref.dealloc %buffer : {alloc.result.type}", buffer=alloc.result)


def _move_body(source: Any, target: Any, old_return: str, new_return: str) -> None:
    ir = host_of(source).ir
    move_blocks(list(source.regions[0].blocks), target.regions[0])
    for end in find(target, old_return):
        if end.parent == target:
            with end.location, ir.InsertionPoint(end):
                ir.Operation.create(new_return, operands=list(end.operands))
            end.erase()


def hide_manual_memory(op: Any) -> None:
    """Hides the functions of a program whose buffers MLIR's deallocation cannot follow.

    The program's own `memref.dealloc`s stay, and its plainly local buffers get one.
    """
    ir = host_of(op).ir
    if not _is_manual(op):
        return
    if _SHARED in op.attributes:
        del op.attributes[_SHARED]
    if find(op, "memref.realloc"):
        run(op, "expand-realloc")
    _free_local_buffers(op)
    op.context.dialects["shape"]  # Loads it.
    for function in list(filter(has_body, _functions(op))):
        own = attributes_of(function)
        attributes = {
            "sym_name": ir.StringAttr.get(f"{name_of(function)}.hidden_body"),
            "function_type": own["function_type"],
            _OWN: ir.DictAttr.get({**own, _VISIBILITY: ir.StringAttr.get(visibility_of(function))}),
        }
        with function.location, ir.InsertionPoint(function):
            holder = ir.Operation.create("shape.func", attributes=attributes, regions=1)
        _move_body(function, holder, "func.return", "shape.return")
        set_visibility(function, "private")


def restore_manual_memory(op: Any) -> None:
    """Undoes the hiding of `mp-hide-manual-memory`."""
    holders = [each for each in find(op, "shape.func") if _OWN in each.attributes]
    functions = {name_of(each): each for each in _functions(op)}
    for holder in holders:
        own = attributes_of(holder.attributes[_OWN])
        function = functions[name_of(holder).removesuffix(".hidden_body")]
        _move_body(holder, function, "shape.return", "func.return")
        set_visibility(function, own[_VISIBILITY].value)
        holder.erase()


def drop_deallocs(op: Any) -> None:
    """Removes each `memref.dealloc` of a `func.func`, for buffer deallocation to place them afresh.

    It refuses a program that has any, except those marked `bufferization.manual_deallocation`.
    """
    for function in [op] if op.name == "func.func" else find(op, "func.func"):
        for dealloc in find(function, "memref.dealloc"):
            if _MANUAL not in dealloc.attributes:
                dealloc.erase()
