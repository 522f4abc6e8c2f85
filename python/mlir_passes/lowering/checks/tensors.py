"""The pass that checks the sizes which a lowering would take on trust and forget."""

from __future__ import annotations

from typing import Any

from ...ir.walk import find
from .accesses import apply_rules
from .checker import Checker, Rule
from .views import cast, expand_shape

_AXES = {"tensor.concat": "dim", "tosa.concat": "axis", "stablehlo.concatenate": "dimension"}


def _concat(check: Checker, op: Any) -> None:
    if not all(operand.type.has_rank for operand in op.operands):
        return
    along = op.attributes[_AXES[op.name]].value
    first, *others = map(check.read.sizes, op.operands)
    for number, sizes in enumerate(others, 2):
        for axis, (got, needed) in enumerate(zip(sizes, first, strict=True)):
            if axis != along:
                check.equal(got, needed, f"dimension {axis} of operand {number}")


def _cast(check: Checker, op: Any) -> None:
    """Folding takes a cast of a ranked operand out from under its users."""
    if op.operands[0].type.has_rank:
        cast(check, op)


_RULES: dict[str, Rule] = {
    **dict.fromkeys(_AXES, _concat),
    **dict.fromkeys(("memref.cast", "tensor.cast"), _cast),
    **dict.fromkeys(("memref.expand_shape", "tensor.expand_shape"), expand_shape),
}


def check_tensor_sizes(op: Any) -> None:
    """Asserts that the sizes of each concatenation, cast and split of a dimension fit together."""
    if found := find(op, *_RULES):
        apply_rules(op, found, _RULES)
