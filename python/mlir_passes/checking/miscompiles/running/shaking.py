"""Putting noise into a run: other roundings, and other choices of what is left open."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import Any, NamedTuple

import numpy as np

from ....ir.attributes import attribute, flags_of
from ....ir.dtypes import limits_of
from ....ir.queries import producer
from ....ir.walk import matches
from ...numbers import Array, is_float, widened
from ..inputs.arguments import Arguments
from ..inputs.profile import ROUNDING, is_reducing
from .noise import Noise

_EITHER_ZERO = "arith.maxnumf", "arith.minnumf"
_KEEP_NANS = "absf", "bitcast", "constant", "copysign", "negf", "select"
"""Other arithmetic may give a NaN any sign and payload."""
_EQUALITIES = 1, 6, 8, 13
"""The predicates `oeq`, `one`, `ueq` and `une`."""
_PERIODIC = "math.sin", "math.cos", "math.tan"
_LOST_PHASE = 0.2
"""If opposite noises put an angle this far apart, a few runs cannot bound its sine or tangent."""
_ANY_SINE = 2.0**15
_OPERATIONS_TO_AN_ARGUMENT = 16
"""An argument's noise also stands for that of a long sum, which one operation does at once."""


def _with_other_nans(value: Array, signs: Array) -> Array:
    """The usual positive NaN, or the one with all bits set."""
    ones = np.array(-1, f"i{value.itemsize}").view(value.dtype)
    other = np.where((signs < 0) & np.isnan(widened(ones)), ones, np.array(np.nan, value.dtype))
    return np.where(np.isnan(widened(value)), other, value)


def _is_loose(op: Any) -> bool:
    return matches(op.name, ROUNDING) and not flags_of(op).isdisjoint({"reassoc", "arcp", "afn"})


def _is_open_equality(op: Any) -> bool:
    """Whether it asks if two floats are equal, of which one may be computed in other ways."""
    if op.name != "arith.cmpf" or attribute(op, "predicate").value not in _EQUALITIES:
        return False
    sources = (producer(value) for value in op.operands)
    return any(source is not None and _is_loose(source.operation) for source in sources)


class _Role(NamedTuple):
    """What an operation leaves open."""

    rounds: bool
    is_constant: bool
    has_either_zero: bool
    may_be_skipped: bool
    """Whether its result need not be formed: it is reassociated, or widened again at once."""
    is_loose: bool
    """Whether its flags allow arithmetic that rounds where this does not."""
    has_any_nan: bool
    gives_an_angle: bool
    is_periodic: bool

    @classmethod
    def of(cls, op: Any) -> _Role:
        name, reduces, flags = op.name, is_reducing(op), flags_of(op)
        dialect, _, mnemonic = name.partition(".")
        skipping = "contract" if name == "arith.truncf" else "reassoc"
        users = (use.owner.operation.name for result in op.results for use in result.uses)
        return cls(
            reduces or matches(name, ROUNDING),
            name.endswith("constant"),
            reduces or name in _EITHER_ZERO or "nsz" in flags,
            matches(name, ROUNDING) and skipping in flags,
            _is_loose(op),
            reduces or (dialect in ("arith", "math") and mnemonic not in _KEEP_NANS),
            any(user in _PERIODIC for user in users),
            name in _PERIODIC,
        )


class Shaker:
    """Puts a `Noise` into one call. It is the interpreter's `watch`."""

    def __init__(self) -> None:
        self.noise: Noise | None = None
        self._random = np.random.default_rng(0)
        self._choices = 0
        """How many results of this call have had a zero or a NaN whose sign is open."""
        self._roles: dict[Any, _Role] = {}
        self._angles: dict[Any, Array] = {}
        """The latest numbers of each computed value that a periodic function takes."""
        self._upward: defaultdict[Any, deque[Array]] = defaultdict(deque)
        """The angles that each periodic function took in the run of the positive sign."""

    def start(self, noise: Noise | None, arguments: Arguments) -> Arguments:
        """Begins a call, and returns the arguments for it."""
        if noise is not None and noise.sign > 0 and noise != self.noise:
            self._upward.clear()
        self.noise, self._choices = noise, 0
        if noise is None:
            return arguments
        self._random = np.random.default_rng(noise.seed)
        return tuple(self._argument(noise, value) for value in arguments)

    def _argument(self, noise: Noise, value: Any) -> Any:
        array = np.asarray(value)
        if not noise.moves_inputs or not is_float(array.dtype):
            return value
        moved = self._moved(noise, array, noise.size)
        return moved if isinstance(value, np.ndarray) else moved.tolist()

    def __call__(self, op: Any, results: list[Any]) -> list[Any] | None:
        floats = [each is not None and is_float(each.dtype) for each in results]
        if self.noise is None:
            return None
        if not any(floats):
            is_flipped = self.noise.spares_exact and self.noise.sign < 0 and _is_open_equality(op)
            return [~np.ma.getdata(results[0])] if is_flipped else None
        if (role := self._roles.get(op)) is None:
            role = self._roles[op] = _Role.of(op)
        shaken = [
            self._result(self.noise, op, role, np.ma.getdata(each)) if is_wanted else each
            for each, is_wanted in zip(results, floats, strict=True)
        ]
        if role.gives_an_angle:
            self._angles.update(zip(op.results, shaken, strict=True))
        return shaken

    def _result(self, noise: Noise, op: Any, role: _Role, value: Array) -> Array:
        if role.rounds:
            each = noise._replace(spares_exact=False) if role.is_loose else noise
            value = self._moved(each, value, noise.size / _OPERATIONS_TO_AN_ARGUMENT)
        elif noise.moves_inputs and role.is_constant and any(value.strides):
            value = self._moved(noise, value, noise.size)
        if not noise.spares_exact:
            return value
        if value.dtype.kind == "c":  # Versions of MLIR differ in whether a NaN hides an infinity.
            part = np.inf if noise.sign > 0 else np.nan
            either = np.array(complex(part, part), value.dtype)
            return np.where(np.isnan(value), either, value) if role.rounds else value
        if role.is_periodic and (angle := self._angles.get(op.operands[0])) is not None:
            anything = np.array((-1) ** noise.seed * _ANY_SINE, value.dtype)
            value = np.where(self._has_lost_phase(noise, op, widened(angle)), anything, value)
        if role.has_any_nan and np.isnan(widened(value)).any():
            value = _with_other_nans(value, self._signs(noise, value))
        if (noise.fast_math or role.has_either_zero) and (value == 0).any():
            zeros = np.asarray(0.0 * self._signs(noise, value)).astype(value.dtype)
            value = np.where(value == 0, zeros, value)
        if role.may_be_skipped:
            tiny = np.array(noise.sign * 2 * float(limits_of(value.dtype).tiny), value.dtype)
            value = np.where(abs(value) < abs(tiny) / 2, tiny, value)
        if role.may_be_skipped or (noise.fast_math and role.rounds):  # These need not arise.
            anything = np.array(noise.sign * self._random.uniform(0, 100), value.dtype)
            value = np.where(np.isfinite(widened(value)), value, anything)
        return value

    def _signs(self, noise: Noise, value: Array) -> Array:
        """Each open sign is a choice of its own, and a product hides those that are made alike.

        So the first seed makes all alike, and each later one goes by another bit of their numbers.
        """
        self._choices += 1
        numbers = self._choices + np.arange(value.size).reshape(value.shape)
        return np.where(2 * numbers >> noise.seed & 1, -noise.sign, noise.sign)

    def _has_lost_phase(self, noise: Noise, op: Any, angle: Array) -> Array | bool:
        upward = self._upward[op]
        if noise.sign > 0:
            upward.append(angle)
        elif upward and (other := upward.popleft()).shape == angle.shape:
            with np.errstate(all="ignore"):
                return np.asarray(np.abs(angle - other) > _LOST_PHASE)
        return False

    def _moved(self, noise: Noise, value: Array, size: float) -> Array:
        if not noise.size:
            return value
        limits, wide = limits_of(value.dtype), widened(value)
        draws = self._random.uniform(-0.5, 0.5, value.shape)
        scale = noise.sign * max(size, 2 * float(limits.eps))
        steps: Array = np.asarray(scale * (draws + np.copysign(0.5, draws)))
        if value.dtype.kind == "c":  # The error of a small part goes by the size of the whole.
            steps = steps * np.exp(1j * self._random.uniform(0, np.pi, value.shape))
        with np.errstate(all="ignore"):
            if noise.spares_exact:
                digits = np.frexp([wide.real, wide.imag])[0] * 2.0 ** (limits.nmant // 2 + 2)
                steps = np.where((digits % 1 == 0).all(axis=0), 0, steps)
            moved = np.asarray(wide * (1 + steps)).astype(value.dtype)
        return np.where(np.isfinite(widened(moved)), moved, value)
