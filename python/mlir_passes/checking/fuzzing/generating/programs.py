"""Whole programs: which few recipes and types each one uses."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from ....ir.walk import matches
from ....lowering.goal import dialect_of
from . import buffers, control, linalg, scalars, shaped
from .builder import Builder, Recipe, Unfit
from .hints import Hints
from .types import BOOL, INDEX, Type

RECIPES = (*scalars.RECIPES, *control.RECIPES, *shaped.RECIPES, *buffers.RECIPES, *linalg.RECIPES)
DIALECTS = tuple(dict.fromkeys(each.name.partition(".")[0] for each in RECIPES))

_CONTAINERS = {"vector": "vector", "tensor": "tensor", "linalg": "tensor", "memref": "memref"}
_STRUCTURES = {"scf", "cf", "func", "affine", "vector", "tensor", "memref", "linalg"}
"""The dialects whose programs need `arith` to compute anything."""
_WRAPPING = "arith.addi", "arith.subi", "arith.muli"
_INTEGERS = "i8", "i8", "i16", "i32", "i32", "i32", "i64", "i64", "i1"
_FLOATS = "f32", "f32", "f32", "f64", "f16"
_SHAPES = (4,), (4,), (1,), (3,), (8,), (2, 3), (2, 2), (4, 1), (1, 4), (2, 4), (2, 1, 3)


class Target(NamedTuple):
    """What a pattern is tried on, and what its code mentions."""

    roots: tuple[str, ...]
    operands: tuple[str | None, ...]
    hints: Hints


class Generator:
    """Writes functions of the operations of `dialects`, round the `targets` if there are any.

    Each uses only a few kinds of operation and type, since a rewrite needs them to meet.

    Args:
        known: All the recipes that the host can read.
        own_types: The types of the user's dialects.
    """

    def __init__(
        self,
        known: Sequence[Recipe],
        dialects: Sequence[str],
        targets: Sequence[Target] = (),
        hints: Hints = Hints(),  # noqa: B008
        own_types: Sequence[Type] = (),
    ) -> None:
        self._known, self._hints, self._own_types = known, hints, own_types
        self._by_dialect = {d: [r for r in known if dialect_of(r.name) == d] for d in dialects}
        self._by_dialect = {name: each for name, each in self._by_dialect.items() if each}
        self._arith = [each for each in known if dialect_of(each.name) == "arith"]
        rooted = [(t, [r for r in known if matches(r.name, t.roots)]) for t in targets]
        self._targets = [(target, roots) for target, roots in rooted if roots]

    def function(self, random: Random, name: str = "f") -> str:
        """The text of a function and of the symbols that it uses. It is valid as a rule."""
        for _ in range(100):
            try:
                return self._function(random, name)
            except Unfit:
                continue
        raise Unfit

    def _function(self, random: Random, name: str) -> str:
        target, roots = random.choice(self._targets) if self._targets else (None, [])
        hints = target.hints if target else self._hints
        hinted = [each for each in self._known if each.name in hints.names]
        recipes = self._some_recipes(random)
        if hinted and random.random() < 0.7:
            recipes = random.sample(hinted, min(len(hinted), 4)) + recipes[: random.randrange(3)]
        recipes += random.sample(roots, min(len(roots), random.randrange(2)))
        first = random.choice(roots or recipes)
        dialects = {dialect_of(each.name) for each in (first, *recipes)}
        if dialects & _STRUCTURES and random.random() < 0.7:
            recipes += random.sample(self._arith, min(len(self._arith), 6))
        types = self._some_types(random, dialects, is_targeted=bool(target or hinted))
        b = Builder(random, recipes, self._known, types, hints, name)
        b.budget = random.choice((1, 2, 3, 4) if target else (2, 3, 4, 6, 9))
        if dialect_of(first.name) in ("arith", "index") and not target and b.chance(0.25):
            b.be_reckless(
                [each for each in self._by_dialect.get("arith", ()) if each.name in _WRAPPING]
            )
        fitting = [each for each in types if first.gives(each)]
        producers = list(target.operands if target else ())
        if hinted and not producers and b.chance(0.6):
            producers = [None] * b.pick((0, 0, 1)) + [b.pick(hinted).name]
        results = [b.follow(first, b.pick(fitting), producers)]
        for recipe in random.sample(recipes, min(len(recipes), 2)):
            if b.budget > 0 and (fitting := [each for each in types if recipe.gives(each)]):
                results.append(b.follow(recipe, b.pick(fitting)))
        return b.finish(results)

    def _some_recipes(self, random: Random) -> list[Recipe]:
        groups = list(self._by_dialect.values()) or [self._arith]
        groups = random.choices(
            groups, [len(each) ** 0.5 for each in groups], k=random.randint(1, 3)
        )
        return [random.choice(random.choice(groups)) for _ in range(random.choice((1, 2, 3, 5, 8)))]

    def _some_types(self, random: Random, dialects: set[str], *, is_targeted: bool) -> list[Type]:
        elements = [Type(random.choice(_INTEGERS)), Type(random.choice(_FLOATS))]
        for extra, probability in (
            (INDEX, 0.5),
            (BOOL, 0.3),
            (Type(random.choice(_INTEGERS)), 0.3),
        ):
            elements += [extra] * (random.random() < probability)
        containers = [each for name, each in _CONTAINERS.items() if name in dialects]
        takes_buffers = "affine" in dialects or "memref" in self._by_dialect
        if takes_buffers and dialects & {"affine", "scf", "linalg"} and random.random() < 0.4:
            containers.append("memref")
        if is_targeted and random.random() < 0.25:  # What handles scalars often forgets the rest.
            containers.append(random.choice(("vector", "vector", "tensor")))
        shape = random.choice(_SHAPES)
        types = elements + [Type(e.element, each, shape) for each in containers for e in elements]
        if "complex" in dialects:
            types.append(Type(random.choice(("complex<f32>", "complex<f64>"))))
        if not dialects <= set(DIALECTS):
            own = self._own_types or [Type(each.element, "tensor", shape) for each in elements]
            types += random.sample(own, min(len(own), 3))
        return types
