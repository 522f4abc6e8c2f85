"""The values that the variables of a loop take."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from ...ir.affine import loop_dimensions
from ...ir.dtypes import integer_width
from ...ir.queries import constant
from .polynomials import ONE, ZERO, Polynomial, Unknown
from .scopes import Range, Scope
from .symbolic import Reader


def ranges_of(reader: Reader, scope: Scope, block: Any) -> list[Range]:
    """Those of the loop whose body `block` is. Any other block has none."""
    ranges = []
    for number, (start, stop, step) in enumerate(_bounds(reader, scope.owner, block)):
        last = stop - 1
        if (step.number or 0) > 1 and (last - start).number is not None:
            last = start + reader.quotient(last - start, step) * step
        value = None if scope.owner.name == "linalg.generic" else block.arguments[number]
        variable = Unknown("iteration", scope.depth, (), value, number, [start], [last])
        ranges.append(Range(variable, start, stop, step))
    return ranges


def _bounds(reader: Reader, op: Any, block: Any) -> Iterable[Sequence[Polynomial]]:
    """The start, the stop and the step of each variable."""
    name, attributes, operands = op.name, op.attributes, list(op.operands)
    if name == "scf.for" and "unsignedCmp" not in attributes:
        is_readable = 1 < (integer_width(operands[0].type) or 0) <= 64
        return [reader.values(operands[:3])] if is_readable else []
    if name == "scf.parallel":
        rank = len(block.arguments)
        return [reader.values(operands[axis : 3 * rank : rank]) for axis in range(rank)]
    if name == "scf.forall":
        lists = reader.mixed(op, 0, "staticLowerBound", "staticUpperBound", "staticStep")
        return zip(*lists, strict=True)
    if name == "affine.for":
        starts, stops = _affine_bounds(reader, op, "lowerBoundMap", "upperBoundMap")
        step = Polynomial.of(attributes["step"].value)
        return [(reader.derived("max", *starts), reader.derived("min", *stops), step)]
    if name == "affine.parallel":
        starts, stops = _affine_bounds(reader, op, "lowerBoundsMap", "upperBoundsMap")
        return zip(
            _grouped(reader, "max", starts, attributes["lowerBoundsGroups"]),
            _grouped(reader, "min", stops, attributes["upperBoundsGroups"]),
            (Polynomial.of(step.value) for step in attributes["steps"]),
            strict=True,
        )
    if name == "linalg.generic":
        firsts = [places[0] for places in loop_dimensions(op)]
        return [(ZERO, reader.size(operands[n], axis), ONE) for n, axis in firsts]
    return []


def _affine_bounds(reader: Reader, op: Any, *names: str) -> list[list[Polynomial]]:
    operands = map(reader.value, op.operands)
    maps = [op.attributes[name] for name in names]
    return [reader.applied(m, list(itertools.islice(operands, m.value.n_inputs))) for m in maps]


def _grouped(reader: Reader, kind: str, results: list[Polynomial], groups: Any) -> list[Polynomial]:
    rest = iter(results)
    return [reader.derived(kind, *itertools.islice(rest, n)) for n in constant(groups).tolist()]
