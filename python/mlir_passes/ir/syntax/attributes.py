"""The elements of an `assembly_format` that stand for attributes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..defined.records import Field
from . import scanner as tokens
from .elements import Element
from .parts import Parts, Piece, dictionary
from .scanner import Scanner, TextError

_DEFAULT_TYPE = re.compile(r"(-?\d+) : i64|(-?\d+\.\d*(?:[eE][-+]?\d+)?) : f64")
_KINDS = {
    "IntegerAttr": "number",
    "FloatAttr": "number",
    "StringAttr": "string",
    "BoolAttr": "number",
    "FlatSymbolRefAttr": "symbol",
    "SymbolRefAttr": "symbol",
    "ArrayAttr": "array",
    "DictAttr": "dictionary",
    "TypeAttr": "type",
}
_ATTRIBUTES = tokens.literal("attributes")


@dataclass(eq=False)
class Attribute(Element):
    """`$attribute`."""

    of: Field
    is_before_colon: bool = False
    """Whether a `:` of the format may follow, so that it has a type only if one is left over."""
    is_implied: bool = False
    """Whether it is the unit attribute that anchors a group, whose presence says it all."""

    @property
    def kind(self) -> str:
        """Its key in `STARTS_ATTRIBUTE`."""
        name = str(self.of.constraint)
        if re.fullmatch(r"Dense\w+Attr|unit", name):
            return "builtin"
        return "type" if re.fullmatch(r"\w*Type", name) else _KINDS.get(name, "any")

    def read(self, scanner: Scanner, parts: Parts) -> None:
        if self.is_implied:
            parts.attributes[self.of.name] = "unit"
        elif self.of.count == "single" or self.comes_next(scanner):
            text, has_type = scanner.attribute()
            if has_type or (has_type is None and self._takes_type(scanner, parts)):
                scanner.expect(tokens.COLON, "':' and the attribute's type")
                text += f" : {scanner.type()}"
            parts.attributes[self.of.name] = text

    def _takes_type(self, scanner: Scanner, parts: Parts) -> bool:
        if not self.is_before_colon:
            return scanner.sees(tokens.COLON)
        if self.of.name in parts.untyped or not scanner.sees(tokens.COLON):
            return False
        parts.guessed.append(self.of.name)
        return True

    def write(self, parts: Parts) -> Sequence[Piece]:
        text = parts.attributes.get(self.of.name)
        if (text is None and self.of.count == "single") or (self.is_implied and text != "unit"):
            raise ValueError(self.of.name)
        if text is None or self.is_implied:
            return ()
        is_short = self.is_before_colon or self.of.python_type is not None
        if is_short and (match := _DEFAULT_TYPE.fullmatch(text)):
            return (match[1] or match[2],)
        return (text,)

    def comes_next(self, scanner: Scanner) -> bool:
        return scanner.sees(tokens.STARTS_ATTRIBUTE[self.kind])

    def is_present(self, parts: Parts) -> bool:
        return self.of.name in parts.attributes


@dataclass(eq=False)
class AttrDict(Element):
    """`attr-dict`, or `attr-dict-with-keyword`."""

    has_keyword: bool
    elsewhere: frozenset[str] = frozenset()
    """The attributes that have a variable in the format."""

    def read(self, scanner: Scanner, parts: Parts) -> None:
        if scanner.take(_ATTRIBUTES) if self.has_keyword else scanner.sees(tokens.OPEN_BRACE):
            start, entries = scanner.position, scanner.dictionary()
            for name in self.elsewhere.intersection(entries):
                raise TextError(f"has a place for '{name}' outside the dictionary", start + 1)
            parts.attributes |= entries

    def write(self, parts: Parts) -> Sequence[Piece]:
        rest = {key: text for key, text in parts.attributes.items() if key not in self.elsewhere}
        return ("attributes " * self.has_keyword + dictionary(rest),) if rest else ()
