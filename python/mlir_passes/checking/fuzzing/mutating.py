"""Small random changes to an example, which need to know nothing of its dialects."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from ...host import host_of
from ...ir.attributes import attributes_of
from ...ir.defined.table import definition_named
from ...ir.editing import create_like
from ...ir.structure import ancestors, block_of, has_body, is_used, operations_of, top_level
from ...ir.symbols import functions_of, symbols_used
from ...ir.text import to_text
from ...ir.walk import find
from ...lowering.goal import dialect_of
from .generating.builder import Unfit
from .generating.hints import Hints
from .generating.types import Type, literal, some_number

_SIBLINGS = ("i8", "i16", "i32", "i64"), ("f16", "f32", "f64")


class Mutator:
    """Changes `module` in place, often into something invalid.

    Args:
        donor: Another example, or the same, whose operations and attributes it may take.
        names: More operations that may stand for one of their dialect.
    """

    def __init__(
        self, module: Any, donor: Any, names: Sequence[str], hints: Hints, random: Random
    ) -> None:
        self._module, self._random, self._hints = module, random, hints
        self._ir, self._donated = host_of(module).ir, find(donor, "*")
        self._names = [*names, *(op.name for op in self._donated)]

    def focus(self) -> None:
        """Keeps one of the functions that nothing refers to: a lit test has many."""
        used = {name for op in find(self._module, "*") for name in symbols_used(op)}
        functions = functions_of(self._module).items()
        entries = [op for name, op in functions if name not in used and has_body(op)]
        for op in self._random.sample(entries, max(0, len(entries) - 1)):
            op.erase()

    def mutate(self) -> str:
        """Makes one change, and returns the text. Raises `Unfit` if that change has no place."""
        changes: list[Callable[[Any], None]] = [self._renumber] * 3 + [self._rewire] * 2
        changes += [self._rename, self._insert, self._insert, self._pin, self._bypass, self._borrow]
        outer = top_level(self._module)
        inner = [op for op in find(self._module, "*") if op not in outer or not len(op.regions)]
        if self._random.random() < 0.1:
            return self._retyped(self._text())
        change = self._random.choice(changes)
        for op in self._random.sample(inner, min(len(inner), 20)):
            try:
                change(op)
            except Unfit:
                continue
            return self._text()
        raise Unfit

    def _text(self) -> str:
        """Generic, since a custom printer may crash on what is invalid."""
        return to_text(self._module, print_generic_op_form=True)

    def _pick(self, options: Sequence[Any]) -> Any:
        if not options:
            raise Unfit
        return self._random.choice(options)

    def _visible(self, op: Any, type: Any) -> list[Any]:
        return [value for value in _values_before(op) if value.type == type]

    def _number_of(self, type: Type, *, is_small: bool = False) -> Any:
        if type.kind not in ("int", "index", "float") and not re.fullmatch(
            r"[su]i\d+", type.element
        ):
            raise Unfit
        number = (
            self._random.randint(-1, 4)
            if is_small
            else some_number(self._random, type, self._hints)
        )
        text = literal(number, type)
        return self._ir.Attribute.parse(f"{f'dense<{text}>' if type.container else text} : {type}")

    def _renumber(self, op: Any) -> None:
        """Puts an edge value in place of a number."""
        kinds = self._ir.IntegerAttr, self._ir.FloatAttr, self._ir.DenseElementsAttr
        numbers = [pair for pair in attributes_of(op).items() if isinstance(pair[1], kinds)]
        name, old = self._pick(numbers)
        # With operands, it is more likely an axis or a predicate than a number to compute with.
        is_small = len(op.operands) > 0 and self._random.random() < 0.7
        op.attributes[name] = self._number_of(Type.parse(str(old.type)), is_small=is_small)

    def _rewire(self, op: Any) -> None:
        """Gives it another operand, or swaps two."""
        position, operands = self._pick(range(len(op.operands))), list(op.operands)
        old = operands[position]
        new = self._pick([each for each in self._visible(op, old.type) if each != old])
        op.operands[position] = new
        if new in operands and self._random.random() < 0.5:
            op.operands[operands.index(new)] = old

    def _pin(self, op: Any) -> None:
        """Makes an operand a constant."""
        position = self._pick(range(len(op.operands)))
        type = op.operands[position].type
        own = [
            e
            for e in self._donated
            if e.name.endswith(("constant", ".const")) and "value" in e.attributes
        ]
        name = self._pick([each.name for each in own] or ["arith.constant"])
        if not op.context.is_registered_operation(name) and not own:
            raise Unfit
        value = {"value": self._number_of(Type.parse(str(type)))}
        op.operands[position] = self._create(name, [type], [], value, op).results[0]

    def _rename(self, op: Any) -> None:
        """Replaces it by another operation of its dialect."""
        if len(op.regions) or not len(op.results):
            raise Unfit
        name = self._pick([n for n in self._names if dialect_of(n) == dialect_of(op.name)])
        models = [each for each in self._donated if each.name == name]
        if not _has_verifier(op, name):
            models = [self._pick([each for each in models if _types(each) == _types(op)])]
        model = self._pick(models) if models else None
        attributes = attributes_of(model) if model else {}
        new = self._create(name, [r.type for r in op.results], list(op.operands), attributes, op)
        for old, result in zip(op.results, new.results, strict=True):
            old.replace_all_uses_with(result)
        op.erase()

    def _insert(self, op: Any) -> None:
        """Leads an operand through a copy of some operation."""
        position = self._pick(range(len(op.operands)))
        old = op.operands[position]
        simple = [e for e in self._donated if len(e.results) == 1 and not len(e.regions)]
        fitting = [each for each in simple if each.results[0].type == old.type]
        model = self._pick(fitting if fitting and self._random.random() < 0.7 else simple)
        own = model.results[0].type
        if own != old.type and not _has_verifier(op, model.name):
            raise Unfit
        types = [old.type if each.type == own else each.type for each in model.operands]
        operands = [self._pick(self._visible(op, each)) for each in types]
        if old.type in types:
            operands[self._pick([n for n, each in enumerate(types) if each == old.type])] = old
        place = {"loc": op.location, "ip": self._ir.InsertionPoint(op)}
        op.operands[position] = create_like(model, operands, [old.type], **place).results[0]

    def _bypass(self, op: Any) -> None:
        """Erases it, and gives its users earlier values."""
        if op == operations_of(block_of(op))[-1]:
            raise Unfit
        pairs = [(r, self._pick(self._visible(op, r.type))) for r in op.results if is_used(r)]
        for old, new in pairs:
            old.replace_all_uses_with(new)
        op.erase()

    def _borrow(self, op: Any) -> None:
        """Gives it an attribute that another operation has under the same name."""
        own = attributes_of(op)
        name = self._pick([each for each in own if each not in ("sym_name", "function_type")])
        others = [each.attributes[name] for each in self._donated if name in each.attributes]
        op.attributes[name] = self._pick([each for each in others if each != own[name]])

    def _retyped(self, text: str) -> str:
        """Another element type or size, throughout."""
        if self._random.random() < 0.4 and (sizes := re.findall(r"(?<=[<x])\d+(?=x)", text)):
            new = self._random.choice(("1", "1", "2", "3", "0", "?"))
            return re.sub(rf"(?<=[<x]){self._pick(sizes)}(?=x)", new, text)
        old, family = self._pick([(e, group) for group in _SIBLINGS for e in group if e in text])
        # The attributes that say how to read an operation keep their types.
        return re.sub(rf"(?<!array<)(?<![a-wyz_]){old}\b", self._pick(family), text)

    def _create(self, name: str, types: Any, operands: Any, attributes: Any, before: Any) -> Any:
        place = {"loc": before.location, "ip": self._ir.InsertionPoint(before)}
        return self._ir.Operation.create(name, types, operands, attributes, **place).operation


def _has_verifier(op: Any, name: str) -> bool:
    """Without one, only the forms that the examples have are known to be valid."""
    return bool(op.context.is_registered_operation(name) or definition_named(name, host_of(op)))


def _types(op: Any) -> tuple[list[Any], list[Any]]:
    return [each.type for each in op.operands], [each.type for each in op.results]


def _values_before(op: Any) -> Iterator[Any]:
    for each in [op, *ancestors(op)][:-1]:
        block = block_of(each)
        yield from block.arguments
        for earlier in operations_of(block):
            if earlier == each:
                break
            yield from earlier.results
