"""Results that an operation leaves open: a NaN's payload, the sign of a zero, an approximation.

The output of a pipeline has to be right however it chooses, so each of its choices is a variable.
The input may choose whatever makes that so. It follows the output's like choices, and if that
proves nothing, its choices become variables too, for the solver to quantify.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass

from ..formulas.floats import Float
from ..formulas.terms import Term, Terms

_MOST_COMPARED = 16


@dataclass(frozen=True, eq=False)
class _Choice:
    kind: str
    operation: str
    flags: frozenset[str]
    subject: Term
    """What is chosen about."""
    value: Term
    usual: Term
    """Whether it is made as the interpreter makes it."""
    matters: Term


class Choices:
    """Those of one run of one program.

    With `leader`, they follow that run's: those of the same operation, or if `widely` of any.
    """

    def __init__(
        self, terms: Terms, leader: Choices | None = None, *, widely: bool = False
    ) -> None:
        self._terms, self._leader, self._widely = terms, leader, widely
        self._made: list[_Choice] = []
        self._by_subject: dict[tuple[str, Term], list[_Choice]] = defaultdict(list)
        self._followed = Counter[tuple[str, Term]]()
        self.is_quantified = False
        """Whether signs and payloads are variables, although there is a leader."""
        self.approximates = False
        """Whether other arithmetic on floats than is written would be right too."""
        self.reads_payloads = False
        """Whether the program looks at the bits of a NaN that it has computed."""

    def payload(self, result: Float) -> Float:
        """`result`, with any payload if it is a NaN."""
        bits = self._choose("payload", "", result.term, result.payload, result.is_nan)
        return Float(result.format, result.term, bits)

    def sign(self, operation: str, result: Float, when: Term) -> Float:
        """`result`, a zero whose sign is open `when` something holds."""
        if when.is_false:
            return result
        flip = self._choose("sign", operation, result.term, self._terms.constant(0, 1), when)
        return (-result).where(when & flip.equals(1), result)

    def number(self, operation: str, result: Term, when: Term) -> Term:
        """`result`, or any integer `when` something holds."""
        if when.is_false:
            return result
        return when.select(self._choose("number", operation, result, result.like(0), when), result)

    def approximation(self, operation: str, flags: frozenset[str], exact: Float) -> Float:
        """Anything at all in the output. In the input it is `exact`, or what the output has."""
        self.approximates = True
        if self._leader is None:
            free = Float.from_bits(self._terms.variable(exact.format.width), exact.format).term
        else:
            free = self._follow("approximation", operation, flags, exact.term, exact.term)
        usual, matters = free.equals(exact.term), self._terms.false
        self._note(_Choice("approximation", operation, flags, exact.term, free, usual, matters))
        return Float(exact.format, free, exact.payload)

    def _choose(self, kind: str, operation: str, about: Term, usual: Term, when: Term) -> Term:
        flags = frozenset[str]()
        if self._leader is None or self.is_quantified:
            value = self._terms.variable(usual.width)
        else:
            value = self._follow(kind, operation, flags, about, usual)
        self._note(_Choice(kind, operation, flags, about, value, value.equals(usual), when))
        return value

    def _note(self, choice: _Choice) -> None:
        self._made.append(choice)
        self._by_subject[choice.kind, choice.subject].append(choice)

    def _follow(
        self, kind: str, operation: str, flags: frozenset[str], subject: Term, usual: Term
    ) -> Term:
        assert self._leader is not None
        same = [each for each in self._leader._by_subject[kind, subject] if each.flags <= flags]
        same = [each for each in same if each.value.width == usual.width]
        if same:
            self._followed[kind, subject] += 1
            return same[min(self._followed[kind, subject], len(same)) - 1].value
        if len(self._leader._made) > 3 * _MOST_COMPARED or (kind == "payload" and not self._widely):
            return usual
        for each in self._leader._made:
            is_alike = each.kind == kind and (self._widely or each.operation == operation)
            is_same_type = (
                each.subject.node.sort() == subject.node.sort() and each.value.width == usual.width
            )
            if is_alike and is_same_type and each.flags <= flags:
                usual = subject.equals(each.subject).select(each.value, usual)
        return usual

    def _relevant(self) -> list[_Choice]:
        return [each for each in self._made if self.reads_payloads or each.kind != "payload"]

    @property
    def exist(self) -> bool:
        """Whether the program's results may depend on any."""
        return bool(self._relevant())

    def are_usual(self) -> Term:
        """Whether all are made as the interpreter makes them."""
        return self._terms.all(each.usual for each in self._relevant())

    def matter(self) -> Term:
        """Whether a sign or a payload is open."""
        return self._terms.any(each.matters for each in self._relevant())

    def variables(self) -> list[Term]:
        """The signs and payloads, if they are quantified."""
        return [each.value for each in self._relevant() if each.kind != "approximation"]
