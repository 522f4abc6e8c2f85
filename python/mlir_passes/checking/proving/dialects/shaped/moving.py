"""Operations that only move elements. The interpreter moves their serial numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from .....execution.interpreted import errors
from .....execution.interpreted.core.operation import Constant, Op, known
from .....execution.interpreted.core.runtime import Runtime
from .....execution.interpreted.core.types import INDEX, type_of
from .....execution.interpreted.core.values import split
from .....execution.interpreted.translation import load_dialect
from .....ir.structure import listed
from ...formulas.terms import Unsupported
from ...running import values
from ...running.machine import Machine, operation
from ...running.values import Scalar, array_of, element_of, scalars_of, shape_of

_ALL = 1 << 30

# How many of the first operands have the elements. The others say where they go.
_SOURCES = {
    "tensor.cast": 1,
    "tensor.collapse_shape": 1,
    "tensor.concat": _ALL,
    "tensor.expand_shape": 1,
    "tensor.extract_slice": 1,
    "tensor.from_elements": _ALL,
    "tensor.gather": 1,
    "tensor.insert_slice": 2,
    "tensor.reshape": 1,
    "tensor.splat": 1,
    "vector.broadcast": 1,
    "vector.deinterleave": 1,
    "vector.extract_strided_slice": 1,
    "vector.flat_transpose": 1,
    "vector.from_elements": _ALL,
    "vector.insert_strided_slice": 2,
    "vector.interleave": 2,
    "vector.shape_cast": 1,
    "vector.shuffle": 2,
    "vector.splat": 1,
    "vector.to_elements": 1,
    "vector.transpose": 1,
    **dict.fromkeys(("linalg.pack", "linalg.unpack", "tensor.pack", "tensor.unpack"), 2),
}


@operation(*_SOURCES)
def _move(machine: Machine, op: Any, *operands: Any) -> list[Any]:
    return moved(machine, op, operands, op.name)


def moved(machine: Machine, op: Any, operands: Sequence[Any], name: str) -> list[Any]:
    """The results of `op`, taken as an operation of this name."""
    load_dialect(name.partition(".")[0])
    meaning = known.get(name)
    if meaning is None or meaning.translate is None:
        raise Unsupported("has no meaning that the solver knows")
    if not all(isinstance(each, Scalar | np.ndarray) for each in operands):
        raise Unsupported("works on memrefs")
    count = _SOURCES[name]
    if name.endswith(".pack"):
        count += op.attributes["operandSegmentSizes"][2]  # The padding.
    types = [each.type for each in listed(op.results)] or [op.operands[1].type]
    element = element_of(types[0])

    stand_in = for_interpreter(op)
    stand_in.results = [*range(len(types))]
    stand_in.result_types = [replace(type_of(type), element=INDEX) for type in types]
    scalars: list[Scalar] = []
    given = []
    for position, value in enumerate(operands):
        type = stand_in.operand_types[position]
        if position < count:
            type, numbers = (
                replace(type, element=INDEX),
                [*range(len(scalars), len(scalars) + np.size(value))],
            )
            scalars += scalars_of(value)
        else:
            numbers = [values.known(each) for each in scalars_of(value)]
        stand_in.operand_types[position] = type
        array = np.array(numbers).astype(type.element.dtype).reshape(np.shape(value))
        given.append(numbers[0] if isinstance(value, Scalar) else array)
    try:
        run = meaning.translate(stand_in)
        outcome = run.value if isinstance(run, Constant) else run(*given)
    except (errors.Undefined, errors.Unsupported, errors.LimitExceeded) as error:
        raise Unsupported(f"cannot be run: {error}") from None

    def result(type: Any, serials: Any) -> Any:
        data, origins = split(serials, INDEX)
        machine.effort.step(data.size // 8)
        shape_of(type, data.shape)  # It refuses scalable vectors and encodings.
        poison = element.poison(machine.terms)
        array = array_of(
            data.shape,
            lambda at: poison if origins is not None and origins[at] else scalars[data[at]],
        )
        return array[()] if type_of(type).kind == "scalar" else array

    return [
        result(*pair) for pair in zip(types, outcome if len(types) > 1 else [outcome], strict=True)
    ]


def for_interpreter(op: Any) -> Op:
    """An operation as the interpreter's functions take it, without its regions and results."""
    made = Op(op, Runtime({}, None), None, _no_callee)
    made.operand_types = [type_of(each.type) for each in listed(op.operands)]
    made.operands = list(range(len(op.operands)))
    return made


def _no_callee(op: Op, function: Any) -> NoReturn:
    raise Unsupported("calls a function")
