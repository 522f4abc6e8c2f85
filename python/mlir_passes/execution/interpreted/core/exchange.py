"""Values on their way between the interpreter and NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ....model.errors import quoted
from ...calling.arrays import span, strides_in_place
from .memory import Allocation, Buffer, MemRef
from .operation import Op, Run, returning
from .runtime import Runtime, Watch
from .types import Array, Type
from .values import Poison, Value, first_origin, is_array, item, join, split


class Observed(NamedTuple):
    """A value as a caller sees it. A scalar has no dimensions."""

    data: Array
    poison: Array | None
    """Which elements are poison, or `None` if none is."""
    cause: str = ""
    """Where some of that arose, as in "poison from 'arith.shli' at a.mlir:2:8, which ..."."""


def observed(value: Value, type: Type, runtime: Runtime) -> Observed:
    """The contents of a value. Those of a tensor may be shared with the program."""
    data, origins = split(value.read() if isinstance(value, MemRef) else value, type.element)
    if origins is None or not (origin := first_origin(origins)):
        return Observed(data, None)
    return Observed(data, np.asarray(origins != 0), runtime.explain(origin))


def as_elements(given: Any, type: Type) -> Array:
    """An array of the type's elements. Integers wrap, and floats are rounded."""
    element = type.element
    is_numpy = isinstance(given, np.ndarray | np.generic)
    array = np.asarray(given, object if element.is_integer and not is_numpy else None)
    has_floats = array.dtype.hasobject and any(
        isinstance(n, float | np.floating) for n in array.flat
    )
    if element.is_integer and (has_floats or array.dtype.kind in "fc"):
        raise TypeError(f"expected {type.text}, got {quoted(given)}")
    return element.cast(array)


def from_numpy(given: Any, type: Type, runtime: Runtime, source: str = "heap") -> Value:
    """A value from a number or an array. A memref gets a copy."""
    if type.kind == "scalar" and (given.__class__ is type.element.scalar or type.is_opaque):
        return type.element.wrap(given)
    array = as_elements(given, type)
    shape = array.shape[: array.ndim - len(type.lanes)]
    if not type.allows(shape):
        raise ValueError(f"expected {type.text}, got an array with shape {array.shape}")
    if type.kind != "memref":
        return item(array, (), type.element) if type.kind == "scalar" else array
    memref = runtime.allocate(type, shape, source)
    memref.write(array)
    return memref


def in_place(array: Array, type: Type, source: str) -> MemRef | None:
    """A memref of an array's own memory, if its layout is one that the type allows."""
    strides = strides_in_place(type, array)  # type: ignore[arg-type]
    if strides is None or type.offset or array.dtype != type.element.dtype or not array.size:
        return None
    before, length = span(array.shape, strides)
    if before and type.offset is not None:
        return None
    backward = tuple(axis for axis, stride in enumerate(strides) if stride < 0)
    ascending = np.flip(array, backward) if backward else array
    if array.dtype.hasobject:
        row = as_strided(ascending, (length,), (array.itemsize,))
    else:  # `as_strided` does not know the types of `ml_dtypes`.
        raw = ascending.view(f"V{array.itemsize}")
        row = as_strided(raw, (length,), (array.itemsize,)).view(array.dtype)
    allocation = Allocation(source, is_read_only=not array.flags.writeable)
    return MemRef(Buffer(allocation, type.element, row), before, array.shape, strides)


def _shown(value: Value, type: Type) -> Any:
    if isinstance(value, MemRef) or type.element.scalar is np.object_:
        return None
    data, origins = split(value, type.element)
    if origins is not None:
        return np.ma.masked_array(data, origins != 0)
    return data if is_array(value) else data[()]


def watched(op: Op, run: Run, watch: Watch) -> Run:
    """Shows the results to `watch` after each run, and takes what it returns in their place."""

    def replaced(old: Value, new: Any, type: Type) -> Value:
        if isinstance(old, Poison):
            return old
        data = as_elements(np.ma.getdata(new), type)
        if not is_array(old):
            return item(data, (), type.element)
        return join(data, split(old, type.element)[1])

    def run_and_watch(*operands: Value) -> Sequence[Value]:
        outcome = run(*operands)
        values = [outcome] if len(op.results) == 1 else list(outcome)
        shown = [_shown(*pair) for pair in zip(values, op.result_types, strict=True)]
        for n, new in enumerate(watch(op.ir, list(shown)) or ()):
            if new is not shown[n]:
                values[n] = replaced(values[n], new, op.result_types[n])
        return values

    return returning(op, run_and_watch)
