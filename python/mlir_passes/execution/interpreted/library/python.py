"""Calling the user's Python functions: `@semantics`, and those in `symbols=`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....model.errors import quoted
from ..core.exchange import from_numpy
from ..core.memory import MemRef
from ..core.operation import Call, Op, Run, returning
from ..core.runtime import Runtime
from ..core.types import Type
from ..core.values import Poison, Value, all_poison, defined, first_origin, split


def _call(function: Callable[..., Any], operands: Sequence[Value], types: list[Type]) -> Any:
    """The function gets copies, which it may keep. What it writes to a memref is copied back."""
    given, written = [], []
    for value, type in zip(operands, types, strict=True):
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


def _results(returned: Any, types: list[Type], who: str, runtime: Runtime) -> list[Value]:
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
            results.append(from_numpy(value, type, runtime))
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
    if type.kind == "memref" or not type.is_static:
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
        returned = _call(functools.partial(function, view), operands, op.operand_types)
        return _results(returned, op.result_types, who, op.runtime)

    return returning(op, run)


def user_symbol(name: str, arguments: list[Type], results: list[Type], runtime: Runtime) -> Call:
    """Calls a function of `symbols=`, with Python's numbers for scalars, as `jit` does."""
    function = runtime.symbols[name]

    def with_numbers(*given: Any) -> Any:
        return function(*(each.item() if isinstance(each, np.generic) else each for each in given))

    def call(operands: Sequence[Value]) -> Sequence[Value]:
        passed = [defined(value, "passes") for value in operands]
        returned = _call(with_numbers, passed, arguments)
        return _results(returned, results, f"the symbol @{name}", runtime)

    return call
