"""The steps around `buffer-deallocation-pipeline` in stored copies of `lower-to-llvm`.

That pipeline works on every `func.func` that has a body. So the buffers are freed before it, and
for its duration the bodies move to `shape.func`s, which may hold all the same operations.
"""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.attributes import attributes_of
from ...ir.editing import move_blocks
from ...ir.structure import has_body, top_level
from ...ir.symbols import name_of, set_visibility, visibility_of
from ...ir.walk import find
from .freeing import free_buffers
from .manual import drop_deallocs

_OWN = "mlir_passes.function"
_VISIBILITY = "visibility"


def _move_body(source: Any, target: Any, old_return: str, new_return: str) -> None:
    ir = host_of(source).ir
    move_blocks(list(source.regions[0].blocks), target.regions[0])
    for end in find(target, old_return):
        if end.parent == target:
            with end.location, ir.InsertionPoint(end):
                ir.Operation.create(new_return, operands=list(end.operands))
            end.erase()


def hide_manual_memory(op: Any) -> None:
    """Frees the buffers, and hides the functions from MLIR's own deallocation."""
    ir = host_of(op).ir
    drop_deallocs(op)
    free_buffers(op)
    op.context.dialects["shape"]  # Loads it.
    for function in list(filter(has_body, top_level(op, "func.func"))):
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
    functions = {name_of(each): each for each in top_level(op, "func.func")}
    for holder in holders:
        own = attributes_of(holder.attributes[_OWN])
        function = functions[name_of(holder).removesuffix(".hidden_body")]
        _move_body(holder, function, "shape.return", "func.return")
        set_visibility(function, own[_VISIBILITY].value)
        holder.erase()
