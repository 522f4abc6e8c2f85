"""Asking the solver, within a limit."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import bitwuzla
from bitwuzla import Kind

from ..answer import IN_TIME
from .terms import Term

# Roughly the gates that an operation of some width becomes, as a multiple of the width's square.
_GATES = {
    Kind.BV_MUL: 1,
    Kind.BV_UDIV: 2,
    Kind.BV_UREM: 2,
    Kind.FP_ADD: 4,
    Kind.FP_MUL: 8,
    Kind.FP_FMA: 20,
    Kind.FP_DIV: 30,
    Kind.FP_SQRT: 100,
}
_FEW_GATES = 4_000
_FEW_POLLS = 10_000
"""How often the solver may ask whether to stop, which is a measure of its work."""


class Exhausted(Exception):
    """The effort is spent. The message says on what."""


class Effort:
    """How much may be spent: some seconds, or with `None` a little, whatever the machine's load."""

    def __init__(self, seconds: float | None) -> None:
        self.is_fixed = seconds is None
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self._steps = 2_000 if seconds is None else 500_000
        self._polls: float = _FEW_POLLS if seconds is None else math.inf
        # The solver cannot be stopped while it turns a formula into gates.
        self._gates = 60_000 if seconds is None else min(100_000 + 150_000 * seconds, 5_000_000)
        self._limit = "within a small effort" if seconds is None else IN_TIME

    @property
    def _is_spent(self) -> bool:
        return self._polls < 0 or time.monotonic() > self._deadline

    def step(self, count: int = 1) -> None:
        """Counts operations on scalars that were turned into terms."""
        self._steps -= count
        if self._steps < 0 or time.monotonic() > self._deadline:
            raise Exhausted(f"the program is too long to be unrolled {self._limit}")

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """For a search that may be given up: it gets a small effort, and ends quietly."""
        before = self._polls
        self._polls = allowed = min(before, 4 * _FEW_POLLS)
        with suppress(Exhausted):
            yield
        self._polls = before - (allowed - self._polls)

    def solve(
        self,
        condition: Term,
        *,
        for_all: Sequence[Term] = (),
        guesses: Iterable[dict[Term, Term]] = (),
    ) -> Model | None:
        """Values for which it holds, whatever those of `for_all` are, or `None` if there are none.

        `guesses` are values for some variables, which are tried first if the question is large.
        """
        if condition.is_false:
            return None
        terms = condition.terms
        condition, gates = _with_axioms(condition)
        self._polls -= min(gates // 1_000, 100) + 1
        if self._is_spent:
            raise Exhausted(f"the solver did not decide {self._limit}")
        if for_all:
            condition = terms.for_all(for_all, condition)
        elif gates > _FEW_GATES:
            for guess in guesses:
                rest, left = _with_axioms(terms.substitute(condition, guess))
                if not rest.is_false and left < gates // 2:
                    pinned = terms.all(variable.equals(value) for variable, value in guess.items())
                    if model := self._solve(rest & pinned):
                        return model
        if gates > self._gates:
            raise Exhausted(f"there is too much arithmetic for the solver to decide {self._limit}")
        return self._solve(condition)

    def _solve(self, condition: Term) -> Model | None:
        terms = condition.terms
        options = bitwuzla.Options()
        options.set(bitwuzla.Option.PRODUCE_MODELS, True)
        solver = bitwuzla.Bitwuzla(terms.manager, options)
        raised: list[BaseException] = []
        stops = self._stops(raised)
        next(stops)
        solver.configure_terminator(stops.__next__)
        solver.assert_formula(condition.node)
        result = solver.check_sat()
        if raised:
            raise raised[0]
        if result == bitwuzla.Result.UNKNOWN:
            raise Exhausted(f"the solver did not decide {self._limit}")
        return Model(solver) if result == bitwuzla.Result.SAT else None

    def _stops(self, raised: list[BaseException]) -> Iterator[bool]:
        """Whether to stop, each time the solver asks.

        The solver ignores an exception, and a function would get Ctrl-C's before its `try`.
        """
        try:
            while True:
                self._polls -= 1
                yield self._is_spent
        except GeneratorExit:
            return
        except BaseException as error:
            raised.append(error)
        while True:
            yield True


class Model:
    """Values of the variables."""

    def __init__(self, solver: Any) -> None:
        self._solver = solver

    def bits(self, term: Term) -> int:
        """The unsigned value of a bit vector."""
        return int(self._solver.get_value(term.node).value(2), 2)

    def holds(self, condition: Term) -> bool:
        """The value of a truth value."""
        return bool(self._solver.get_value(condition.node).is_true())


def _with_axioms(condition: Term) -> tuple[Term, int]:
    """With what is known of the functions in it, and an estimate of its size."""
    axioms = condition.terms.axioms
    gates, seen, pending = 0, {condition.node}, [condition.node]
    while pending:
        node = pending.pop()
        gates += 4
        if (factor := _GATES.get(node.kind())) is not None:
            sort = node.sort()
            gates += factor * (sort.bv_size() if sort.is_bv() else sort.fp_sig_size()) ** 2
        if node in axioms:
            condition &= axioms[node]
        new = set(node.children()) - seen
        seen |= new
        pending += new
    return condition, gates
