"""The `complex` dialect. A function is computed in `complex<f64>`, and then rounded."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ..core.elementwise import Formula, elementwise, where
from ..core.operation import Constant, Op, Run, operation
from ..core.types import element_named
from ..errors import Unsupported
from .floats import float_operation, floating


def _made_of(real: Any, imaginary: Any) -> Any:
    """`real + 1j * imaginary` would make a NaN of an infinity."""
    number = np.empty(np.broadcast(real, imaginary).shape, np.result_type(real, np.complex64))
    number.real, number.imag = real, imaginary
    return number[()]


def _product(a: Any, b: Any) -> Any:
    """NumPy may fuse the multiplications and additions of arrays, and not those of scalars."""
    return _made_of(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def _quotient(a: Any, b: Any) -> Any:
    """Zeros and infinities give what they do in C and in MLIR's lowering, and not in NumPy."""

    def scaled(factor: Any, z: Any) -> Any:
        return _made_of(factor * z.real, factor * z.imag)

    def direction(z: Any) -> Any:
        return _made_of(*(np.copysign(1.0 * np.isinf(part), part) for part in (z.real, z.imag)))

    plain = a / b
    is_lost = np.isnan(plain.real) & np.isnan(plain.imag)
    huge = scaled(np.inf, _product(direction(a), np.conj(b)))
    tiny = scaled(0.0, _product(a, np.conj(direction(b))))
    plain = where(is_lost & np.isinf(a) & np.isfinite(b), huge, plain)
    plain = where(is_lost & np.isfinite(a) & np.isinf(b), tiny, plain)
    return where(b == 0, scaled(np.copysign(np.inf, b.real), a), plain)


def _log1p(z: Any) -> Any:
    """NumPy's loses the digits of a small number."""
    small = _made_of(np.log1p(z.real * (z.real + 2) + z.imag**2) / 2, np.angle(z + 1))
    return where(abs(z) < 0.5, small, np.log(z + 1))


def _atan2(y: Any, x: Any) -> Any:
    """The logarithm that defines it tells the quadrant, and `arctan` is more exact."""
    defined, principal = -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)), np.arctan(y / x)
    turned = principal + np.pi * np.rint((defined - principal).real / np.pi)
    return where(np.isfinite(turned), turned, defined)


_EXACT: dict[str, Formula] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": _product,
    "neg": operator.neg,
    "conj": np.conj,
    "re": np.real,
    "im": np.imag,
    "create": _made_of,
    "eq": operator.eq,
    "neq": operator.ne,
}
_FUNCTIONS: dict[str, Formula] = {
    **{name: getattr(np, name) for name in ["abs", "angle", "exp", "expm1", "log", "sqrt"]},
    **{name: getattr(np, name) for name in ["sin", "cos", "tan", "tanh"]},
    "div": _quotient,
    "pow": np.power,
    "log1p": _log1p,
    "rsqrt": lambda z: 1 / np.sqrt(z),
    "sign": lambda z: where(z == 0, z, _made_of(z.real / abs(z), z.imag / abs(z))),
    "atan2": _atan2,
}

for _name, _formula in _EXACT.items():
    operation(f"complex.{_name}", elementwise=True)(floating(_formula))


@operation(*(f"complex.{name}" for name in _FUNCTIONS), elementwise=True)
def function(op: Op) -> Run:
    formula = _FUNCTIONS[op.name.removeprefix("complex.")]
    return float_operation(op, lambda *zs: formula(*(z.astype(np.complex128) for z in zs)))


@operation("complex.powi", elementwise=True)
def powi(op: Op) -> Run:
    return float_operation(op, lambda z, n: np.power(z.astype(np.complex128), np.float64(n)))


@operation("complex.constant", elementwise=True)
def constant(op: Op) -> Constant:
    if not op.type.element.is_complex:
        raise Unsupported(f"NumPy has no type for {op.type.text}")
    return Constant(op.type.element.wrap(complex(*op.get("value"))))


@operation("complex.bitcast", elementwise=True)
def bitcast(op: Op) -> Run:
    source, target = op.operand_types[0].element, op.type.element
    if source.width > 64:
        raise Unsupported("it has more than 64 bits")
    bits = element_named("i64").dtype if source.is_integer else source.dtype
    return elementwise(op, lambda value: np.asarray(value, bits).view(target.dtype)[()], "stored")
