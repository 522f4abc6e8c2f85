"""One question to the solver: two runs of a function on the same arguments."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from ...ir.defined.table import definition_named
from ...ir.defined.traits import ConstantLike
from ...ir.meanings import meaning_of
from ...ir.structure import listed
from .caller import Caller
from .dialects.control.builtin import constant_like
from .dialects.control.func import call
from .differences import Difference, Run, differences, observed
from .formulas.floats import Float
from .formulas.solver import Effort, Model
from .formulas.terms import Term, Terms, Unsupported
from .running.choices import Choices
from .running.machine import Handler, Machine, Refusal, Setting, handlers
from .running.memory import MemRef
from .running.values import scalars_of
from .semantics.tracing import traced


class Scenario(NamedTuple):
    """Which runs a question is about."""

    rounds: int
    """The most that a loop makes, if its end depends on the arguments."""
    size: int
    """Of each dynamic dimension."""
    overlap: bool = False
    choices: Literal["closely", "widely", "quantified"] = "closely"
    """How the input's open results follow the output's."""


def _handler_of(name: str) -> Handler | None:
    if meaning := meaning_of(name):
        return functools.partial(traced, meaning)
    if name in handlers:
        return handlers[name]
    definition = definition_named(name)
    return constant_like if definition and ConstantLike in definition.traits else None


def _is_moderate(number: Float) -> Term:
    """Whether no product of a few such numbers overflows or vanishes."""
    bound = 2.0 ** min(2 ** (number.format.exponent - 4), 16)
    size = abs(number)
    return number.is_zero | (
        number.like(1 / bound).at_most(size) & size.at_most(number.like(bound))
    )


class Question:
    """Whether one function refines another, in a scenario."""

    def __init__(
        self, before: Any, after: Any, scenario: Scenario, effort: Effort, *, fast_math: bool
    ) -> None:
        self._effort, self._scenario = effort, scenario
        terms = self._terms = Terms()
        types = [each.type for each in listed(before.regions[0].blocks[0].arguments)]
        caller = self.caller = Caller(terms, effort, types, scenario.size, overlap=scenario.overlap)
        setting = Setting(terms, effort, scenario.rounds, _handler_of, caller.initial_state)

        def run(function: Any, choices: Choices, *, fast_math: bool) -> Run:
            machine = Machine(setting, function.parent, choices, fast_math)
            arguments = caller.values()
            machine.given = [
                b for each in arguments if isinstance(each, MemRef) for b in each.buffers
            ]
            return observed(machine, call(machine, function, arguments))

        leader = Choices(terms)
        follower = Choices(terms, leader, widely=scenario.choices == "widely")
        follower.is_quantified = scenario.choices == "quantified"
        try:
            self.after = run(after, leader, fast_math=False)
        except Refusal:
            run(before, Choices(terms), fast_math=fast_math)  # What the user wrote is named first.
            raise
        self.before = run(before, follower, fast_math=fast_math)
        old = self.before.machine
        if caller.states and (old.calls_outside or self.after.machine.calls_outside):
            raise Unsupported("uses globals, which the external functions that it calls may change")
        self._is_defined = ~old.undefined
        if fast_math:
            self._is_defined &= terms.all(~(x.is_nan | x.is_infinite) for x in caller.floats())
        if scenario.overlap:  # The rest has been asked.
            self._is_defined &= terms.any(caller.overlaps().values())
        self._counts = self._is_defined & ~terms.any(old.unfinished.values())
        states = {name: state for name, (_, state) in caller.states.items()}
        found = differences(self.before, self.after, states, fast_math=fast_math)
        self._open = list({each.when: each for each in found if not each.when.is_false}.values())

    def _solve(self, condition: Term) -> Model | None:
        return self._effort.solve(condition, guesses=self._guesses())

    def _guesses(self) -> Iterator[dict[Term, Term]]:
        yield from self._made_guesses

    @functools.cached_property
    def _made_guesses(self) -> list[dict[Term, Term]]:
        return self.caller.guesses()

    def difference(self) -> tuple[Difference, Model] | None:
        """One that some arguments show."""
        if self._scenario.choices == "quantified":
            # Any one choice has to show some difference, but not each the same.
            differs = self._counts & self._terms.any(each.when for each in self._open)
            model = self._effort.solve(differs, for_all=self.before.machine.choices.variables())
            return None if model is None else (self._open[0], model)
        while self._open:
            if model := self._solve(self._counts & self._open[0].when):
                return self._open[0], model
            del self._open[0]
        return None

    def counterexamples(self, found: Model) -> Iterator[Model]:
        """After `difference` has found one: those that the interpreter may confirm, in turn.

        Each is wrong whatever the input chooses. They grow less likely to be explained by rounding
        or by the values of unknown functions.
        """
        old, new, terms = self.before.machine, self.after.machine, self._terms
        usual = self._counts & self.caller.can_be_replayed() & new.choices.are_usual()
        usual &= ~(old.index_overflow | new.index_overflow)
        if self._scenario.choices == "quantified":
            if not old.choices.approximates:
                differs = usual & terms.any(each.when for each in self._open)
                if model := self._effort.solve(differs, for_all=old.choices.variables()):
                    yield model
            return
        usual &= ~old.choices.matter()
        outputs = (each for value in self.before.outputs.values() for each in scalars_of(value))
        is_whole = ~terms.any(each.poison for each in outputs)
        is_tame = terms.all(
            x.like(1).at_most(abs(x)) & abs(x).at_most(x.like(8)) & x.equals(x.integral("RTZ"))
            for x in self.caller.floats()
        )
        is_moderate = terms.all(map(_is_moderate, self.caller.floats()))
        is_readable = terms.all(
            (x + 16).less(33, signed=False) for x in self.caller.integers() if x.width > 5
        )
        tried = 0
        for each in self._open:
            wanted = usual & each.when
            model = found if found.holds(wanted) else self._solve(wanted)
            if model is None:
                continue
            gross = is_whole & each.is_gross()
            wishes = [is_whole, gross & is_tame, gross, is_whole & is_tame, terms.true]
            if not self._effort.is_fixed:
                wishes.insert(0, is_whole & is_readable)
            if old.choices.approximates:  # Another order may overflow elsewhere.
                wishes = [gross & is_tame, gross & is_moderate]
            for wish in dict.fromkeys(wishes):
                better = None
                with self._effort.briefly():
                    better = model if model.holds(wish) else self._solve(wanted & wish)
                if better is not None:
                    yield better
            if (tried := tried + 1) == 3:
                return

    @property
    def is_approximate(self) -> bool:
        """Whether a run of the output may be right, although it rounds in another way."""
        return self.before.machine.choices.approximates or bool(self._terms.unknown_functions)

    def unfinished(self) -> str | None:
        """Why some runs on which the input is defined were not followed to their end, if any."""
        for run in (self.before, self.after):
            for reason, when in run.machine.unfinished.items():
                if self._solve(self._is_defined & when):
                    return reason
        return None

    def is_ever_defined(self) -> bool:
        """Whether there are arguments on which the input has no undefined behaviour."""
        return self._solve(self._is_defined) is not None
