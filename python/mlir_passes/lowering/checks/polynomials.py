"""Sizes and indices as polynomials in unknowns, and proofs that one is not negative."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

_PROOF_STEPS = 200
_numbers = itertools.count()


@dataclass(eq=False)
class Unknown:
    """An integer that only the running program knows."""

    kind: str
    """`value`, `size`, `iteration`, `vscale`, or the operation that makes it of its `parts`."""
    depth: int
    """How many regions lie around the outermost place where it can be computed."""
    parts: Sequence[Polynomial] = ()
    value: Any = None
    """The `ir.Value` that it is, or whose `size` in the dimension `axis` it is."""
    axis: int = 0
    lower: Sequence[Polynomial] = ()
    """It is at least each of these, which have only older unknowns."""
    upper: Sequence[Polynomial] = ()
    age: int = field(default_factory=lambda: next(_numbers))


Term = tuple[Unknown, ...]


class Polynomial:
    """A sum of products of unknowns. Its coefficients wrap at 64 bits, as `index` does."""

    def __init__(self, terms: Mapping[Term, int]) -> None:
        wrapped = ((term, (factor + 2**63) % 2**64 - 2**63) for term, factor in terms.items())
        self.terms = {term: factor for term, factor in wrapped if factor}

    @staticmethod
    def of(value: Polynomial | Unknown | int) -> Polynomial:
        """A number or an unknown, as a polynomial."""
        if isinstance(value, Polynomial):
            return value
        return Polynomial({(): value} if isinstance(value, int) else {(value,): 1})

    @property
    def number(self) -> int | None:
        """Its value, if it has no unknowns."""
        return None if any(self.terms) else self.terms.get((), 0)

    @property
    def unknowns(self) -> Iterator[Unknown]:
        """Each one, once for each use."""
        return itertools.chain.from_iterable(self.terms)

    @property
    def depth(self) -> int:
        """That of its deepest unknown."""
        return max((unknown.depth for unknown in self.unknowns), default=0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: Polynomial | int) -> Polynomial:
        terms = dict(self.terms)
        for term, factor in Polynomial.of(other).terms.items():
            terms[term] = terms.get(term, 0) + factor
        return Polynomial(terms)

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        return self + other * -1

    def __mul__(self, other: Polynomial | int) -> Polynomial:
        if isinstance(other, int):
            return Polynomial({term: factor * other for term, factor in self.terms.items()})
        terms: dict[Term, int] = defaultdict(int)
        for (left, a), (right, b) in itertools.product(self.terms.items(), other.terms.items()):
            terms[tuple(sorted(left + right, key=lambda unknown: unknown.age))] += a * b
        return Polynomial(terms)

    def split(self, unknown: Unknown) -> tuple[Polynomial, Polynomial]:
        """The `slope` and the `rest` for which it is `slope * unknown + rest`."""
        slope, rest = {}, {}
        for term, factor in self.terms.items():
            if unknown in term:
                at = term.index(unknown)
                slope[term[:at] + term[at + 1 :]] = factor
            else:
                rest[term] = factor
        return Polynomial(slope), Polynomial(rest)

    def substitute(self, known: Mapping[Unknown, Polynomial]) -> Polynomial:
        """Replaces unknowns until none of `known` is left. Each has to give only older ones."""
        result = self
        while unknown := next((each for each in result.unknowns if each in known), None):
            slope, rest = result.split(unknown)
            result = slope * known[unknown] + rest
        return result


ZERO, ONE = Polynomial.of(0), Polynomial.of(1)


def is_moderate(size: Polynomial) -> bool:
    """Whether it is made only of the sizes of arrays that exist, and of small numbers."""
    return all(abs(factor) < 2**31 for factor in size.terms.values()) and all(
        unknown.kind in ("size", "vscale")
        or (unknown.kind in ("min", "max", "floordiv") and all(map(is_moderate, unknown.parts)))
        for unknown in size.unknowns
    )


def is_nonnegative(claim: Polynomial, known: Mapping[Unknown, Polynomial]) -> bool:
    """Whether that can be shown, by putting a bound in place of one unknown after another."""
    steps = iter(range(_PROOF_STEPS, 0, -1))

    def holds(claim: Polynomial) -> bool:
        claim = claim.substitute(known)
        if (number := claim.number) is not None:
            return number >= 0
        if not next(steps, 0) or _may_wrap(claim):
            return False
        newest = max(claim.unknowns, key=lambda unknown: unknown.age)
        slope, rest = claim.split(newest)
        rises = holds(slope)
        if not rises and not holds(slope * -1):
            return False
        if newest.kind == ("min" if rises else "max"):
            return all(holds(slope * part + rest) for part in newest.parts)
        if newest.kind == "floordiv" and (divisor := newest.parts[1].number):
            product = newest.parts[0] - (divisor - 1 if rises else 0)
            # The claim times the divisor is a multiple of it, so may be rounded up to one.
            return holds(slope * product + rest * divisor + (divisor - 1))
        bounds = newest.lower if rises else newest.upper
        return any(holds(slope * bound + rest) for bound in bounds if not _may_wrap(bound))

    return holds(claim)


def _may_wrap(polynomial: Polynomial) -> bool:
    """A proof is about whole numbers, so the next product must not overflow."""
    return any(abs(factor) >= 2**31 for factor in polynomial.terms.values())
