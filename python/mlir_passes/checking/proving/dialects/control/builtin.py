"""`builtin`, and the constants of dialects that are defined in Python."""

from __future__ import annotations

from typing import Any

from .....execution.interpreted import errors
from .....execution.interpreted.core.types import type_of
from .....execution.interpreted.library.python import defined_constant
from ...formulas.terms import Unsupported
from ...running.attributes import constant_from
from ...running.machine import Machine, operation
from ...running.values import element_of
from ..shaped.moving import for_interpreter


@operation("builtin.unrealized_conversion_cast")
def _cast(machine: Machine, op: Any, *operands: Any) -> Any:
    """It keeps its value where the two types hold the same bits."""
    if len(operands) == len(op.results) == 1:
        old, new = (
            (
                type_of(type).kind,
                type_of(type).shape,
                element_of(type).width,
                element_of(type).format,
            )
            for type in (op.operands[0].type, op.results[0].type)
        )
        if old == new and old[0] != "memref":
            return operands[0]
    raise Unsupported("stands between types that hold their values differently")


def constant_like(machine: Machine, op: Any) -> Any:
    """The result of an operation that has the trait `ConstantLike`."""
    translated = for_interpreter(op)
    translated.result_types = [type_of(op.results[0].type)]
    try:
        return constant_from(machine, defined_constant(translated).value, op.results[0].type)
    except errors.Unsupported as error:
        raise Unsupported(f"cannot be read: {error}") from None
