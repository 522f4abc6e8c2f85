"""The solver's truth values and bit vectors, with Python's operators."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import bitwuzla
from bitwuzla import Kind


class Unsupported(Exception):
    """Something has no exact meaning in the solver's terms. The message completes a sentence."""


class Terms:
    """Makes the terms of one question, and simplifies each as it is made.

    So constants are folded, and what two programs compute alike is one term.
    """

    def __init__(self) -> None:
        self.manager = bitwuzla.TermManager()
        self._simplify = bitwuzla.Bitwuzla(self.manager, bitwuzla.Options()).simplify_term
        self._known: dict[int, Term] = {}
        self._constants: dict[tuple[int, int], Term] = {}
        self._functions: dict[tuple[object, ...], Any] = {}
        self.unknown_functions: dict[str, None] = {}
        """The names of those that stand for an operation or an external function."""
        self.axioms: dict[Any, Term] = {}
        """What is known of a call of an unknown function, by the solver's node for the call."""
        self.true = self.wrap(self.manager.mk_true())
        self.false = self.wrap(self.manager.mk_false())

    def wrap(self, node: Any) -> Term:
        """The one `Term` of a node of the solver's."""
        term = self._known.get(node.id())
        if term is None:
            term = self._known[node.id()] = Term(self, node)
        return term

    def make(self, kind: Any, *operands: Term, indices: Sequence[int] = ()) -> Term:
        """One of the solver's operations."""
        node = self.manager.mk_term(kind, [each.node for each in operands], list(indices))
        return self.wrap(self._simplify(node))

    def constant(self, value: int, width: int = 64) -> Term:
        """A bit vector of `value`, wrapped."""
        term = self._constants.get((value, width))
        if term is None:
            sort, digits = self.manager.mk_bv_sort(width), f"{value % (1 << width):x}"
            term = self.wrap(self.manager.mk_bv_value(sort, digits, 16))
            self._constants[value, width] = term
        return term

    def variable(self, width: int) -> Term:
        """A new bit vector, which may be any."""
        return self.wrap(self.manager.mk_const(self.manager.mk_bv_sort(width)))

    def function(self, name: object, width: int, *operands: Term) -> Term:
        """What an unknown function gives. The same name is the same function."""
        sorts = [each.node.sort() for each in operands]
        key = (name, width, *sorts)
        if key not in self._functions:
            sort = self.manager.mk_fun_sort(sorts, self.manager.mk_bv_sort(width))
            self._functions[key] = self.wrap(self.manager.mk_const(sort))
        return self.make(Kind.APPLY, self._functions[key], *operands)

    def any(self, conditions: Iterable[Term]) -> Term:
        """Whether one of them holds."""
        return functools.reduce(Term.__or__, conditions, self.false)

    def all(self, conditions: Iterable[Term]) -> Term:
        """Whether each of them holds."""
        return functools.reduce(Term.__and__, conditions, self.true)

    def substitute(self, term: Term, values: dict[Term, Term]) -> Term:
        """`term`, with values in the place of variables."""
        nodes = {old.node: new.node for old, new in values.items()}
        return self.wrap(self._simplify(self.manager.substitute_term(term.node, nodes)))

    def for_all(self, variables: Sequence[Term], condition: Term) -> Term:
        """Whether it holds whatever these variables are."""
        bound = {each.node: self.manager.mk_var(each.node.sort()) for each in variables}
        body = self.manager.substitute_term(condition.node, bound)
        return self.wrap(self.manager.mk_term(Kind.FORALL, [*bound.values(), body]))


class Term:
    """A truth value, a bit vector or a float. Equal terms are one object.

    Division, comparison and shifts to the right are methods, since they depend on the sign.
    """

    __slots__ = ("known", "node", "terms", "width")

    def __init__(self, terms: Terms, node: Any) -> None:
        self.terms, self.node = terms, node
        sort = node.sort()
        self.width: int = sort.bv_size() if sort.is_bv() else 0
        self.known: int | None = None
        """The unsigned value of a constant bit vector."""
        if self.width and node.is_value():
            self.known = int(node.value(2), 2)

    def __bool__(self) -> bool:
        raise TypeError("a term is neither true nor false")

    @property
    def is_false(self) -> bool:
        """Whether it is plain, without solving, that it never holds."""
        return self is self.terms.false

    @property
    def signed(self) -> int | None:
        """The signed value of a constant bit vector."""
        if self.known is None:
            return None
        return self.known - (self.known >> (self.width - 1) << self.width)

    def like(self, value: Term | int) -> Term:
        """A term as it is, and a number as a constant of this one's width."""
        return self.terms.constant(value, self.width) if isinstance(value, int) else value

    def apply(self, kind: Any, *others: Term | int) -> Term:
        """One of the solver's operations, on this term and others."""
        return self.terms.make(kind, self, *map(self.like, others))

    def __add__(self, other: Term | int) -> Term:
        return self.apply(Kind.BV_ADD, other)

    def __sub__(self, other: Term | int) -> Term:
        return self.apply(Kind.BV_SUB, other)

    def __mul__(self, other: Term | int) -> Term:
        return self.apply(Kind.BV_MUL, other)

    def __lshift__(self, other: Term | int) -> Term:
        return self.apply(Kind.BV_SHL, other)

    def __neg__(self) -> Term:
        return self.apply(Kind.BV_NEG)

    def __invert__(self) -> Term:
        if self is self.terms.false:
            return self.terms.true
        return self.apply(Kind.BV_NOT if self.width else Kind.NOT)

    def __and__(self, other: Term | int) -> Term:
        if self is self.terms.true or other is self.terms.false:
            return self.like(other)
        if other is self.terms.true or self is self.terms.false:
            return self
        return self.apply(Kind.BV_AND if self.width else Kind.AND, other)

    def __or__(self, other: Term | int) -> Term:
        if self is self.terms.false or other is self.terms.true:
            return self.like(other)
        if other is self.terms.false or self is self.terms.true:
            return self
        return self.apply(Kind.BV_OR if self.width else Kind.OR, other)

    def __xor__(self, other: Term | int) -> Term:
        return self.apply(Kind.BV_XOR if self.width else Kind.XOR, other)

    def equals(self, other: Term | int) -> Term:
        """Whether the two are the same. For floats, NaN is itself, and 0 is not -0."""
        return self.terms.true if self is other else self.apply(Kind.EQUAL, other)

    def less(self, other: Term | int, *, signed: bool) -> Term:
        """Whether this one is less."""
        return self.apply(Kind.BV_SLT if signed else Kind.BV_ULT, other)

    @property
    def is_negative(self) -> Term:
        """Whether the highest bit is set."""
        return self.bit(self.width - 1)

    def bit(self, position: int) -> Term:
        """Whether a bit is set."""
        return self.extract(position, 1).equals(1)

    def as_bit(self) -> Term:
        """A truth value as an `i1`."""
        return self.select(self.terms.constant(1, 1), 0)

    def select(self, then: Term, otherwise: Term | int) -> Term:
        """`then` if this holds, and else `otherwise`."""
        otherwise = then.like(otherwise)
        if self is self.terms.true or then is otherwise:
            return then
        return otherwise if self.is_false else self.terms.make(Kind.ITE, self, then, otherwise)

    def extract(self, lowest: int, width: int) -> Term:
        """Some of the bits."""
        return self.terms.make(Kind.BV_EXTRACT, self, indices=(lowest + width - 1, lowest))

    def concat(self, lower: Term) -> Term:
        """These bits, and those of `lower` below them."""
        return self.apply(Kind.BV_CONCAT, lower)

    def resize(self, width: int, *, signed: bool) -> Term:
        """Truncated or extended."""
        if width <= self.width:
            return self if width == self.width else self.extract(0, width)
        kind = Kind.BV_SIGN_EXTEND if signed else Kind.BV_ZERO_EXTEND
        return self.terms.make(kind, self, indices=(width - self.width,))

    def shift_right(self, amount: Term | int, *, signed: bool) -> Term:
        """By the width or more, only the sign or zero is left."""
        return self.apply(Kind.BV_ASHR if signed else Kind.BV_SHR, amount)

    def quotient(self, divisor: Term | int, *, signed: bool) -> Term:
        """Rounded toward zero."""
        return self.apply(Kind.BV_SDIV if signed else Kind.BV_UDIV, divisor)

    def remainder(self, divisor: Term | int, *, signed: bool) -> Term:
        """With the sign of this one."""
        return self.apply(Kind.BV_SREM if signed else Kind.BV_UREM, divisor)

    def floor_quotient(self, divisor: Term, *, signed: bool) -> Term:
        """Rounded toward negative infinity."""
        quotient = self.quotient(divisor, signed=signed)
        if not signed:
            return quotient
        is_exact = self.equals(quotient * divisor)
        return (is_exact | ~(self ^ divisor).is_negative).select(quotient, quotient - 1)

    def ceil_quotient(self, divisor: Term, *, signed: bool) -> Term:
        """Rounded toward positive infinity."""
        quotient = self.quotient(divisor, signed=signed)
        is_rounded_up = self.equals(quotient * divisor)
        if signed:
            is_rounded_up |= (self ^ divisor).is_negative
        return is_rounded_up.select(quotient, quotient + 1)

    def modulo(self, divisor: Term) -> Term:
        """The signed remainder that has the sign of the divisor."""
        return self.apply(Kind.BV_SMOD, divisor)

    def minimum(self, other: Term, *, signed: bool) -> Term:
        """The lesser."""
        return self.less(other, signed=signed).select(self, other)

    def maximum(self, other: Term, *, signed: bool) -> Term:
        """The greater."""
        return self.less(other, signed=signed).select(other, self)
