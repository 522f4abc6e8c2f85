"""Calling the user's Python functions: `@semantics`, and those in `symbols=`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....ir.attributes import attributes_of
from ....ir.meanings import region_runner
from ....ir.queries import constant
from ....ir.structure import listed
from ....model.errors import quoted
from ..core.exchange import from_numpy
from ..core.memory import MemRef
from ..core.operation import Call, Constant, Op, Run, returning
from ..core.runtime import Runtime
from ..core.types import Type
from ..core.values import Poison, Poisoned, Value, defined, first_origin, is_array, join, split
from ..errors import Unsupported


def _to_user(value: Value, type: Type) -> Any:
    """A NumPy scalar, or a copy of an array, which the user may keep."""
    if type.is_opaque:
        return value
    data, _ = split(value.read(copy=False) if isinstance(value, MemRef) else value, type.element)
    return data[()] if type.kind == "scalar" else data.copy()


def _from_user(value: Any, type: Type, what: str, runtime: Runtime) -> Value:
    if type.is_opaque:
        return value
    try:
        if value is not None:
            return from_numpy(value, type, runtime)
    except (TypeError, ValueError):
        pass
    got = f"shape {value.shape} of {value.dtype}" if is_array(value) else quoted(value)
    raise TypeError(f"{what} must be {type.text}, got {got}")


def _call(function: Callable[..., Any], operands: Sequence[Value], types: list[Type]) -> Any:
    """What the function writes to a memref is copied back."""
    given = list(map(_to_user, operands, types))
    buffers = [
        (v, g, g.tobytes()) for v, g in zip(operands, given, strict=True) if isinstance(v, MemRef)
    ]
    returned = function(*given)
    for memref, array, before in buffers:
        # It may have written what was there, so nothing counts as poison afterwards.
        if array.tobytes() != before or first_origin(memref.buffer.origins):
            memref.write(array)
    return returned


def _results(returned: Any, types: list[Type], who: str, runtime: Runtime) -> list[Value]:
    is_wrapped = isinstance(returned, tuple) and len(returned) == 1
    values = returned if len(types) > 1 or is_wrapped else [returned]
    values = values if types else []
    if not isinstance(values, tuple | list) or len(values) != len(types):
        raise TypeError(f"{who} must return {len(types)} results, got {quoted(returned)}")
    return [
        _from_user(value, type, f"result {n + 1} of {who}", runtime)
        for n, (value, type) in enumerate(zip(values, types, strict=True))
    ]


def _run_region(op: Op, region: Any, *arguments: Any) -> list[Any]:
    translated = op.regions[listed(op.ir.regions).index(region)]
    types, what = translated.argument_types, f"a region of {op.name!r}"
    if len(arguments) != len(types):
        raise TypeError(f"{what} takes {len(types)} arguments, got {len(arguments)}")
    yielded = translated.run(
        [
            _from_user(value, type, f"argument {n + 1} of {what}", op.runtime)
            for n, (value, type) in enumerate(zip(arguments, types, strict=True))
        ]
    )
    kinds = translated.operations[-1].operand_types if yielded else []
    return [_to_user(defined(value), type) for value, type in zip(yielded, kinds, strict=True)]


def _filled(value: Value, type: Type, is_zero: bool) -> Value:
    if not isinstance(value, Poisoned):
        return value
    filler = type.element.wrap(0 if is_zero else -1 if type.element.is_integer else np.nan)
    return np.where(value.origins != 0, split(filler, type.element)[0], value.data)


def _unless_same(first: Value, second: Value, origin: int, type: Type) -> Value:
    if type.is_opaque or type.kind == "memref":
        return first
    (a, _), (b, _) = split(first, type.element), split(second, type.element)
    differs = (a != b) & ((a == a) | (b == b)) if a.shape == b.shape else np.True_
    if type.kind == "scalar":
        return Poison(origin) if differs else first
    return join(a, np.asarray(differs * np.uint32(origin)))


def user_meaning(function: Callable[..., Any], op: Op) -> Run:
    """Runs a `@semantics`, which knows nothing of poison.

    A scalar that is poison makes scalar results poison. If an array has poison, the function runs
    on two fillings of that, and what differs between their results is poison.
    """
    view, who = op.ir.opview, f"the @semantics of {op.name!r}"
    gives_scalars = op.results and all(type.kind == "scalar" for type in op.result_types)
    run_region = functools.partial(_run_region, op)

    def apply(operands: Sequence[Value]) -> list[Value]:
        token = region_runner.set(run_region)
        try:
            returned = _call(functools.partial(function, view), operands, op.operand_types)
        finally:
            region_runner.reset(token)
        return _results(returned, op.result_types, who, op.runtime)

    def run(*operands: Value) -> Sequence[Value]:
        origin = 0
        for value in operands:
            if type(value) is Poison and gives_scalars:
                return [value] * len(op.results)
            if type(value) is Poisoned and op.results:
                origin = origin or first_origin(value.origins)
            else:
                defined(value)
        if not origin:
            return apply(operands)
        first, second = (
            apply([_filled(v, t, is_zero) for v, t in zip(operands, op.operand_types, strict=True)])
            for is_zero in (True, False)
        )
        triples = zip(first, second, op.result_types, strict=True)
        return [_unless_same(a, b, origin, kind) for a, b, kind in triples]

    return returning(op, run)


def defined_constant(op: Op) -> Constant:
    """A `ConstantLike` operation of a dialect in Python stands for its attribute."""
    numbers = (constant(each) for each in attributes_of(op.ir).values())
    value = next((each for each in numbers if each is not None), None)
    if value is None:
        raise Unsupported("none of its attributes is a number; give it an evaluate method")
    return Constant(_from_user(value, op.type, f"the value of {op}", op.runtime))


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
