"""What attributes stand for: constants, and lists with dynamic entries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....execution.interpreted import errors
from ....execution.interpreted.core.operation import read_attribute, read_constant
from ....execution.interpreted.core.types import DYNAMIC, type_of
from ....ir.attributes import attribute
from ....ir.structure import segment_slices
from ..formulas.terms import Term, Unsupported
from .machine import Machine
from .values import Array, Element, Scalar, array_of, element_of, shape_of


def get(op: Any, name: str, default: Any = None) -> Any:
    """An attribute as a number, a string, a list, an array or an `AffineMap`."""
    found = attribute(op, name)
    return default if found is None else read_attribute(found)


def segments(op: Any, operands: Sequence[Any]) -> list[list[Any]]:
    """The operands in their groups, by `operandSegmentSizes`."""
    return [list(operands[group]) for group in segment_slices(get(op, "operandSegmentSizes"))]


def mixed(machine: Machine, op: Any, name: str, dynamic: Sequence[Scalar]) -> list[Scalar]:
    """A list such as `static_sizes`, with its dynamic entries put in."""
    given = iter(dynamic)
    return [next(given) if each == DYNAMIC else index_of(machine, each) for each in get(op, name)]


def index_of(machine: Machine, value: int | Term) -> Scalar:
    """An `index` that is not poison."""
    terms = machine.terms
    return Scalar(terms.constant(value) if isinstance(value, int) else value, terms.false)


def bits_of(number: Any, element: Element) -> int:
    """Those of a Python integer or a NumPy scalar."""
    return int(number) if element.format is None else int.from_bytes(number.tobytes(), "little")


def constant_of(machine: Machine, value: Any, type: Any) -> Any:
    """The scalar or the array that an attribute stands for."""
    element_of(type)  # It refuses a type that the solver does not know.
    try:
        return constant_from(machine, read_constant(value, type_of(type)), type)
    except errors.Unsupported as error:
        raise Unsupported(f"cannot be read: {error}") from None


def constant_from(machine: Machine, numbers: Any, type: Any) -> Any:
    """The scalar or the array for one of the interpreter's."""
    element, shape = element_of(type), shape_of(type)
    if shape is None:
        return element.constant(machine.terms, bits_of(numbers, element))
    array: Array = np.reshape(numbers, shape)
    return array_of(shape, lambda at: element.constant(machine.terms, bits_of(array[at], element)))
