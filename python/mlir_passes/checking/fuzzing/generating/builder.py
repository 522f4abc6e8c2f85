"""Writing one function from its results backwards: each value is made when something needs it."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from ....ir.walk import matches
from .hints import Hints
from .types import INDEX, Type, Value, joined, literal, some_number

_T = TypeVar("_T")
_MOST_ARGUMENTS = 4
_DEEPEST_REGION = 2


class Unfit(Exception):
    """A recipe cannot give what was asked of it."""


class Recipe(NamedTuple):
    """How to write an operation, with whatever it takes to make that defined."""

    name: str
    gives: Callable[[Type], bool]
    write: Callable[[Builder, Type], Value]
    """Asks the builder for the operands in their order, and returns a value of the type."""


class Builder:
    """One function. `types` are those that it prefers, and `budget` is how many recipes it uses."""

    def __init__(
        self,
        random: Random,
        recipes: Sequence[Recipe],
        known: Sequence[Recipe],
        types: Sequence[Type],
        hints: Hints,
        name: str,
    ) -> None:
        self.random, self.types, self.name = random, types, name
        self.budget = 0
        self.symbols: list[str] = []
        """The text of the globals and functions that it refers to."""
        self._recipes, self._known, self._hints = recipes, known, hints
        self._sharing = random.choice((0.15, 0.4, 0.7))
        self._constants = random.choice((0.1, 0.3, 0.5))
        self._flags = random.choice((0, 0, 0, 0.4, 1, 1))
        self._favourite = random.choice((0, 0, 1, 2, 3))
        self._arguments: list[Value] = []
        self._blocks: list[tuple[list[str], list[Value]]] = [([], [])]
        self._producers: list[str | None] = []
        self._operands: list[Value] = []
        self._last_operands: list[Value] = []
        self._cousins: list[Value] = []
        """The operands of a producer that was asked for, which a pattern may want to meet again."""
        self._made: dict[object, list[tuple[object, str]]] = {}
        self._risky: Sequence[Recipe] = ()
        self._is_nested = False
        self._numbers = itertools.count()

    def be_reckless(self, risky: Sequence[Recipe]) -> None:
        """Divides and shifts by what may be poison, mostly of constants, which analyses follow."""
        self._risky, self._constants, self._sharing, self._flags = risky, 0.9, 0.1, 1

    def chance(self, probability: float) -> bool:
        """True, this often."""
        return self.random.random() < probability

    def pick(self, options: Sequence[_T]) -> _T:
        """One of them. With none, the recipe is `Unfit`."""
        if not options:
            raise Unfit
        return self.random.choice(options)

    def flag(self, *options: str) -> str:
        """One of these promises, or nothing. Some functions make many, and most make none."""
        if not (options and self.chance(self._flags)):
            return ""
        return options[self._favourite % len(options)] if self.chance(0.8) else self.pick(options)

    def element(self, fits: Callable[[Type], bool], others: Sequence[str] = ()) -> str:
        """An element type that fits: as a rule one that the function has, or else one of these."""
        own = [each.element for each in self.types if fits(each.scalar)]
        rest = [each for each in others if fits(Type(each))]
        return self.pick(own if own and (not rest or self.chance(0.8)) else rest)

    def fresh(self, type: Type) -> Value:
        """A name that nothing has yet."""
        return Value(f"%v{next(self._numbers)}", type)

    def line(self, text: str) -> None:
        """Adds an operation without results."""
        self._blocks[-1][0].append(text)

    def emit(self, type: Type, text: str, *, is_shared: bool = True) -> Value:
        """Adds an operation with one result, which others may use too if it `is_shared`."""
        return self.emit_all([type], text, is_shared=is_shared)[0]

    def emit_all(self, types: Sequence[Type], text: str, *, is_shared: bool = True) -> list[Value]:
        """`emit`, for any number of results."""
        results = [self.fresh(type) for type in types]
        self.line(f"{joined(results)} = {text}" if results else text)
        self._blocks[-1][1].extend(results if is_shared else ())
        return results

    @contextlib.contextmanager
    def block(self, *arguments: Value) -> Iterator[list[str]]:
        """Within it, operations go into the list that it gives, and may use `arguments`."""
        if len(self._blocks) > _DEEPEST_REGION + 1:
            raise Unfit
        self._blocks.append(([], list(arguments)))
        self._producers = []
        try:
            yield self._blocks[-1][0]
        finally:
            self._blocks.pop()

    @contextlib.contextmanager
    def function(self, arguments: Sequence[Value]) -> Iterator[list[str]]:
        """`block`, for the body of another function, which sees only its own arguments."""
        if self._is_nested:
            raise Unfit
        outer = self._blocks, self._arguments
        self._blocks, self._arguments, self._is_nested = [([], [])], list(arguments), True
        self._producers = []
        try:
            yield self._blocks[0][0]
        finally:
            (self._blocks, self._arguments), self._is_nested = outer, False

    def number(self, type: Type) -> float:
        """An edge of the type's elements, or a number that the pass mentions."""
        return some_number(self.random, type, self._hints)

    def attribute(self, type: Type, number: Callable[[], float] | None = None) -> str:
        """The text of a constant, with its type."""
        count = 1 if type.size > 8 or self.chance(0.6) else type.size
        items = [literal(number() if number else self.number(type), type) for _ in range(count)]
        for size in reversed(type.shape if count > 1 else ()):
            items = [f"[{joined(items[n : n + size])}]" for n in range(0, len(items), size)]
        return f"dense<{items[0]}> : {type}" if type.container else f"{items[0]} : {type}"

    def constant(self, type: Type, number: Callable[[], float] | None = None) -> Value:
        """An `arith.constant`."""
        return self.emit(type, f"arith.constant {self.attribute(type, number)}")

    def index(self, number: int) -> Value:
        """This number as an `index`."""
        return self.emit(INDEX, f"arith.constant {number} : index", is_shared=False)

    def below(self, limit: int) -> Value:
        """An `index` from 0 to `limit - 1`, which may depend on the arguments."""
        if limit == 1 or self.chance(0.6):
            return self.index(self.random.randrange(limit))
        text = f"arith.remui {self.value(INDEX)}, {self.index(limit)} : index"
        return self.emit(INDEX, text)

    def again(self, key: object, make: Callable[[], str]) -> str:
        """As often as not what an earlier call with this key made, if its values are visible."""
        made = self._made.setdefault(key, [])
        earlier = [text for home, text in made if any(home is each for each in self._blocks)]
        if earlier and self.chance(0.5):
            return self.pick(earlier)
        made.append((self._blocks[-1], text := make()))
        return text

    @property
    def is_outermost(self) -> bool:
        """Whether it writes into the function's own block, where effects have one order."""
        return len(self._blocks) == 1 and not self._is_nested

    def value(self, type: Type, safe: Callable[[], float] | None = None) -> Value:
        """An operand. `safe` gives the constants for which its user is defined, to be preferred."""
        self._operands.append(value := self._choose(type, safe))
        return value

    def _choose(self, type: Type, safe: Callable[[], float] | None) -> Value:
        producer = self._producers.pop(0) if self._producers else None
        has_constants = type.kind in ("int", "index", "float") and type.container != "memref"
        if producer == "arith.constant" and has_constants:
            return self.constant(type, safe if self.chance(0.5) else None)
        if producer is not None:
            fitting = [r for r in self._known if matches(r.name, [producer]) and r.gives(type)]
            value = self.follow(self.pick(fitting), type)
            self._cousins = self._last_operands
            return value
        cousins = [each for each in self._cousins if each.type == type]
        if cousins and self.is_outermost and self.chance(0.45):
            return self.pick(cousins)
        if safe and (risky := [each for each in self._risky if each.gives(type)]):
            return self.follow(self.pick(risky), type)
        if safe and has_constants and self.chance(0.4):
            return self.constant(type, safe)
        inner = [value for _, values in self._blocks[1:] for value in values if value.type == type]
        visible = [v for v in (*self._arguments, *self._blocks[0][1]) if v.type == type] + inner
        if visible and self.chance(self._sharing):
            return self.pick(visible)
        if self.budget > 0 and self.chance(0.7):
            with contextlib.suppress(Unfit):
                return self.computed(type)
        if inner and self.chance(0.8):
            return self.pick(inner)
        if has_constants and self.chance(self._constants):
            return self.constant(type)
        if self._is_nested:
            return self.constant(type) if has_constants and not visible else self.pick(visible)
        if visible and len(self._arguments) >= _MOST_ARGUMENTS:
            return self.pick(visible)
        self._arguments.append(self.fresh(type))
        return self._arguments[-1]

    def computed(self, type: Type) -> Value:
        """The result of a new operation."""
        return self.follow(self.pick([each for each in self._recipes if each.gives(type)]), type)

    def result(self, type: Type) -> Value:
        """What a region yields: computed if that can be, so that the region does something."""
        with contextlib.suppress(Unfit):
            if self.budget > -2:
                return self.computed(type)
        return self.value(type)

    def follow(self, recipe: Recipe, type: Type, producers: Sequence[str | None] = ()) -> Value:
        """Writes a recipe, whose operands come from operations of these names."""
        self.budget -= 1
        outer = self._producers, self._operands
        self._producers, self._operands = list(producers), []
        try:
            return recipe.write(self, type)
        finally:
            is_flat = not any(self._is_inner(each) for each in self._operands)
            self._last_operands = self._operands if is_flat else []
            self._producers, self._operands = outer

    def _is_inner(self, value: Value) -> bool:
        return value not in self._arguments and value not in self._blocks[0][1]

    def finish(self, roots: Sequence[Value]) -> str:
        """The function that returns `roots`, and now and then a value that so has two uses."""
        lines, values = self._blocks[0]
        results = [*roots, *([self.pick(values)] if values and self.chance(0.15) else [])]
        results = [each for each in dict.fromkeys(results) if each.type.container != "memref"]
        arguments = joined([f"{each}: {each.type}" for each in self._arguments])
        types = joined([each.type for each in results])
        end = f"func.return {joined(results)} : {types}" if results else "func.return"
        head = f"func.func @{self.name}({arguments}) -> ({types})"
        return "\n".join([*self.symbols, f"{head} {region([*lines, end])}"])


def region(lines: Sequence[str]) -> str:
    """These operations between braces."""
    return "\n".join(["{", *lines, "}"])
