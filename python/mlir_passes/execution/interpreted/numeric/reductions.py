"""The kinds of `memref.atomic_rmw` and of the reductions of `affine.parallel`."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np

from ..core.elementwise import Formula
from ..core.types import Element
from ..core.values import Poison, Value
from ..errors import Unsupported
from . import floats


def _kinds(element: Element) -> dict[str, tuple[Formula, float]]:
    """How each combines two scalars, and its identity."""
    half = (1 << element.width) >> 1

    def unsigned(number: int) -> int:
        return number % (2 * half)

    def signed(number: int) -> int:
        return unsigned(number + half)

    return {
        "assign": (lambda old, new: new, 0),
        "addf": (operator.add, 0.0),
        "mulf": (operator.mul, 1.0),
        "maximumf": (floats.maximum, -np.inf),
        "minimumf": (floats.minimum, np.inf),
        "maxnumf": (floats.maximum_number, np.nan),
        "minnumf": (floats.minimum_number, np.nan),
        "addi": (operator.add, 0),
        "muli": (operator.mul, 1),
        "andi": (operator.and_, -1),
        "ori": (operator.or_, 0),
        "xori": (operator.xor, 0),
        "maxs": (lambda a, b: max(a, b, key=signed), -half),
        "mins": (lambda a, b: min(a, b, key=signed), half - 1),
        "maxu": (lambda a, b: max(a, b, key=unsigned), 0),
        "minu": (lambda a, b: min(a, b, key=unsigned), -1),
    }


def reduction(kind: str, element: Element) -> tuple[Callable[[Value, Value], Value], Value]:
    """A function of the old scalar and the new one, and its identity.

    `kind` is a name, since MLIR has renumbered them.
    """
    if kind not in (kinds := _kinds(element)):
        raise Unsupported(f"the kind {kind!r} is not known")
    formula, identity = kinds[kind]

    def combine(old: Value, new: Value) -> Value:
        if type(new) is Poison or kind == "assign":
            return new
        return old if type(old) is Poison else element.wrap(formula(old, new))

    return combine, element.wrap(identity)
