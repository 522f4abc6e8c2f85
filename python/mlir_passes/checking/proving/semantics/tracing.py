"""A user's `@semantics`, run on stand-ins that turn Python's operators into terms.

Each operator means what it does in NumPy, for the dtypes that the interpreter would pass. A
function that branches on a value is run once for each path.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ....engine.guard.wording import located
from ....execution.interpreted.core.types import type_of
from ....ir.meanings import Meaning
from ....ir.structure import listed
from ..formulas.floats import Float
from ..formulas.solver import Exhausted
from ..formulas.terms import Term, Unsupported
from ..running.attributes import bits_of
from ..running.elementwise import each_float, mapped
from ..running.machine import Machine
from ..running.memory import MemRef
from ..running.values import (
    Scalar,
    array_of,
    element_of,
    floats_of,
    merged_all,
    scalars_of,
)
from .operators import cast, element_for, operate
from .prying import watching

_MOST_PATHS = 64


class _Trace:
    """One run of the function, down a path of its branches."""

    def __init__(self, machine: Machine, decisions: list[bool]) -> None:
        self.machine, self.decisions = machine, decisions
        self.conditions: list[Term] = []
        self.refusal: str | None = None

    def refuse(self, what: str) -> NoReturn:
        """It is noted, since the function may catch the exception."""
        self.refusal = self.refusal or what
        raise Unsupported(what)

    def decide(self, condition: Term) -> bool:
        if condition.is_false or (~condition).is_false:
            return not condition.is_false
        if len(self.conditions) == _MOST_PATHS:
            self.refuse("branches too often")
        if len(self.conditions) == len(self.decisions):
            self.decisions.append(True)
        decision = self.decisions[len(self.conditions)]
        self.conditions.append(condition if decision else ~condition)
        return decision

    def stand_in(self, given: Any, dtype: np.dtype[Any]) -> _StandIn:
        """A stand-in or a constant, as NumPy casts it."""
        if isinstance(given, _StandIn):
            value = mapped(
                lambda x: [_plain(cast(x.number, given.dtype, dtype))], 1, [given._value]
            )[0]
            return _StandIn(self, value, dtype)
        array, element = np.asarray(given).astype(dtype), element_for(dtype)
        constants = array_of(
            array.shape,
            lambda at: element.constant(self.machine.terms, bits_of(array[at], element)),
        )
        return _StandIn(self, constants if array.ndim else constants.item(), dtype)


def _plain(number: Any) -> Scalar:
    term = number if isinstance(number, Term) else floats_of(number)[0].term
    return Scalar(number, term.terms.false)


def _refusing(what: str) -> Callable[..., NoReturn]:
    return lambda self, *arguments, **keywords: self._trace.refuse(f"uses {what}")


class _StandIn(NDArrayOperatorsMixin):
    """Looks like a NumPy scalar or array."""

    def __init__(self, trace: _Trace, value: Any, dtype: np.dtype[Any]) -> None:
        self._trace, self._value, self.dtype = trace, value, dtype
        self.shape: tuple[int, ...] = getattr(value, "shape", ())
        self.ndim = len(self.shape)

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # What `isinstance` sees.
        return self.dtype.type if isinstance(self._value, Scalar) else np.ndarray

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        trace, target = self._trace, options.pop("out", [None])[0]
        if method != "__call__" or options:
            trace.refuse(f"uses np.{ufunc.__name__}.{method}")
        try:
            results = _applied(trace, ufunc, inputs)
        except Unsupported as error:
            trace.refuse(str(error))
        if target is not None and not isinstance(getattr(target, "_value", None), Scalar):
            trace.refuse("changes an array in place")
        return results[0] if len(results) == 1 else tuple(results)

    def __bool__(self) -> bool:
        if not isinstance(self._value, Scalar):
            self._trace.refuse("branches on an array")
        return self._trace.decide(self.astype(bool)._value.number.equals(1))

    def astype(self, dtype: Any) -> _StandIn:
        try:
            return self._trace.stand_in(self, np.dtype(dtype))
        except Unsupported as error:
            self._trace.refuse(str(error))

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        self._trace.refuse(f"uses .{name}")

    def __array_function__(self, function: Any, *rest: Any) -> NoReturn:
        self._trace.refuse(f"uses np.{function.__name__}")

    __int__ = __index__ = __float__ = __complex__ = __round__ = _refusing(
        "a value as a Python number"
    )
    __array__ = _refusing("a value as a NumPy array")
    __getitem__ = __setitem__ = __iter__ = __len__ = _refusing("the elements of an array")
    __str__ = __repr__ = __format__ = __hash__ = _refusing("the text or the hash of a value")


def _applied(trace: _Trace, ufunc: np.ufunc, inputs: Sequence[Any]) -> list[_StandIn]:
    """NumPy itself says which types it would compute in."""
    is_weak = [type(each) in (int, float, complex) for each in inputs]
    kinds = [
        type(each) if weak else each.dtype if isinstance(each, _StandIn) else np.asarray(each).dtype
        for each, weak in zip(inputs, is_weak, strict=True)
    ]
    if ufunc.signature is not None:
        raise Unsupported(f"uses np.{ufunc.__name__}")
    if np.lib.NumpyVersion(np.__version__) < "2.0.0" and len(set(kinds)) > 1:
        raise Unsupported("mixes types, which NumPy 1 promotes by their values")
    dtypes = ufunc.resolve_dtypes((*kinds, *[None] * ufunc.nout))
    samples = [
        np.ones((), each.dtype)[()] if isinstance(each, _StandIn) else each for each in inputs
    ]
    sampled = ufunc(*samples)  # It raises as it would in the interpreter.
    is_comparison = dtypes[-1].kind == "b" and dtypes[0].kind in "iu"
    if (sampled[0] if ufunc.nout > 1 else sampled).dtype != dtypes[-1]:
        raise Unsupported(f"uses np.{ufunc.__name__} on {dtypes[0]} and a Python number")
    operands = []
    for each, dtype, weak in zip(inputs, dtypes, is_weak, strict=False):
        if is_comparison and weak and not np.iinfo(dtype).min <= each <= np.iinfo(dtype).max:
            return [
                trace.stand_in(
                    np.broadcast_to(sampled, inputs[is_weak.index(False)].shape), dtypes[-1]
                )
            ]
        operands.append(trace.stand_in(each, dtype)._value)
    if not all(isinstance(each, Scalar) for each in operands):
        operands = list(np.broadcast_arrays(*(np.array(each, object) for each in operands)))

    def element(*scalars: Scalar) -> list[Scalar]:
        trace.machine.effort.step()
        return [
            *map(_plain, operate(ufunc.__name__, dtypes[: ufunc.nin], [x.number for x in scalars]))
        ]

    return [_StandIn(trace, each, dtypes[-1]) for each in mapped(element, ufunc.nout, operands)]


def _given(trace: _Trace, value: Any, type: Any) -> _StandIn:
    element = type_of(type).element
    if element.dtype.hasobject:
        raise Unsupported(f"takes a {type}, for which NumPy has no type")
    width = element_for(element.dtype).width

    def stored(scalar: Scalar) -> list[Scalar]:
        number = scalar.number
        return [
            _plain(number.resize(width, signed=element.is_signed) if element.is_integer else number)
        ]

    return _StandIn(trace, mapped(stored, 1, [value])[0], element.dtype)


def _returned(trace: _Trace, value: Any, type: Any) -> Any:
    """Integers wrap, and floats are rounded."""
    element, wanted = element_of(type), type_of(type)
    if not isinstance(value, _StandIn):
        is_integer = element.format is None and isinstance(value, int)
        constant = wanted.element.wrap(value) if is_integer else value
        value = trace.stand_in(
            constant, wanted.element.dtype if is_integer else np.asarray(value).dtype
        )
    if (element.format is None and value.dtype.kind not in "iub") or not wanted.allows(value.shape):
        raise Unsupported(f"does not return a {type}")
    numbers = value.astype(wanted.element.dtype)._value

    def result(scalar: Scalar) -> list[Scalar]:
        if element.format is None:
            return [_plain(scalar.number.resize(element.width, signed=False))]
        return [scalar]

    if element.width == 1:  # The lowest bit, where a cast to `bool` would test for zero.
        numbers = value._value
    array = np.array(mapped(result, 1, [numbers])[0], object)
    return array.item() if wanted.kind == "scalar" else array


def traced(meaning: Meaning, machine: Machine, op: Any, *operands: Any) -> list[Any]:
    """The results of an operation that has a `@semantics`. If an operand is poison, they are."""
    if len(op.regions) or any(isinstance(each, MemRef) for each in operands) or not len(op.results):
        raise Unsupported("has a @semantics, and regions, memrefs or no result")
    results: list[Any] | None = None
    pending: list[list[bool]] = [[]]
    for _ in range(_MOST_PATHS):
        trace = _Trace(machine, pending.pop())
        decided = len(trace.decisions)
        found = _follow(trace, meaning, op, operands)
        pending += [[*trace.decisions[:n], False] for n in range(decided, len(trace.decisions))]
        taken = machine.terms.all(trace.conditions)
        results = found if results is None else merged_all(taken, found, results)
        if not pending:
            poison = machine.terms.any(x.poison for each in operands for x in scalars_of(each))
            if not all(isinstance(each, Scalar) for each in (*operands, *results)):
                machine.give_up_if(poison, f"{located(op)} may get poison, and has a @semantics")
            finish = functools.partial(_finished, machine, poison)
            return [mapped(finish, 1, [each])[0] for each in results]
    raise Unsupported("has a @semantics that branches too often")


def _finished(machine: Machine, poison: Term, scalar: Scalar) -> list[Scalar]:
    def with_payload(number: Float) -> Float:
        return number if number.is_stored else machine.choices.payload(number)

    return [Scalar(each_float(with_payload, scalar.number), poison)]


def _follow(trace: _Trace, meaning: Meaning, op: Any, operands: Sequence[Any]) -> list[Any]:
    given = [
        _given(trace, value, each.type)
        for value, each in zip(operands, listed(op.operands), strict=True)
    ]
    types = [each.type for each in listed(op.results)]
    for type in types:
        element_of(type)

    def on_prying(what: str) -> None:
        trace.refusal = trace.refusal or f"uses {what}"

    try:
        with np.errstate(all="ignore"):
            with watching(_StandIn, on_prying):
                returned = meaning(op.opview, *given)
            values = returned if len(types) > 1 else [returned]
            results = [_returned(trace, *pair) for pair in zip(values, types, strict=True)]
    except Exhausted:
        raise
    except Unsupported as error:
        trace.refusal = trace.refusal or str(error)
    except Exception as error:
        trace.refusal = trace.refusal or f"raises {error!r}"
    if trace.refusal is not None:
        raise Unsupported(
            f"has a @semantics that {trace.refusal}; only Python's operators can be proved through"
        )
    return results
