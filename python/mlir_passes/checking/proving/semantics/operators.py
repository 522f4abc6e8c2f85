"""Python's operators on terms, with the meaning that NumPy gives them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..formulas.floats import Float
from ..formulas.terms import Term, Unsupported
from ..running.values import Complex, Element, Number, element_named, floats_of

_FLOATS = {"float16": "f16", "float32": "f32", "float64": "f64", "bfloat16": "bf16"}
_COMPLEX = {"complex64": "complex<f32>", "complex128": "complex<f64>"}
_RING: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
    "positive": lambda x: x,
}
_REAL: dict[str, Callable[..., Any]] = {"divide": operator.truediv, "absolute": abs}
_BITWISE: dict[str, Callable[..., Any]] = {
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": operator.invert,
}


def element_for(dtype: np.dtype[Any]) -> Element:
    """The type of what a dtype holds."""
    if dtype.kind in "iub":
        return element_named("i1" if dtype.kind == "b" else f"i{8 * dtype.itemsize}")
    if dtype.name not in _FLOATS | _COMPLEX:
        raise Unsupported(f"computes with {dtype}")
    return element_named((_FLOATS | _COMPLEX)[dtype.name])


def cast(number: Number, old: np.dtype[Any], new: np.dtype[Any]) -> Number:
    """As `astype` does it."""
    element = element_for(new)
    if old == new:
        return number
    if new.kind == "b":
        zeros = [part.is_zero for part in floats_of(number)]
        is_zero = (
            number.equals(0) if isinstance(number, Term) else functools.reduce(operator.and_, zeros)
        )
        return (~is_zero).as_bit()
    if element.format is None:
        if not isinstance(number, Term):
            raise Unsupported("casts a float to an integer")
        return number.resize(element.width, signed=old.kind == "i")
    if element.format.dropped and old.name not in ("float32", "float16", "int8", "uint8", "bool"):
        raise Unsupported(f"casts {old} to {new}, which may round twice")
    if isinstance(number, Term):
        parts = [Float.from_integer(number, element.format, signed=old.kind == "i")]
    else:
        parts = [part.convert(element.format) for part in floats_of(number)]
    return Complex(*[*parts, parts[0].like(0)][:2]) if element.is_complex else parts[0]


def operate(name: str, dtypes: Sequence[np.dtype[Any]], operands: list[Any]) -> list[Number]:
    """The results of the ufunc of this name, for operands that have been cast to its dtypes."""
    if isinstance(operands[0], Term):
        results = _on_integers(name, dtypes, *operands)
    elif isinstance(operands[0], Float):
        results = _on_floats(name, *operands)
    else:
        results = _on_complex(name, *operands)
    if results is None:
        raise Unsupported(f"uses np.{name} on {dtypes[0]}")
    return results if isinstance(results, list) else [results]


def _comparison(name: str, less: Term, equal: Term, greater: Term) -> Term | None:
    outcomes = {
        "less": less,
        "less_equal": less | equal,
        "greater": greater,
        "greater_equal": greater | equal,
        "equal": equal,
        "not_equal": ~equal,
    }
    return outcomes[name].as_bit() if name in outcomes else None


def _on_integers(name: str, dtypes: Sequence[np.dtype[Any]], *operands: Term) -> Any:
    lhs, rhs, signed = operands[0], operands[-1], dtypes[0].kind == "i"
    if dtypes[0].kind == "b" and name == "add":
        return lhs | rhs
    if function := (_RING | _BITWISE).get(name):
        return function(*operands)
    if name == "absolute":
        return lhs.is_negative.select(-lhs, lhs) if signed else lhs
    if name in ("left_shift", "right_shift"):
        return lhs << rhs if name == "left_shift" else lhs.shift_right(rhs, signed=signed)
    if name in ("floor_divide", "remainder", "divmod"):
        quotient = lhs.floor_quotient(rhs, signed=signed)
        remainder = lhs.modulo(rhs) if signed else lhs.remainder(rhs, signed=False)
        both = [rhs.equals(0).select(lhs.like(0), each) for each in (quotient, remainder)]
        return both if name == "divmod" else both[name == "remainder"]
    if name == "power":
        if rhs.known is None or rhs.known > 64:
            return None
        return functools.reduce(operator.mul, [lhs] * rhs.known, lhs.like(1))
    if dtypes[0] != dtypes[-1]:  # NumPy compares `int64` with `uint64` exactly.
        lhs, rhs = (
            x.resize(65, signed=t.kind == "i") for x, t in zip(operands, dtypes, strict=True)
        )
        signed = True
    return _comparison(
        name, lhs.less(rhs, signed=signed), lhs.equals(rhs), rhs.less(lhs, signed=signed)
    )


def _on_floats(name: str, *operands: Float) -> Any:
    if function := (_RING | _REAL).get(name):
        return function(*operands)
    lhs, rhs = operands[0], operands[-1]
    return _comparison(name, lhs.less(rhs), lhs.equals(rhs), rhs.less(lhs))


def _on_complex(name: str, *operands: Complex) -> Any:
    """Not a product, for which NumPy may fuse a multiplication with an addition."""
    if name in _RING and name != "multiply":
        parts = zip(*map(floats_of, operands), strict=True)
        return Complex(*(_RING[name](*each) for each in parts))
    if name not in ("equal", "not_equal"):
        return None
    lhs, rhs = operands
    equal = lhs.real.equals(rhs.real) & lhs.imaginary.equals(rhs.imaginary)
    return (equal if name == "equal" else ~equal).as_bit()
