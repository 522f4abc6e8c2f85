"""Calling the user's Python functions: `@semantics`, and those in `symbols=`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....model.errors import quoted
from ..core.exchange import from_numpy
from ..core.memory import MemRef
from ..core.operation import Call, Op, Run, returning
from ..core.types import Type
from ..core.values import Poison, Value, all_poison, defined, first_origin, split


def _call(op: Op, function: Callable[..., Any], operands: Sequence[Value]) -> Any:
    """The function gets copies, which it may keep. What it writes to a memref is copied back."""
    given, written = [], []
    for value, type in zip(operands, op.operand_types, strict=True):
        contents = value.read() if isinstance(value, MemRef) else value
        data, origins = split(contents, type.element)
        given.append(data[()] if type.kind == "scalar" else data.copy())
        if isinstance(value, MemRef):
            written.append((value, data, origins, given[-1]))
    returned = function(*given)
    for memref, before, origins, after in written:
        # Which elements it wrote cannot be told if they kept their value, so all count as written.
        is_new = origins is not None or after.tobytes() != before.tobytes()
        if is_new:
            memref.write(after)
    return returned


def _results(op: Op, returned: Any, who: str) -> list[Value]:
    types = op.result_types
    values = returned if len(types) > 1 else [returned][: len(types)]
    if not isinstance(values, tuple | list) or len(values) != len(types):
        raise TypeError(f"{who} must return {len(types)} results, got {quoted(returned)}")
    results = []
    for position, (value, type) in enumerate(zip(values, types, strict=True)):
        try:
            if value is None or (
                type.element.is_integer and isinstance(value, float | np.floating)
            ):
                raise TypeError
            results.append(from_numpy(value, type, op.runtime))
        except (TypeError, ValueError):
            got = (
                f"shape {value.shape} of {value.dtype}"
                if np.ndim(value) and hasattr(value, "dtype")
                else quoted(value)
            )
            raise TypeError(
                f"result {position + 1} of {who} must be {type.text}, got {got}"
            ) from None
    return results


def _poison_like(origin: int, type: Type) -> Value | None:
    if type.kind == "scalar":
        return Poison(origin)
    if type.kind == "memref" or type.shape is None or None in type.shape:
        return None
    return all_poison(origin, type.element, type.sizes)


def user_meaning(function: Callable[..., Any], op: Op) -> Run:
    """Runs a `@semantics`. If an operand is poison, so are the results."""
    view, who = op.ir.opview, f"the @semantics of {op.name!r}"

    def run(*operands: Value) -> Sequence[Value]:
        for value, type in zip(operands, op.operand_types, strict=True):
            if type.kind != "memref" and (origin := first_origin(split(value, type.element)[1])):
                results = [_poison_like(origin, each) for each in op.result_types]
                if results and not any(each is None for each in results):
                    return results
                defined(value)
        return _results(op, _call(op, lambda *given: function(view, *given), operands), who)

    return returning(op, run)


def user_symbol(caller: Op, name: str) -> Call:
    """Calls a function of `symbols=`, with Python's numbers for scalars, as `jit` does."""
    function = caller.runtime.symbols[name]

    def with_numbers(*given: Any) -> Any:
        return function(*(each.item() if isinstance(each, np.generic) else each for each in given))

    def call(operands: Sequence[Value]) -> Sequence[Value]:
        passed = [defined(value, "passes") for value in operands]
        return _results(caller, _call(caller, with_numbers, passed), f"the symbol @{name}")

    return call
