"""The functions of C's mathematical library."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.elementwise import Formula
from ..core.types import element_named
from ..core.values import Poison, Value
from ..numeric import floats
from ..numeric.math import FUNCTIONS


def _without_exceptions(function: Formula, at_pole: float) -> Formula:
    def formula(*operands: Any) -> Any:
        try:
            return function(*operands)
        except OverflowError:
            return math.inf
        except ValueError:
            return at_pole

    return formula


_FUNCTIONS: dict[str, Formula] = {
    **{name: f for name, f in FUNCTIONS.items() if name not in ("powf", "rsqrt")},
    "pow": FUNCTIONS["powf"],
    "exp10": lambda x: np.float_power(10, x),
    "fabs": np.abs,
    "fdim": lambda x, y: 0.0 if x <= y else x - y,
    "fmax": floats.maximum_number,
    "fmin": floats.minimum_number,
    "lgamma": _without_exceptions(math.lgamma, math.inf),
    "tgamma": lambda x: 1 / x if x == 0 else _without_exceptions(math.gamma, math.nan)(x),
    "remainder": _without_exceptions(math.remainder, math.nan),
    "logb": lambda x: np.frexp(x)[1] - 1.0 if x and np.isfinite(x) else np.log(abs(x)),
    "ldexp": lambda x, n: np.ldexp(x, int(n)),
    **dict.fromkeys(("rint", "nearbyint"), np.rint),
    **{name: getattr(np, name) for name in ("copysign", "fmod", "hypot")},
}
_IN_THEIR_OWN_TYPE: dict[str, Formula] = {
    "fma": floats.fused_multiply_add,
    "nextafter": np.nextafter,
}


def libm_function(name: str, result: str) -> Callable[..., Value] | None:
    """The function of this name, if it returns the type of this text."""
    stem = {"f64": name, "f32": name[:-1] if name.endswith("f") else ""}.get(result, "")
    if stem not in _FUNCTIONS and stem not in _IN_THEIR_OWN_TYPE:
        return None
    wrap = element_named(result).wrap

    def run(*operands: Value) -> Value:
        for operand in operands:
            if type(operand) is Poison:
                return operand
        if stem in _IN_THEIR_OWN_TYPE:
            return wrap(_IN_THEIR_OWN_TYPE[stem](*operands))
        return wrap(_FUNCTIONS[stem](*map(np.float64, operands)))

    return run
