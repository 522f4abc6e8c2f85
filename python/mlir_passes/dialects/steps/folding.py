"""Folding an operation whose operands are constants, by its `evaluate`.

Importing this module imports NumPy, so import it where it is needed.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...host import host_of
from ...ir.attributes import attributes_of
from ...ir.defined.records import OperationDefinition
from ...ir.defined.table import definition_of, storage_of
from ...ir.dtypes import dtype_of, integer_width
from ...ir.queries import constant, producer
from ...ir.structure import listed
from ...ir.types import element_of
from ...model.errors import Error, quoted


def _as_stored(value: Any, type: Any) -> Any:
    """A value as the interpreter would hold it for this type: of its dtype, and wrapped."""
    element = storage_of(element_of(storage_of(type)))
    try:
        dtype = dtype_of(element)
    except TypeError:
        return value
    width = integer_width(element)
    if width and isinstance(value, int):
        value = np.uint64(value % 2**64)
    array = np.asarray(value).astype(dtype)
    spare = 8 * dtype.itemsize - width if width and dtype.kind in "iu" else 0
    return (array << spare >> spare if spare else array)[()]


def _value_of(operand: Any) -> Any:
    """What a constant stands for when a program is run, or `None`."""
    source = producer(operand)
    definition = source and definition_of(source.operation)
    if not definition:
        value = constant(operand)
    elif not definition.is_constant:
        return None
    elif hasattr(source, "evaluate"):
        value = source.evaluate()
    else:
        attributes = list(attributes_of(source.operation).values())
        value = constant(attributes[0] if len(attributes) == 1 else operand)
    return None if value is None else _as_stored(value, operand.type)


def fold(view: Any, definition: OperationDefinition, dialect: Any) -> list[Any] | None:
    """The constants that replace an operation, if it has only constants as operands.

    One that `evaluate` refuses, or that divides by zero, is left for the program to meet.
    """
    op, values = view.operation, []
    with np.errstate(all="ignore"):
        for operand in listed(op.operands):
            values.append(_value_of(operand))
            if values[-1] is None:
                return None
        is_integer = all(np.asarray(each).dtype.kind in "iub" for each in values)
        try:
            with np.errstate(divide="raise" if is_integer else "ignore"):
                results = view.evaluate(*values)
        except (ArithmeticError, ValueError, IndexError, Error):
            return None
        types = op.results.types
        results = list(results) if isinstance(results, tuple) else [results]
        if len(results) != len(types) or any(each is None for each in results):
            raise TypeError(
                f"{definition.view.__name__}.evaluate must return {len(types)} value(s), "
                f"got {quoted(results[0] if len(results) == 1 else results)}"
            )
        stored = [*map(_as_stored, results, types)]
    made = [*map(dialect.materialize_constant, stored, types)]
    if any(each is None for each in made):
        return None
    ir = host_of(op).ir
    made = [each if isinstance(each, ir.Value) else each.operation.results[0] for each in made]
    # A constant of a more precise type cannot replace the result: its users may not take that.
    return made if [each.type for each in made] == types else None
