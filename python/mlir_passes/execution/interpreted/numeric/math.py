"""The `math` dialect. A function is computed in `f64`, and then rounded to its type."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ....ir.dtypes import limits_of
from ..core.elementwise import Formula, each_element, elementwise, where
from ..core.operation import Op, Run, operation
from ..errors import Undefined
from . import floats
from .floats import float_operation, wide


def _from_python(function: Formula) -> Formula:
    def formula(x: Any) -> Any:
        numbers = map(function, np.ravel(x).tolist())
        return np.fromiter(numbers, np.float64, np.size(x)).reshape(np.shape(x))[()]

    return formula


def _round_half_away(x: Any) -> Any:
    whole = np.trunc(x)
    return np.copysign(whole + np.copysign(abs(x - whole) >= 0.5, x), x)


FUNCTIONS: dict[str, Formula] = {
    **{
        name: getattr(np, name)
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "sqrt", "cbrt"]
    },
    **{
        name: getattr(np, name)
        for name in ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p"]
    },
    **{
        f"a{name}": getattr(np, f"arc{name}")
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
    },
    "atan2": np.arctan2,
    "ceil": np.ceil,
    "floor": np.floor,
    "trunc": np.trunc,
    "round": _round_half_away,
    "roundeven": np.rint,
    "erf": _from_python(math.erf),
    "erfc": _from_python(math.erfc),
    "powf": lambda x, y: np.float_power(x, y),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "isnan": np.isnan,
    "isinf": np.isinf,
    "isfinite": np.isfinite,
}
"""Of `f64`s."""


def _in_f64(formula: Formula) -> Formula:
    return lambda *operands: formula(*map(wide, operands))


for _name, _formula in FUNCTIONS.items():
    operation(f"math.{_name}", elementwise=True)(floats.floating(_in_f64(_formula)))
operation("math.absf", elementwise=True)(floats.floating(np.abs))
operation("math.copysign", elementwise=True)(floats.floating(np.copysign))
operation("math.fma", elementwise=True)(floats.floating(floats.fused_multiply_add))


@operation("math.sincos", elementwise=True)
def sincos(op: Op) -> Run:
    sin = float_operation(op, lambda x: np.sin(wide(x)))
    cos = float_operation(op, lambda x: np.cos(wide(x)), result=1)
    return lambda x: (sin(x), cos(x))


@operation("math.clampf", elementwise=True)
def clampf(op: Op) -> Run:
    return float_operation(op, lambda x, low, high: floats.maximum(floats.minimum(x, high), low))


@operation("math.isnormal", elementwise=True)
def isnormal(op: Op) -> Run:
    least = float(limits_of(op.operand_types[0].element.dtype).smallest_normal)
    return float_operation(op, lambda x: np.isfinite(x) & (abs(wide(x)) >= least))


@operation("math.fpowi", elementwise=True)
def fpowi(op: Op) -> Run:
    def formula(base: Any, power: Any) -> Any:
        size = np.float_power(abs(wide(base)), np.float64(power))
        return where(np.signbit(base) & (power & 1 == 1), -size, size)

    return float_operation(op, formula)


@operation("math.ipowi", elementwise=True)
def ipowi(op: Op) -> Run:
    """A negative power is one divided by the positive one, rounded towards zero."""
    modulus = 1 << op.type.element.width

    def power(base: int, exponent: int) -> int:
        if exponent < 0 and base == 0:
            raise Undefined("divides by zero: it raises zero to a negative power")
        return 0 if exponent < 0 and abs(base) != 1 else pow(base, abs(exponent), modulus)

    return elementwise(op, each_element(power))


@operation("math.absi", elementwise=True)
def absi(op: Op) -> Run:
    return elementwise(op, abs)


def leading_zeros(width: int) -> Formula:
    return each_element(lambda n: width - n.bit_length())


def trailing_zeros(width: int) -> Formula:
    return each_element(lambda n: (n & -n).bit_length() - 1 if n else width)


@operation("math.ctlz", "math.cttz", elementwise=True)
def count_zeros(op: Op) -> Run:
    count = leading_zeros if op.name == "math.ctlz" else trailing_zeros
    return elementwise(op, count(op.type.element.width), "unsigned")


@operation("math.ctpop", elementwise=True)
def ctpop(op: Op) -> Run:
    return elementwise(op, each_element(int.bit_count), "unsigned")
