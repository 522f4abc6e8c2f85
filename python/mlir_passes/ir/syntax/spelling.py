"""Giving each type and attribute of a Python dialect one spelling.

To MLIR they are opaque text: it would take `!fixed.q<16>` and `!fixed.q< 16 : i64 >` for two
types, and would neither check their parameters nor resolve an alias among them.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ...host import host_of
from ...model.errors import did_you_mean
from ..defined.records import DialectDefinition
from .edits import Edits
from .scanner import COLON, COMMENT, GAP, STRING, SUFFIX, Scanner, TextError

MAX_NESTING = 50
MAX_SIZE = 2**24
"""Of the text that aliases may stand for, which can double with each line."""

_SYMBOL = re.compile(rf"{STRING}|{COMMENT}|([!#][A-Za-z_][\w$-]*+(?:\.[\w$.-]*+|(?=<)))", re.ASCII)
_ALIAS = re.compile(rf"{STRING}|{COMMENT}|([!#][A-Za-z_][\w$-]*+)(?![.<])", re.ASCII)
_DEFINITION = re.compile(rf"{STRING}|{COMMENT}|([!#]{SUFFIX}){GAP}=", re.ASCII)
_RESOURCE = re.compile(r"dense_resource<[^<>]*>")


def decoded(text: str) -> str:
    """A piece of the text as the characters that its bytes stand for."""
    return text.encode("latin-1").decode(errors="replace")


def encoded(value: object) -> str:
    """A type or an attribute as a piece of the text."""
    return str(value).encode().decode("latin-1")


class Spelling:
    """Reads the types and attributes of one text, which may use its aliases."""

    def __init__(self, text: str, context: Any, dialects: Mapping[str, DialectDefinition]) -> None:
        self._text = text
        self.context = context
        self._ir = host_of(context).ir
        self._dialects = dialects
        self._definitions: dict[str, int] | None = None
        self._expanded: dict[str, str] = {}
        self._spelled: dict[str, str] = {}
        self._registered: set[str] = set()

    def expand(self, piece: str, depth: int = 0) -> str:
        """A piece of the text without aliases. Raises `ValueError` if they go too far."""
        if "!" not in piece and "#" not in piece:
            return piece
        if depth > MAX_NESTING:
            raise ValueError(f"aliases are nested more than {MAX_NESTING} deep")
        piece = _ALIAS.sub(lambda m: self._alias(m[1], depth) if m[1] else m[0], piece)
        if depth and len(piece) > MAX_SIZE:
            raise ValueError(f"an alias stands for more than {MAX_SIZE:,} characters")
        return piece

    def _alias(self, name: str, depth: int) -> str:
        if self._definitions is None:
            found = _DEFINITION.finditer(self._text)
            self._definitions = {match[1]: match.end() for match in found if match[1]}
        if name not in self._expanded and name in self._definitions:
            scanner = Scanner(self._text)
            scanner.position = self._definitions[name]
            value, has_type = scanner.attribute()
            if has_type is not False and scanner.take(COLON):
                value += f" : {scanner.type()}"
            self._expanded[name] = self.expand(value, depth + 1)
        return self._expanded.get(name, name)

    def parse(self, piece: str) -> Any:
        """An attribute, or a type as a `TypeAttr`. Raises `ValueError` with MLIR's message."""
        # Parsing a resource would take its name from the module that is still to be parsed.
        text = _RESOURCE.sub("dense_resource<__elided__>", self.expand(piece))
        try:
            return self._ir.Attribute.parse(decoded(text), self.context).maybe_downcast()
        except self._ir.MLIRError as error:
            reasons = [each.message for each in error.error_diagnostics]
            raise ValueError(reasons[0] if reasons else f"cannot parse {decoded(piece)}") from None

    def edits(self, text: str, depth: int = 0) -> Edits:
        """What has to be spelled otherwise. Raises `TextError` for what is wrong."""
        edits, scanner, position = Edits(text, keeps_lines=not depth), Scanner(text), 0
        for match in _SYMBOL.finditer(text):
            if not match[1] or match.start() < position:
                continue
            start, scanner.position = match.span()
            namespace = match[1][1:].partition(".")[0]
            dialect = self._dialects.get(namespace)
            if dialect is None or dialect.is_registered:
                self._check_dialect(namespace, start)
                continue
            if text.startswith("<", scanner.position):
                scanner.skip_brackets()
            position = scanner.position
            if (written := text[start:position]) not in self._spelled:
                try:
                    self._spelled[written] = self._spell(dialect, match[1], written, depth)
                except (TextError, TypeError, ValueError) as error:
                    raise TextError(str(error), start) from None
            if self._spelled[written] != written:
                edits.replace(start, position, [self._spelled[written]])
        return edits

    def _check_dialect(self, namespace: str, offset: int) -> None:
        if namespace in self._registered or self.context.allow_unregistered_dialects:
            return
        try:
            self.context.get_dialect_descriptor(namespace)
        except ValueError:
            advice = did_you_mean(namespace, self._dialects)
            advice = advice or "to accept it, use allow_unregistered_dialects"
            raise TextError(
                f"the dialect {namespace!r} is unregistered; {advice}", offset
            ) from None
        self._registered.add(namespace)

    def _spell(self, dialect: DialectDefinition, name: str, written: str, depth: int) -> str:
        what, table = (
            ("type", dialect.types) if name[0] == "!" else ("attribute", dialect.attributes)
        )
        if name[1:] not in table:
            advice = did_you_mean(name[1:], table, name[0])
            problem = f"the dialect {dialect.name!r} has no {what} {name!r}"
            raise ValueError(f"{problem}; {advice}" if advice else problem)
        if depth > MAX_NESTING:
            raise ValueError(f"parameters are nested more than {MAX_NESTING} deep")
        inside = self.edits(self.expand(written[len(name) + 1 : -1]), depth + 1).result
        parameters = self.parse(f"[{inside}]")
        with self._ir.Location.unknown(self.context):
            return encoded(table[name[1:]].get(*(parameters[i] for i in range(len(parameters)))))
