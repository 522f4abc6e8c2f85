"""The pass that checks every access to a memref which it cannot show to be safe."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...ir.affine import dimensions_of, loop_dimensions
from ...ir.structure import parent_of
from ...ir.types import is_memref, is_tensor
from ...ir.walk import find
from ..building.text import run
from . import memrefs, vectors, views
from .checker import Checker, Rule
from .polynomials import Polynomial

UNCHECKED = "mlir_passes.unchecked"
"""The attribute of an operation that the lowering has made for a value which is never used."""

_LOOPS = "scf.for", "scf.parallel", "scf.forall"


def _generic(check: Checker, op: Any) -> None:
    """Dimensions that one loop indexes agree, and each other index stays in its dimension."""
    read, operands, maps = check.read, list(op.operands), list(op.attributes["indexing_maps"])
    if _is_dynamic(op):
        for (first, along), *others in loop_dimensions(op):
            for operand, axis in others:
                got, needed = read.size(operands[operand], axis), read.size(operands[first], along)
                check.equal(got, needed, f"dimension {axis} of operand {operand + 1}")
    for number, indexing in enumerate(maps):
        if None in (loops := dimensions_of(indexing)):
            body = op.regions[0].blocks[0]
            variables = [Polynomial.of(each.variable) for each in read.scope_of(body, op).ranges]
            check.move_before(body.operations[0].operation)
            for axis, index in enumerate(read.applied(indexing, variables)):
                if loops[axis] is None:
                    where = f"dimension {axis} of operand {number + 1}"
                    check.index(index, read.size(operands[number], axis), where)


def _map(check: Checker, op: Any) -> None:
    """MLIR 19 cannot make a `linalg.generic` of a `linalg.map`."""
    first, *others = map(check.read.sizes, op.operands)
    for number, sizes in enumerate(others, 2):
        for axis, (got, needed) in enumerate(zip(sizes, first, strict=True)):
            check.equal(got, needed, f"dimension {axis} of operand {number}")


def _is_dynamic(op: Any) -> bool:
    """The verifier has compared the sizes of any other."""
    return any(is_memref(each.type) and not each.type.has_static_shape for each in op.operands)


def _loop(check: Checker, op: Any) -> None:
    """All that is known of a loop's variable rests on its rising."""
    for _, start, stop, step in check.read.scope_of(op.regions[0].blocks[0], op).ranges:
        check.positive(step, "the step of a loop is {}", [(start, stop)])


_RULES: dict[str, Rule] = {
    **memrefs.RULES,
    **views.RULES,
    **vectors.RULES,
    **dict.fromkeys(_LOOPS, _loop),
    "linalg.generic": _generic,
    "linalg.map": _map,
}


def check_accesses(op: Any) -> None:
    """Asserts that indices are in bounds and that sizes agree, outside loops where it can."""
    if any(each.name != "linalg.generic" and _is_dynamic(each) for each in find(op, "linalg.*")):
        run(op, "linalg-generalize-named-ops")
    on_buffers = (
        each
        for each in find(op, *_RULES)
        if not any(is_tensor(operand.type) for operand in each.operands) or each.name in _LOOPS
    )
    apply_rules(op, list(on_buffers), _RULES)


def apply_rules(module: Any, ops: list[Any], rules: Mapping[str, Rule]) -> None:
    """Adds the checks of these operations, which are in the order of the text."""
    checker = Checker(module)
    for op in ops:
        if UNCHECKED in op.attributes:
            continue
        parent = parent_of(op)
        checker.move_before(parent if parent.name == "vector.mask" else op)
        with op.location:
            rules[op.name](checker, op)
    checker.versions.build()
