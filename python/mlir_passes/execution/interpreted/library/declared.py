"""Finding the meaning of a function that has no body."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

from ....ir.symbols import name_of
from ...errors import abort_program
from ...signatures import C_INTERFACE
from ..core.operation import Call, function_types
from ..core.runtime import Runtime
from ..core.types import Type
from ..core.values import Poison, Value
from ..errors import Unsupported
from .python import user_symbol

_ENDINGS: dict[str, Callable[..., Any]] = {"abort": abort_program, "exit": sys.exit}


def declared(function: Any, runtime: Runtime) -> Call:
    """The user's function of that name, or else libm's or the runner's."""
    from .libm import libm_function
    from .runner import runner_function

    name, (arguments, results) = name_of(function), function_types(function)
    if name in runtime.symbols:
        return user_symbol(name, arguments, results, runtime)
    found = runner_function(name.removeprefix(C_INTERFACE), runtime) or _ENDINGS.get(name)
    if found is None and len(results) == 1:
        found = libm_function(name, results[0].text)
    if found is None:
        raise Unsupported(f"@{name} has no body; give a Python function for it in symbols=")

    def in_memory(value: Value, type: Type) -> Value:
        if type.kind != "tensor":
            return value
        memref = runtime.allocate(type, value.shape)
        memref.write(value)
        return memref

    def call(operands: Sequence[Value]) -> Sequence[Value]:
        try:
            result = found(*map(in_memory, operands, arguments))
            return [result if type(result) is Poison else t.element.wrap(result) for t in results]
        except (TypeError, AttributeError):
            raise Unsupported(f"@{name} is not declared with the type that it has") from None

    return call
