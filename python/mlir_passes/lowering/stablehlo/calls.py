"""Calls inside a region that StableHLO's own conversion takes element by element."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from ...ir.editing import inline_block
from ...ir.structure import ancestors, has_body
from ...ir.symbols import functions_of, name_of
from ...ir.types import is_tensor
from ...ir.walk import find
from ...rewriting.pattern import pattern
from ..refusal import refusal

_BY_ELEMENT = "stablehlo.reduce", "stablehlo.reduce_window", "stablehlo.map", "linalg.generic"


def _is_recursive(function: Any, functions: dict[str, Any], callers: tuple[str, ...] = ()) -> bool:
    if name_of(function) in callers:
        return True
    callees = {call.attributes["callee"].value for call in find(function, "func.call")}
    callers += (name_of(function),)
    return any(_is_recursive(functions[name], functions, callers) for name in callees)


@contextlib.contextmanager
def body_of(user: Any, name: str) -> Iterator[Any]:
    """A copy of the region of the function that `user` calls, to be inlined."""
    module = next(each for each in ancestors(user.operation) if each.name == "builtin.module")
    functions = functions_of(module)
    callee = functions[name]
    is_one_block = has_body(callee) and len(callee.regions[0].blocks) == 1
    if not is_one_block or _is_recursive(callee, functions):
        raise refusal(user, f"@{name} is applied to single elements, but cannot be inlined")
    copy = callee.clone().operation
    yield copy.regions[0]
    copy.erase()


@pattern("func.call")
def inline_call(op: Any) -> Any:
    """Puts the callee's operations in place of a call in such a region."""
    has_tensors = any(is_tensor(result.type) for result in op.results)
    if op.operation.parent.name not in _BY_ELEMENT or not has_tensors:
        return None
    with body_of(op, op.attributes["callee"].value) as region:
        return inline_block(region.blocks[0], list(op.operands))


PATTERNS = (inline_call,)
