"""Operations that do the same to each element: poison, fastmath flags and broadcasting."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ....ir.attributes import APPROXIMATING_FLAGS, attribute, flags_of
from ....ir.structure import listed
from ..formulas.floats import Float, Format
from ..formulas.terms import Term, Unsupported
from .machine import Machine, operation
from .values import Complex, Number, Scalar, array_of, element_of, floats_of

Rule = Callable[..., Any]
"""Takes the `Site` and the operands' numbers, and gives a number or a tuple of them."""
_R = TypeVar("_R", bound=Rule)

_SEE_SIGN_OF_ZERO = re.compile(r"div|copysign|atan2|pow|rsqrt")

rules: dict[str, tuple[Rule, bool]] = {}


class Site:
    """An operation, while its rule is applied to one element.

    `name` is that of the rule, which may be part of another operation, as in a reduction.
    """

    def __init__(self, machine: Machine, op: Any, name: str) -> None:
        self.machine, self.op, self.name, self.terms = machine, op, name, machine.terms
        self._rule, self._computes = rules[name]
        self.flags = flags_of(op)
        self.operands: Sequence[Scalar] = ()
        self.poison = self.terms.false
        """When the result is poison. It starts as when an operand is."""

    @functools.cached_property
    def width(self) -> int:
        """The bits of an element of the first result."""
        return element_of(self.op.results[0].type).width

    @functools.cached_property
    def format(self) -> Format:
        """The format of the first result, which has floats."""
        format = element_of(self.op.results[0].type).format
        assert format is not None
        return format

    def poison_if(self, condition: Term) -> None:
        """Notes when the result is poison."""
        self.poison |= condition

    def bits(self, number: Number) -> Term:
        """How a number is stored, which shows a NaN's sign and payload."""
        if isinstance(number, Complex):
            return self.bits(number.imaginary).concat(self.bits(number.real))
        if isinstance(number, Term):
            return number
        self.machine.choices.reads_payloads |= not number.is_stored
        return number.bits()

    def __call__(self, *operands: Scalar) -> list[Scalar]:
        """The results for these operands."""
        self.machine.effort.step()
        self.operands, self.poison = operands, self.terms.any(each.poison for each in operands)
        numbers = [each.number for each in operands]
        if "nsz" in self.flags and _SEE_SIGN_OF_ZERO.search(self.name):
            numbers = [each_float(self._with_any_zero, each) for each in numbers]
        given = self._rule(self, *numbers)
        results = [
            each_float(self._finished, each)
            for each in (given if isinstance(given, tuple) else [given])
        ]
        # Operations that only move a float have no flags, and `fast_math` gives them none.
        assumes = self.machine.fast_math and attribute(self.op, "fastmath") is not None
        for each in (part for number in (*numbers, *results) for part in floats_of(number)):
            if assumes or "nnan" in self.flags:
                self.poison_if(each.is_nan)
            if assumes or "ninf" in self.flags:
                self.poison_if(each.is_infinite)
        return [Scalar(each, self.poison) for each in results]

    def _finished(self, result: Float) -> Float:
        choices = self.machine.choices
        if self._computes:
            if loose := self.flags & APPROXIMATING_FLAGS:
                result = choices.approximation(self.name, loose, result)
            result = choices.payload(result)
        return self._with_any_zero(result) if "nsz" in self.flags else result

    def _with_any_zero(self, number: Float) -> Float:
        return self.machine.choices.sign(self.name, number, number.is_zero)


def each_float(function: Callable[[Float], Float], number: Number) -> Number:
    """With a function applied to it if it is a float, and to both parts if it is complex."""
    if isinstance(number, Complex):
        return Complex(function(number.real), function(number.imaginary))
    return function(number) if isinstance(number, Float) else number


def in_any_order(machine: Machine, op: Any, value: Any) -> Any:
    """The result of an operation that may add or multiply its floats in any order."""

    def reordered(exact: Float) -> Float:
        return machine.choices.approximation(op.name, frozenset({"reassoc"}), exact)

    return mapped(
        lambda each: [Scalar(each_float(reordered, each.number), each.poison)], 1, [value]
    )[0]


def elementwise(*names: str, computes: bool = True) -> Callable[[_R], _R]:
    """Gives operations their meaning by a rule for one element.

    Unless it `computes`, it only moves the bits of floats, so that a NaN keeps its payload.
    """

    def register(rule: _R) -> _R:
        rules.update(dict.fromkeys(names, (rule, computes)))
        operation(*names)(_run)
        return rule

    return register


def _run(machine: Machine, op: Any, *operands: Any) -> list[Any]:
    for result in listed(op.results):
        element_of(result.type)  # It refuses a type that the solver does not know.
    return mapped(Site(machine, op, op.name), len(op.results), operands)


def mapped(function: Callable[..., list[Scalar]], count: int, operands: Sequence[Any]) -> list[Any]:
    """The `count` results of a function of scalars, for each element of those that are arrays."""
    shapes = {each.shape for each in operands if not isinstance(each, Scalar)}
    if not shapes:
        return function(*operands)
    if len(shapes) > 1 or not all(isinstance(each, Scalar | np.ndarray) for each in operands):
        raise Unsupported("has operands that are memrefs, or whose sizes differ")
    shape = shapes.pop()
    results = {
        at: function(*(each if isinstance(each, Scalar) else each[at] for each in operands))
        for at in np.ndindex(*shape)
    }
    return [
        array_of(shape, {at: each[n] for at, each in results.items()}.__getitem__)
        for n in range(count)
    ]
