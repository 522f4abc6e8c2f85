"""The `builtin` dialect."""

from __future__ import annotations

from ..core.elementwise import elementwise
from ..core.operation import Op, Run, operation, returning
from ..core.types import Type
from ..errors import Unsupported


def _is_stored_alike(source: Type, target: Type) -> bool:
    """Whether they differ at most in an integer's sign, a layout, or which sizes are static."""
    a, b = source.element, target.element
    are_alike = a is b or (a.is_integer and b.is_integer and a.width == b.width)
    return are_alike and source.kind == target.kind and source.lanes == target.lanes


@operation("builtin.unrealized_conversion_cast", elementwise=True)
def unrealized_conversion_cast(op: Op) -> Run:
    """A cast keeps its value where the types hold the same bits.

    A value of any other type stands for what it was made of, until it is cast back.
    """
    sources, targets = op.operand_types, op.result_types
    if len(sources) == len(targets) == 1 and _is_stored_alike(sources[0], targets[0]):
        if sources[0].element.dtype == targets[0].element.dtype:
            return lambda value: value
        if op.type.kind != "memref":
            return elementwise(op, lambda value: value, "stored")
    if any(type.text.startswith("!llvm.") for type in sources + targets):
        raise Unsupported("it stands between a type and its form in the LLVM dialect")
    if len(targets) == 1 and op.type.is_opaque:
        return lambda *operands: _Cast(sources, operands)
    if len(sources) != 1 or not sources[0].is_opaque:
        raise Unsupported("its types hold their values differently")

    def run(value: object) -> tuple[object, ...]:
        if not isinstance(value, _Cast) or value.types != targets:
            raise Unsupported("its operand was not made of a value of that type")
        return value.values

    return returning(op, run)


class _Cast:
    def __init__(self, types: list[Type], values: tuple[object, ...]) -> None:
        self.types, self.values = types, values
