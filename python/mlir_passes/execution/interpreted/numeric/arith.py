"""The `arith` dialect."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np

from ..core.elementwise import Formula, Reading, elementwise, select
from ..core.operation import Constant, Op, Run, operation, read_constant
from ..core.types import element_named
from ..core.values import Value
from ..errors import Unsupported
from . import floats, integers
from .floats import float_operation, floating, rounding, wide


@operation("arith.constant", elementwise=True)
def constant(op: Op) -> Constant:
    return Constant(read_constant(op.ir.attributes["value"], op.type))


def _index_cast(reading: Reading) -> Callable[[Op], Run]:
    def translate(op: Op) -> Run:
        if op.type.kind == "memref":
            raise Unsupported("it casts a memref")
        return integers.extension(reading)(op)

    return translate


def _extended(formula: Formula, reading: Reading) -> Callable[[Op], Run]:
    """The low half of the exact result, and what lies above it."""

    def translate(op: Op) -> Run:
        width = op.type.element.width
        low = elementwise(op, formula, "stored")
        high = elementwise(op, lambda a, b: formula(a, b) >> width, reading, result=1)
        return lambda a, b: (low(a, b), high(a, b))

    return translate


def _scaling(apply: Formula, *, rounds_first: bool) -> Callable[[Op], Run]:
    """Scales by a power of two, in the wider of the two types."""

    def translate(op: Op) -> Run:
        if op.get("roundingmode", 0):
            raise Unsupported("it has a rounding mode")
        wider = (op.operand_types[0] if rounds_first else op.type).element

        def formula(number: Value, scale: Value) -> Value:
            # The scale's exponent alone counts.
            power = np.ldexp(0.5, np.frexp(wide(scale))[1])
            power = np.where(np.isfinite(wide(scale)), np.where(wide(scale) == 0, 0, power), np.nan)
            exponent = element_named("f8E8M0FNU").cast(np.maximum(power, 2.0**-127)[...])
            return apply(wider.cast(np.asarray(number)), wider.cast(exponent))

        return float_operation(op, formula)

    return translate


OPERATIONS: dict[str, Callable[[Op], Run]] = {
    **{f"{name}i": translate for name, translate in integers.COMMON.items()},
    "addui_extended": _extended(operator.add, "unsigned"),
    "subui_extended": _extended(operator.sub, "unsigned"),
    "mului_extended": _extended(operator.mul, "unsigned"),
    "mulsi_extended": _extended(operator.mul, "signed"),
    "cmpi": lambda op: integers.comparison(op, op.get("predicate")),
    "extsi": integers.extension("signed"),
    "extui": integers.extension("unsigned"),
    "trunci": integers.extension("signed"),
    "index_cast": _index_cast("signed"),
    "index_castui": _index_cast("unsigned"),
    "addf": rounding(operator.add),
    "subf": rounding(operator.sub),
    "mulf": rounding(operator.mul),
    "divf": rounding(operator.truediv),
    "remf": floating(lambda a, b: np.fmod(wide(a), wide(b))),
    "negf": floating(operator.neg),
    "maximumf": floating(floats.maximum),
    "minimumf": floating(floats.minimum),
    "maxnumf": floating(floats.maximum_number),
    "minnumf": floating(floats.minimum_number),
    "cmpf": lambda op: float_operation(op, floats.COMPARISONS[op.get("predicate")]),
    "extf": floating(lambda a: a),
    "truncf": rounding(lambda a: a),
    "convertf": rounding(lambda a: a),
    "scaling_extf": _scaling(operator.mul, rounds_first=False),
    "scaling_truncf": _scaling(operator.truediv, rounds_first=True),
    "sitofp": floats.from_integer("signed"),
    "uitofp": floats.from_integer("unsigned"),
    "fptosi": floats.to_integer("signed"),
    "fptoui": floats.to_integer("unsigned"),
    "bitcast": floats.bitcast,
    "select": select,
}
for _name, _translate in OPERATIONS.items():
    operation(f"arith.{_name}", elementwise=True)(_translate)
