"""Recipes that nobody wrote: from a Python dialect's classes, or guessed from a name.

Both try a form of the operation by itself, and keep it if the verifier does.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from random import Random
from typing import Any

from ....host import host_of
from ....ir.defined.constraints import AnyOf, Bound, Constraint, Variable
from ....ir.defined.records import DialectDefinition, Field, OperationDefinition
from ....ir.defined.table import storage_of
from ....ir.defined.traits import IsTerminator
from ....ir.text import parse
from .builder import Builder, Recipe, Unfit, region
from .types import INDEX, Type, Value, joined, literal

_ATTEMPTS = 12
_SCALARS = "i1", "i8", "i16", "i32", "i64", "index", "f16", "f32", "f64"
_SHAPES = (6,), (2, 3), (3, 2), (2, 2)
_USUAL = [
    *map(Type, _SCALARS),
    *(
        Type(element, container, shape)
        for container in ("tensor", "vector", "memref")
        for element in ("i32", "f32", "f64")
        for shape in _SHAPES
    ),
]
_RARE = "si8", "ui8", "si32", "ui32", "complex<f32>", "tensor<*xf64>", "bf16"
_ATTRIBUTES = "unit", "true", '"a"', "[0, 1]", "array<i64: 1, 0>", "array<i32: 0>", "2.0 : f32"


class Derived:
    """The recipes of one context."""

    def __init__(self, context: Any, dialects: Sequence[DialectDefinition], random: Random) -> None:
        self._context, self._ir, self._dialects = context, host_of(context).ir, dialects
        self._is_valid = functools.cache(self._verifies)
        self._parsed = functools.cache(self._parse)
        self._own_attributes: list[str] = []
        self._own_attributes = self._instances("attributes", random)
        self.types = [*map(Type, self._instances("types", random))]
        """Those that the dialects define, and those that their operations take."""
        operations = [each for dialect in dialects for each in dialect.operations.values()]
        fields = [f for each in operations for f in (*each.operands.fields, *each.results.fields)]
        for constraint in dict.fromkeys(each.constraint for each in fields):
            named = [Type.parse(text) for text in _named_by(constraint)]
            usual = [each for each in (*_USUAL, *named) if self._fits(constraint, each)]
            self.types += usual or [t for t in map(Type, _RARE) if self._fits(constraint, t)]
        self.types = list(dict.fromkeys(self.types))
        self._terminators = [each.name for each in operations if IsTerminator in each.traits]
        self.recipes = [
            Recipe(each.name, partial(self._gives, each), partial(self._write, each))
            for each in operations
            if each.name not in self._terminators
        ]

    def guessed(self, name: str) -> Recipe:
        """For an operation that may have operands and a result of one type, and nothing else."""

        def counts(type: Type) -> list[int]:
            forms = {n: f'"{name}"({{}}) : ({joined([type] * n)}) -> {type}' for n in (2, 1, 3)}
            return [n for n, form in forms.items() if self._is_valid(form, (type,) * n, 1)]

        def write(b: Builder, type: Type) -> Value:
            operands = [b.value(type) for _ in range(b.pick(counts(type)[:1]))]
            signature = f"({joined([type] * len(operands))}) -> {type}"
            return b.emit(type, f'"{name}"({joined(operands)}) : {signature}')

        return Recipe(name, lambda type: bool(counts(type)), write)

    def _verifies(self, form: str, operands: tuple[Type, ...], results: int) -> bool:
        names = [f"%a{position}" for position in range(len(operands))]
        arguments = joined([f"{name}: {type}" for name, type in zip(names, operands, strict=True)])
        op = f"%r:{results} = " * bool(results) + form.replace("{}", joined(names), 1)
        try:
            parse(f"func.func @f({arguments}) {region([op, 'func.return'])}", self._context)
        except self._ir.MLIRError:
            return False
        return True

    def _parse(self, text: str) -> Any:
        """An attribute, or a type as such, or `None`."""
        for parser in (self._ir.Type, self._ir.Attribute):
            with contextlib.suppress(self._ir.MLIRError):
                return parser.parse(text, self._context).maybe_downcast()
        return None

    def _as_attribute(self, text: str) -> Any:
        value = self._parsed(text)
        return self._ir.TypeAttr.get(value) if isinstance(value, self._ir.Type) else value

    def _fits(self, constraint: Constraint, type: Type, bound: Bound | None = None) -> bool:
        parsed = self._parsed(str(type))
        return parsed is not None and constraint.accepts(parsed, {} if bound is None else bound)

    def _instances(self, table: str, random: Random) -> list[str]:
        """Some of the dialects' types or attributes, with parameters that their classes accept."""
        made: list[str] = []
        for kind in (each for d in self._dialects for each in getattr(d, table).values()):
            found: dict[str, None] = {}
            for _ in range(8 * _ATTEMPTS):
                texts = [f"{random.choice((0, 1, 2, 3, 4, 8, 8, 16, 32))} : i64" for _ in "123"]
                texts += ["0.5 : f64", *_SCALARS, *made]
                with contextlib.suppress(Exception):  # The user's verifier may raise anything.
                    chosen = [self._attribute(each, texts, random, {}) for each in kind._fields]
                    instance = kind.get(*map(self._as_attribute, chosen), context=self._context)
                    if table == "types":
                        storage_of(instance)
                    found[str(instance)] = None
            made += list(found)[:8]
        return made

    def _attribute(self, field: Field, likely: Sequence[str], random: Random, bound: Bound) -> str:
        rest = [*_named_by(field.constraint), *self._own_attributes, *_ATTRIBUTES, *_SCALARS]
        for text in (*random.sample(likely, len(likely)), *random.sample(rest, len(rest))):
            value = self._as_attribute(text)
            if value is not None and field.constraint.accepts(value, bound):
                return text
        raise Unfit

    def _gives(self, definition: OperationDefinition, type: Type) -> bool:
        results = definition.results.fields
        return not results or any(self._fits(each.constraint, type) for each in results)

    def _write(self, definition: OperationDefinition, b: Builder, type: Type) -> Value:
        for _ in range(_ATTEMPTS):
            try:
                operands, attributes, results = self._form(definition, b, type)
            except (Unfit, ValueError):
                continue
            signature = f"{{{joined(attributes)}}} : ({joined(operands)}) -> ({joined(results)})"
            head = f'"{definition.name}"'
            if results and type not in results:
                continue
            if definition.regions or self._is_valid(
                f"{head}({{}}) {signature}", tuple(operands), len(results)
            ):
                values = joined([b.value(each) for each in operands])
                regions = self._regions(definition, b, operands, results)
                made = b.emit_all(results, f"{head}({values}) {regions} {signature}")
                return b.pick([each for each in made if each.type == type] or [b.value(type)])
        raise Unfit

    def _form(
        self, definition: OperationDefinition, b: Builder, wanted: Type
    ) -> tuple[list[Type], list[str], list[Type]]:
        """The types of the operands, the attributes, and the types of the results."""
        bound: Bound = {}
        types: dict[str, list[Type]] = {}
        given: dict[str, list[Any]] = {}
        attributes = []
        results = definition.results.fields
        chosen = b.pick([f for f in results if self._fits(f.constraint, wanted)] or [None])
        if chosen is not None:
            self._fits(chosen.constraint, wanted, bound)
        for each in definition.operands.fields:
            types[each.name] = [self._type(each, b, wanted, bound) for _ in range(_count(each, b))]
            given[each.name] = [self._parsed(str(type)) for type in types[each.name]]
        for each in definition.attributes:
            if _count(each, b):
                likely = self._likely(each, b, wanted, is_value=not definition.operands.fields)
                text = self._attribute(each, likely, b.random, bound)
                attributes.append(f"{each.name} = {text}")
                given[each.name] = [self._as_attribute(text)]
        for each in results:
            if each.specifier.infer is not None:
                inferred = definition.infer(each, given, self._context)
                types[each.name] = [Type.parse(str(type)) for type in inferred]
            elif each is chosen:
                types[each.name] = [wanted]
            else:
                types[each.name] = [self._type(each, b, wanted, bound)]
        for segments in (definition.operands, definition.results):
            if segments.sizes_name:
                sizes = joined([len(types[each.name]) for each in segments.fields])
                attributes.append(f"{segments.sizes_name} = array<i32: {sizes}>")
        operands = [type for each in definition.operands.fields for type in types[each.name]]
        return operands, attributes, [type for each in results for type in types[each.name]]

    def _type(self, field: Field, b: Builder, wanted: Type, bound: Bound) -> Type:
        if field.constraint.is_determined(bound.keys()):
            return Type.parse(str(field.constraint.build(bound, self._context)))
        similar = [each for each in self.types if each.element == wanted.element]
        likely = [wanted, wanted.shaped(*wanted.shape[::-1]), *similar[:: b.pick((1, -1))]]
        pools = [[wanted], likely, b.types, self.types][b.pick((0, 0, 1, 2, 3)) :]
        for pool in pools:
            for each in b.random.sample(pool, len(pool)):
                if self._fits(field.constraint, each, trial := dict(bound)):
                    bound.update(trial)
                    return each
        raise Unfit

    def _likely(self, field: Field, b: Builder, wanted: Type, *, is_value: bool) -> list[str]:
        """A constant's value is often an edge. A parameter, such as a shift, is mostly small."""
        stored = Type.parse(str(storage_of(self._parsed(str(wanted)))))
        is_numeric = stored.kind in ("int", "index", "float")
        if field.python_type is not None or not is_numeric:
            integer = b.pick((0, 1, 2, 3, 4, 7, 8, -1))
            if stored.kind in ("int", "index") and b.chance(0.8 if is_value else 0.3):
                integer = int(literal(b.number(stored), stored if is_value else Type("i8")))
            real = b.number(Type("f64"))
            real_text = literal(real if math.isfinite(real) else 1, Type("f64"))
            return [f"{integer} : i64", f"{real_text} : f64", b.pick(("true", "false"))]
        if stored.container == "memref":
            stored = stored._replace(container="tensor")
        return [b.attribute(stored), b.attribute(stored.scalar)]

    def _regions(
        self, definition: OperationDefinition, b: Builder, given: list[Type], results: list[Type]
    ) -> str:
        """A guess: blocks that take what a loop or a map would, and yield the results."""
        texts = ["{}"] * definition.region_count
        for position in range(len(definition.regions)):
            types = b.pick(([], given, results, [INDEX, *results], [e.scalar for e in given]))
            arguments = [b.fresh(each) for each in types]
            with b.block(*arguments) as lines:
                b.line(f"^bb0({joined([f'{each}: {each.type}' for each in arguments])}):")
                if self._terminators:
                    kinds = b.pick((results, results, [each.scalar for each in results]))
                    values = joined([b.result(each) for each in kinds])
                    b.line(f'"{b.pick(self._terminators)}"({values}) : ({joined(kinds)}) -> ()')
            texts[position] = region(lines)
        return f"({joined(texts)})" if texts else ""


def _count(field: Field, b: Builder) -> int:
    return b.pick({"single": (1,), "optional": (0, 1), "variadic": (0, 1, 2, 2, 3)}[field.count])


def _named_by(constraint: Constraint) -> Iterator[str]:
    """The text of each type or attribute that a constraint spells out."""
    if isinstance(constraint, AnyOf):
        yield from (text for each in constraint.options for text in _named_by(each))
    elif isinstance(constraint, Variable):
        yield from _named_by(constraint.limit)
    elif text := constraint.only_text():
        yield text
