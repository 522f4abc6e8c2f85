"""`linalg.generic` and the named operations, as their loops in order."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .....execution.interpreted import errors
from .....execution.interpreted.core.affine_maps import AffineMap
from .....execution.interpreted.shaped.linalg.named import STRUCTURED, indexing_maps, output_count
from .....ir.structure import is_used, listed
from .....ir.types import is_tensor
from ...formulas.terms import Unsupported
from ...running.attributes import get, index_of
from ...running.machine import Machine, operation
from ...running.memory import Buffer, MemRef
from ...running.values import Scalar, element_of
from ..control.scf import body_of
from .moving import for_interpreter


@operation("linalg.index")
def _index(machine: Machine, op: Any) -> Scalar:
    return index_of(machine, machine.values[op.parent][get(op, "dim")])


def _loop_sizes(maps: Sequence[AffineMap], operands: Sequence[Any]) -> list[int]:
    sizes: dict[int, int] = {}
    for map, operand in zip(maps, operands, strict=True):
        for loop, size in zip(map.positions, getattr(operand, "shape", ()), strict=False):
            if loop is not None and sizes.setdefault(loop, size) != size:
                raise Unsupported("has operands whose sizes do not agree")
    if len(sizes) < maps[0].dimensions or maps[0].symbols:
        raise Unsupported("has a loop whose size is not known")
    return [sizes[loop] for loop in range(len(sizes))]


def _in_buffer(machine: Machine, tensor: Any, type: Any) -> MemRef:
    buffer = Buffer("", "stack", element_of(type), tensor.flatten(), machine.terms.false)
    return MemRef.whole(buffer, tensor.shape)


@operation(*STRUCTURED)
def _structured(machine: Machine, op: Any, *operands: Any) -> list[Any]:
    translated, body = for_interpreter(op), body_of(op)
    try:
        maps = indexing_maps(translated)
    except errors.Unsupported as error:
        raise Unsupported(f"cannot be run: {error}") from None
    sizes, types = _loop_sizes(maps, operands), [each.type for each in listed(op.operands)]
    machine.effort.step(math.prod(sizes))
    values = [
        _in_buffer(machine, value, type) if is_tensor(type) else value
        for value, type in zip(operands, types, strict=True)
    ]
    outputs = range(len(operands) - output_count(translated), len(operands))
    is_read = [is_used(argument) for argument in listed(body.arguments)]
    if op.name == "linalg.generic":
        parallel = [n for n, kind in enumerate(get(op, "iterator_types")) if "parallel" in kind]
    else:
        parallel = [loop for loop in maps[-1].positions if loop is not None]

    is_float = any(element_of(types[number]).format is not None for number in outputs)
    machine.choices.approximates |= is_float and len(parallel) < len(sizes)

    with machine.parallel(op) as begin:
        for point in np.ndindex(*sizes):
            begin(tuple(point[loop] for loop in parallel))
            machine.values[op] = point
            places = [machine.constants([*map(int, each.evaluate(*point))]) for each in maps]
            arguments = [
                machine.load(value, place) if is_needed and isinstance(value, MemRef) else value
                for value, place, is_needed in zip(values, places, is_read, strict=False)
            ]
            for number, result in zip(outputs, machine.run_block(body, arguments), strict=True):
                machine.store(values[number], places[number], result)
    machine.values.pop(op, None)
    return [machine.load_all(values[number]) for number in outputs if is_tensor(types[number])]
