"""Translating the operations of Python dialects in a text, to the generic form and back."""

from __future__ import annotations

import heapq
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..defined.constraints import unwrapped
from ..defined.records import DialectDefinition, Field, OperationDefinition
from .edits import Edit, Edits
from .elements import Element, write_all
from .parts import Generic, Parts, Piece
from .scanner import COMMENT, GAP, STRING, Scanner, TextError
from .spelling import Spelling, encoded
from .templates import Templates

_AFTER_KEY = re.compile(r"[ \t]*+(?:[=,]|\})")
_HAS_PROPERTIES = re.compile(rf"[^)]*+\){GAP}<")
_BEFORE_PARENTHESIS = re.compile(rf"{GAP}\(")


class Translation:
    """One text, whose types and attributes are spelled as they are printed."""

    def __init__(self, text: str, context: Any, dialects: Mapping[str, DialectDefinition]) -> None:
        self._text = text
        self._scanner = Scanner(text)
        self._spelling = Spelling(text, context, dialects)
        self._operations = {n: op for d in dialects.values() for n, op in d.operations.items()}
        self._namespaces = "|".join(map(re.escape, dialects))
        self._inferred: dict[tuple[Any, ...], Sequence[str]] = {}

    def to_generic(self) -> Edits:
        """What MLIR needs changed before it can parse the text. Raises `TextError`."""
        bare = rf"(?<![\w$.%@^#!-])(?:{self._namespaces})\.[\w$.]++"
        names = re.compile(f"{STRING}|{COMMENT}|{bare}", re.ASCII)
        return self._translate(names, self._parsed, Edits(self._text, keeps_lines=True))

    def to_custom(self) -> str:
        """The text that MLIR has printed, in custom syntax. What is invalid stays generic."""
        names = re.compile(STRING)
        return self._translate(names, self._printed, Edits(self._text, keeps_lines=False)).result

    def _translate(
        self,
        names: re.Pattern[str],
        translate: Callable[[OperationDefinition, re.Match[str]], Sequence[Piece] | None],
        edits: Edits,
    ) -> Edits:
        """Goes through the text once. An operation's regions are skipped, and then gone into."""
        text, scanner, operations = self._text, self._scanner, self._operations
        position, templates = 0, Templates(text)
        replaced: list[tuple[int, int]] = []
        """A heap of the spans further on that belong to the operations around `position`."""
        while match := names.search(text, position):
            if replaced and replaced[0][0] <= match.start():
                position = max(position, heapq.heappop(replaced)[1])
                continue
            position = scanner.position = match.end()
            definition = operations.get(match[0].strip('"'))
            if definition and (known := templates.recall(match)):
                position = known[0]
                edits.made.append(Edit(match.start(), *known, (match.start(), position)))
            elif definition and (pieces := translate(definition, match)) is not None:
                templates.learn(match, scanner.position, pieces)
                first, *others = edits.replace(match.start(), scanner.position, pieces)
                position = first.stop
                for each in others:
                    heapq.heappush(replaced, (each.start, each.stop))
        return edits

    def _parsed(self, definition: OperationDefinition, name: re.Match[str]) -> list[Piece] | None:
        if name[0].startswith('"'):
            return self._completed(definition)
        if self._is_no_operation(name):
            return None
        try:
            if definition.syntax is None:
                raise TextError("has no assembly_format; write its generic form", name.start())
            parts = self._read(definition.syntax.elements, frozenset())
            self._complete(definition, parts, name.start())
        except TextError as error:
            raise TextError(f"custom op '{definition.name}' {error}", error.offset) from None
        return Generic.of(parts, definition).write(definition.name)

    def _read(self, elements: Sequence[Element], untyped: frozenset[str]) -> Parts:
        """In `1 : i8`, the type is the attribute's unless the format then lacks its own."""
        parts, start = Parts(self._text, untyped=untyped), self._scanner.position
        try:
            for element in elements:
                element.read(self._scanner, parts)
        except TextError as error:
            errors = [error]
            for name in reversed(parts.guessed):
                self._scanner.position = start
                try:
                    return self._read(elements, untyped | {name})
                except TextError as other:
                    errors.insert(0, other)
            raise max(errors, key=lambda each: each.offset) from None
        return parts

    def _is_no_operation(self, name: re.Match[str]) -> bool:
        """Whether the name is a key, as in `{toy.print}`, or is inside an attribute."""
        before = self._text[max(0, name.start() - 200) : name.start()]
        if before.rstrip(" \t").endswith(("<", "(", "[", ",")):
            return True
        if not (after := _AFTER_KEY.match(self._text, name.end())):
            return False
        # A region may be one operation that is only a name, and that is written with spaces.
        return not after[0].endswith("}") or before[-1:] + after[0] == "{}"

    def _generic(self) -> Generic | None:
        """What follows a string, if that is an operation's name. MLIR reports any mistake."""
        if not _BEFORE_PARENTHESIS.match(self._text, self._scanner.position):
            return None
        try:
            return Generic.read(self._scanner)
        except TextError:
            return None

    def _completed(self, definition: OperationDefinition) -> list[Piece] | None:
        """The user's generic form, with properties as attributes and with all its regions."""
        start = self._scanner.position
        if definition.is_registered or (generic := self._generic()) is None:
            return None
        required = sum(each.count == "single" for each in definition.regions)
        missing = definition.region_count - len(generic.regions)
        if missing > 0 and len(generic.regions) >= required:
            generic.regions = [*generic.regions, *["{}"] * missing]
        elif not _HAS_PROPERTIES.match(self._text, start):
            return None
        return generic.write(definition.name)

    def _printed(self, definition: OperationDefinition, name: re.Match[str]) -> list[Piece] | None:
        has_spare_region = definition.region_count > len(definition.regions)
        if not (definition.syntax or has_spare_region) or (generic := self._generic()) is None:
            return None
        generic.without_spare_region(self._text, definition)
        if definition.syntax:
            try:
                parts = generic.parts(self._text, definition)
                self._check_implied(definition, parts)
                return [definition.name, *write_all(definition.syntax.elements, parts)]
            except ValueError:
                pass
        return generic.write(definition.name)

    def _complete(self, definition: OperationDefinition, parts: Parts, offset: int) -> None:
        """Adds the types that the format leaves out."""
        values, types = parts.values, parts.types
        try:
            for field, source in definition.syntax.implied:
                types[field.name] = self._implied(definition, field, source, parts)
        except ValueError as error:
            raise TextError(str(error), offset) from None
        for field in definition.varying:
            count = len(types.setdefault(field.name, ()))
            if field.kind == "operand" and len(values.get(field.name, ())) != count:
                given = len(values.get(field.name, ()))
                raise TextError(f"has {given} values and {count} types for '{field.name}'", offset)

    def _check_implied(self, definition: OperationDefinition, parts: Parts) -> None:
        """Raises `ValueError` if a type that the format leaves out is not what it would imply."""
        expand = self._spelling.expand
        for field, source in definition.syntax.implied:
            actual, implied = (
                parts.types[field.name],
                self._implied(definition, field, source, parts),
            )
            if actual != implied and [*map(expand, actual)] != [*map(expand, implied)]:
                raise ValueError(field.name)

    def _implied(
        self,
        definition: OperationDefinition,
        field: Field,
        source: Field | str | None,
        parts: Parts,
    ) -> Sequence[str]:
        if source is not None:
            text = source if isinstance(source, str) else parts.types[source.name][0]
            return [text] * (
                1 if field.count == "single" else len(parts.values.get(field.name, ()))
            )
        inputs = {
            each.name: tuple(parts.types.get(each.name, ()))
            if each.kind == "operand"
            else tuple(filter(None, [parts.attributes.get(each.name)]))
            for each in definition.inference_inputs(field)
        }
        if (key := (definition, field.name, *inputs.values())) not in self._inferred:
            self._inferred[key] = self._infer(definition, field, inputs)
        return self._inferred[key]

    def _infer(
        self, definition: OperationDefinition, result: Field, inputs: Mapping[str, Sequence[str]]
    ) -> list[str]:
        given = {}
        for each in definition.inference_inputs(result):
            if each.count == "single" and not inputs[each.name]:
                raise ValueError(f"requires attribute {each.name!r}")
            parsed = [self._spelling.parse(text) for text in inputs[each.name]]
            given[each.name] = [*map(unwrapped, parsed)] if each.kind == "operand" else parsed
        return [*map(encoded, definition.infer(result, given, self._spelling.context))]
