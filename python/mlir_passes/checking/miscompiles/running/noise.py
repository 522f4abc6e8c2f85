"""Running a program with other roundings, to see how exact each of its results is.

A result that moves when the roundings do has no one right value, and a pass may move it as far.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from ....ir.attributes import attribute
from ....ir.dtypes import limits_of
from ....ir.walk import matches
from ...numbers import Array, is_float, widened
from ..comparison import Outputs
from ..inputs.arguments import Arguments
from ..inputs.profile import ROUNDING, is_reducing

_EITHER_ZERO = "arith.maxnumf", "arith.minnumf"
_KEEP_NANS = "absf", "bitcast", "constant", "copysign", "negf", "select"
"""Other arithmetic may give a NaN any sign and payload."""
_PERIODIC = "math.sin", "math.cos", "math.tan"
_LOST_PHASE = 0.2
"""If opposite noises put an angle this far apart, a few runs cannot bound its sine or tangent."""
_ANY_SINE = 2.0**15
_OPERATIONS_TO_AN_ARGUMENT = 16
"""An argument's noise also stands for that of a long sum, which one operation does at once."""


class Noise(NamedTuple):
    """One run's roundings. Two runs that differ only in `sign` move each number both ways."""

    size: float
    """Relative to each argument."""
    seed: int
    sign: Literal[1, -1]
    spares_exact: bool
    """Whether a number with few digits stays, as one that no order of arithmetic would round."""
    moves_inputs: bool
    moves_results: bool
    """Those of operations, which makes the interpreter many times slower."""
    fast_math: bool

    def slack(self, expected: Outputs, up: Outputs, down: Outputs) -> Iterator[tuple[str, Array]]:
        """How far each output may be off, given what this noise and its opposite made of it."""
        for name, middle in expected.items():
            near = [each[name] for each in (up, down) if name in each]
            if [each.shape for each in near] != [middle.shape] * 2:
                if self.spares_exact:
                    yield name, np.array(np.inf)
            elif self.spares_exact:
                yield name, np.maximum(*(_deviation(middle, each) for each in near))
            elif is_float(middle.dtype):
                with np.errstate(all="ignore"):
                    rise, fall = (widened(each) - widened(middle) for each in near)
                    # A jump, as in `floor`, is to one side only, and exact numbers do not make it.
                    is_slope = np.isfinite(rise * fall) & ((rise * fall.conj()).real < 0)
                yield name, np.where(is_slope, np.minimum(abs(rise), abs(fall)), 0)


def _deviation(expected: Array, got: Array) -> Array:
    if not is_float(expected.dtype):
        return np.asarray(np.where(expected != got, np.inf, 0))
    expected, got = widened(expected), widened(got)
    with np.errstate(all="ignore"):
        distance = np.nan_to_num(np.abs(got - expected), nan=np.inf, posinf=np.inf)
    same = (got == expected) | (np.isnan(got) & np.isnan(expected))
    other_zero = (got == 0) & (np.signbit(got.real) != np.signbit(expected.real))
    return np.asarray(np.where(same, np.where(other_zero, np.finfo(float).tiny, 0), distance))


def _with_other_nans(value: Array, sign: int) -> Array:
    """The usual positive NaN, or the one with all bits set."""
    if not (is_nan := np.isnan(widened(value))).any():
        return value
    ones = np.array(-1, f"i{value.itemsize}").view(value.dtype)
    other = ones if sign < 0 and np.isnan(widened(ones)) else np.array(np.nan, value.dtype)
    return np.where(is_nan, other, value)


class _Role(NamedTuple):
    """What an operation leaves open."""

    rounds: bool
    is_constant: bool
    has_either_zero: bool
    may_be_skipped: bool
    """Whether it narrows a float, and may be contracted with the operation that widens it again."""
    has_any_nan: bool
    gives_an_angle: bool
    is_periodic: bool

    @classmethod
    def of(cls, op: Any) -> _Role:
        name, reduces, flags = op.name, is_reducing(op), str(attribute(op, "fastmath"))
        dialect, _, mnemonic = name.partition(".")
        users = (use.owner.operation.name for result in op.results for use in result.uses)
        return cls(
            reduces or matches(name, ROUNDING),
            name.endswith("constant"),
            reduces or name in _EITHER_ZERO or "nsz" in flags or "<fast>" in flags,
            name == "arith.truncf" and ("contract" in flags or "<fast>" in flags),
            reduces or (dialect in ("arith", "math") and mnemonic not in _KEEP_NANS),
            any(user in _PERIODIC for user in users),
            name in _PERIODIC,
        )


class Shaker:
    """Puts a `Noise` into one call. It is the interpreter's `watch`."""

    def __init__(self) -> None:
        self.noise: Noise | None = None
        self._random = np.random.default_rng(0)
        self._roles: dict[Any, _Role] = {}
        self._angles: dict[Any, Array] = {}
        """The latest numbers of each computed value that a periodic function takes."""
        self._upward: defaultdict[Any, deque[Array]] = defaultdict(deque)
        """The angles that each periodic function took in the run of the positive sign."""

    def start(self, noise: Noise | None, arguments: Arguments) -> Arguments:
        """Begins a call, and returns the arguments for it."""
        if noise is not None and noise.sign > 0 and noise != self.noise:
            self._upward.clear()
        self.noise = noise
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
        if self.noise is None or not any(floats):
            return None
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
            value = self._moved(noise, value, noise.size / _OPERATIONS_TO_AN_ARGUMENT)
        elif noise.moves_inputs and role.is_constant and any(value.strides):
            value = self._moved(noise, value, noise.size)
        if not noise.spares_exact:
            return value
        if value.dtype.kind == "c":  # As in C, some versions of MLIR recover an infinity.
            infinity = np.array(complex(noise.sign * np.inf, np.inf), value.dtype)
            return np.where(np.isnan(value), infinity, value) if role.rounds else value
        if role.is_periodic and (angle := self._angles.get(op.operands[0])) is not None:
            anything = np.array((-1) ** noise.seed * _ANY_SINE, value.dtype)
            value = np.where(self._has_lost_phase(noise, op, widened(angle)), anything, value)
        if role.has_any_nan:
            value = _with_other_nans(value, noise.sign)
        if noise.fast_math or role.has_either_zero:
            value = np.where(value == 0, np.array(0.0 * noise.sign, value.dtype), value)
        if role.may_be_skipped:
            tiny = np.array(noise.sign * 2 * float(limits_of(value.dtype).tiny), value.dtype)
            value = np.where(abs(value) < abs(tiny) / 2, tiny, value)
        if role.may_be_skipped or (noise.fast_math and role.rounds):  # These need not arise.
            anything = np.array(noise.sign * self._random.uniform(0, 100), value.dtype)
            value = np.where(np.isfinite(widened(value)), value, anything)
        return value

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
                digits = np.frexp(np.abs(wide))[0] * 2.0 ** (limits.nmant // 2 + 2)
                steps = np.where(digits % 1 == 0, 0, steps)
            moved = np.asarray(wide * (1 + steps)).astype(value.dtype)
        return np.where(np.isfinite(widened(moved)), moved, value)
