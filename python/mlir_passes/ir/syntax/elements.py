"""The elements of an `assembly_format`. Each reads its part of an operation, and writes it.

`write` raises `ValueError` for an operation that its text would not stand for.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from ..defined.records import Field, Segments
from . import scanner as tokens
from .parts import Parts, Piece, function_type
from .scanner import Scanner, TextError


@dataclass(eq=False)
class Element(ABC):
    """One variable, literal, directive or optional group."""

    span: tuple[int, int] = field(default=(0, 0), kw_only=True)
    """Where it stands in the format."""
    space: str = field(default=" ", kw_only=True)
    """What is printed before it, unless it prints nothing."""

    @abstractmethod
    def read(self, scanner: Scanner, parts: Parts) -> None:
        """Moves past its text, and notes what that says."""

    @abstractmethod
    def write(self, parts: Parts) -> Sequence[Piece]:
        """Its text, without the space before it."""

    def comes_next(self, scanner: Scanner) -> bool:
        """Whether the optional group that it starts is there."""
        raise NotImplementedError

    def is_present(self, parts: Parts) -> bool:
        """Whether the operation has anything for it to print."""
        return False


@dataclass(eq=False)
class Literal(Element):
    """A keyword or punctuation. If it is empty, there is only its `space`."""

    text: str

    def __post_init__(self) -> None:
        self._token = tokens.literal(self.text)

    def read(self, scanner: Scanner, parts: Parts) -> None:
        if self.text:
            scanner.expect(self._token, f"'{self.text}'")

    def write(self, parts: Parts) -> Sequence[Piece]:
        return (self.text,)

    def comes_next(self, scanner: Scanner) -> bool:
        return scanner.sees(self._token)


@dataclass(eq=False)
class Listed(Element):
    """The values or the types of one field, or of all the operands or results."""

    of: Segments
    starts: ClassVar[re.Pattern[str]]

    def __post_init__(self) -> None:
        fields = self.of.fields
        self.name = fields[0].name if len(fields) == 1 else None
        self.is_single = len(fields) == 1 and fields[0].count == "single"
        self.is_optional = len(fields) == 1 and fields[0].count == "optional"

    @abstractmethod
    def _table(self, parts: Parts) -> dict[str, Sequence[str]]: ...

    @abstractmethod
    def _read_one(self, scanner: Scanner) -> str: ...

    def read(self, scanner: Scanner, parts: Parts) -> None:
        if self.name and self.is_single:
            self._table(parts)[self.name] = (self._read_one(scanner),)
        elif self.is_optional:
            items = [self._read_one(scanner)] if self.comes_next(scanner) else []
            self.store(items, parts, scanner.position)
        else:
            start = scanner.position
            self.store(
                scanner.separated(lambda: self._read_one(scanner), self.starts), parts, start
            )

    def store(self, items: Sequence[str], parts: Parts, offset: int) -> None:
        """Shares the items that were read at `offset` out among the fields."""
        try:
            self._table(parts).update(self.of.split(items, None))
        except ValueError as error:
            raise TextError(str(error), offset) from None

    def items(self, parts: Parts) -> list[str]:
        """Those of all its fields."""
        table = self._table(parts)
        return [item for each in self.of.fields for item in table[each.name]]

    def write(self, parts: Parts) -> Sequence[Piece]:
        if self.name and self.is_single:
            return self._table(parts)[self.name]
        return (", ".join(items),) if (items := self.items(parts)) else ()

    def comes_next(self, scanner: Scanner) -> bool:
        return scanner.sees(self.starts)

    def is_present(self, parts: Parts) -> bool:
        return bool(self.items(parts))


class Values(Listed):
    """`$operand`, or `operands`."""

    starts = tokens.STARTS_VALUE

    def _table(self, parts: Parts) -> dict[str, Sequence[str]]:
        return parts.values

    def _read_one(self, scanner: Scanner) -> str:
        return scanner.expect(tokens.VALUE, "an SSA value")


class Types(Listed):
    """`type(...)`."""

    starts = tokens.STARTS_TYPE

    def _table(self, parts: Parts) -> dict[str, Sequence[str]]:
        return parts.types

    def _read_one(self, scanner: Scanner) -> str:
        return scanner.type()


@dataclass(eq=False)
class FunctionalType(Element):
    """`functional-type(inputs, results)`."""

    inputs: Types
    results: Types

    def read(self, scanner: Scanner, parts: Parts) -> None:
        start = scanner.position
        self.inputs.store(scanner.types_in_parentheses(), parts, start)
        scanner.expect(tokens.ARROW, "'->'")
        start = scanner.position
        self.results.store(scanner.result_types(), parts, start)

    def write(self, parts: Parts) -> Sequence[Piece]:
        return (function_type(self.inputs.items(parts), self.results.items(parts)),)

    def is_present(self, parts: Parts) -> bool:
        return self.inputs.is_present(parts) or self.results.is_present(parts)


@dataclass(eq=False)
class Regions(Element):
    """`$region`, or `regions`."""

    of: tuple[Field, ...]

    def read(self, scanner: Scanner, parts: Parts) -> None:
        if self.is_optional and not self.comes_next(scanner):
            return
        for each in self.of:
            if each is not self.of[0]:
                scanner.expect(tokens.COMMA, "',' and another region")
            parts.regions[each.name] = scanner.region()

    @property
    def is_optional(self) -> bool:
        """Whether it is left out when it is empty."""
        return all(each.count == "optional" for each in self.of)

    def write(self, parts: Parts) -> Sequence[Piece]:
        if self.is_optional and not self.is_present(parts):
            return ()
        return [piece for each in self.of for piece in (", ", parts.regions[each.name])][1:]

    def comes_next(self, scanner: Scanner) -> bool:
        return scanner.sees(tokens.OPEN_BRACE)

    def is_present(self, parts: Parts) -> bool:
        return any(parts.has_blocks(each.name) for each in self.of)


@dataclass(eq=False)
class Group(Element):
    """`(then)?`, or `(then) : (otherwise)?`."""

    then: list[Element]
    otherwise: list[Element]
    anchor: Element

    @property
    def first(self) -> Element:
        """The element that tells a reader whether the group is there."""
        return next(each for each in self.then if not isinstance(each, Literal) or each.text)

    def read(self, scanner: Scanner, parts: Parts) -> None:
        for each in self.then if self.first.comes_next(scanner) else self.otherwise:
            each.read(scanner, parts)

    def write(self, parts: Parts) -> Sequence[Piece]:
        is_there = self.anchor.is_present(parts)
        taken, skipped = (self.then, self.otherwise) if is_there else (self.otherwise, self.then)
        if any(each.is_present(parts) for each in skipped):
            raise ValueError("an optional group would lose a part")
        always_prints = isinstance(self.first, Literal | Regions)
        if is_there and not (always_prints or self.first.is_present(parts)):
            raise ValueError("an optional group would lack its start")
        return write_all(taken, parts)

    def is_present(self, parts: Parts) -> bool:
        return any(each.is_present(parts) for each in (*self.then, *self.otherwise))


def write_all(elements: Sequence[Element], parts: Parts) -> list[Piece]:
    """The text of several elements, with the spaces between them."""
    pieces: list[Piece] = []
    for each in elements:
        if written := each.write(parts):
            pieces.append(each.space)
            pieces += written
    return pieces
