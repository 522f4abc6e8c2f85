"""Reading an `assembly_format`, and refusing one that leaves something out."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NoReturn

from ...model.errors import TextSpan, did_you_mean, quoted
from ..defined.constraints import Exactly, Variable
from ..defined.records import Field, OperationDefinition, Segments
from .ambiguity import FormatError, check_ambiguity, flattened
from .attributes import AttrDict, Attribute
from .elements import (
    Element,
    FunctionalType,
    Group,
    Listed,
    Literal,
    Regions,
    Types,
    Values,
)
from .layout import lay_out
from .scanner import KEYWORD

_TOKEN = re.compile(r"`[^`]*`|\$?[\w-]+|\S")
_LITERAL = re.compile(rf"{KEYWORD}|->|\.\.\.|[:,=<>()\[\]{{}}?+*|]", re.ASCII)
_SPACES = {"": "", " ": " ", "\n": " ", "\\n": " "}
_DIRECTIVES = ["attr-dict", "attr-dict-with-keyword", "type", "functional-type", "qualified"]
_DIRECTIVES += ["operands", "results", "regions"]
_TYPED = ("operand", "result")


@dataclass
class Format:
    """The custom syntax of an operation."""

    elements: list[Element]
    implied: list[tuple[Field, Field | str | None]]
    """The fields whose types it leaves out, in the order in which they follow.

    Each has that of another field, or the one with this text, or else it is inferred.
    """


class AssemblyFormatError(TypeError, ValueError):
    """An `assembly_format` is wrong."""


def read_format(definition: OperationDefinition, text: object) -> Format:
    """Raises if `text` is no format whose output can be parsed back."""
    name = f"the assembly_format of {definition.name!r}"
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a str, got {quoted(text)}")
    try:
        elements = _Reader(definition, text).all()
        implied = _check_complete(definition, elements)
        check_ambiguity(elements)
    except FormatError as error:
        place = f"\n{TextSpan(text, *error.span)}" if error.span else ""
        raise AssemblyFormatError(f"{name} {error}{place}") from None
    lay_out(elements)
    return Format(elements, implied)


class _Reader:
    def __init__(self, definition: OperationDefinition, text: str) -> None:
        self._definition = definition
        self._fields = {each.name: each for each in definition.fields}
        self._tokens = list(_TOKEN.finditer(text))[::-1]
        self._span = (len(text), len(text))

    def _fail(self, what: str) -> NoReturn:
        raise FormatError(what, self._span)

    def _next(self) -> str:
        if not self._tokens:
            self._fail("ends too early")
        match = self._tokens.pop()
        self._span = match.span()
        return match[0]

    def _take(self, token: str) -> bool:
        return bool(self._tokens and self._tokens[-1][0] == token and self._next())

    def _expect(self, token: str) -> None:
        if self._next() != token:
            self._fail(f"needs a '{token}' here")

    def all(self) -> list[Element]:
        elements = []
        while self._tokens:
            elements.append(self._element())
        return elements

    def _element(self) -> Element:
        token, start = self._next(), self._span[0]
        element = self._element_for(token)
        element.span = start, self._span[1]
        return element

    def _element_for(self, token: str) -> Element:
        if token == "(":
            return self._group()
        if token.startswith("`") and len(token) > 1:
            if (text := token[1:-1]) in _SPACES:
                return Literal("", space=_SPACES[text])
            if not _LITERAL.fullmatch(text):
                self._fail("has a literal that is neither one keyword nor one piece of punctuation")
            return Literal(text)
        if token.startswith("$"):
            return self._variable(self._field(token))
        if token in ("attr-dict", "attr-dict-with-keyword"):
            return AttrDict(token != "attr-dict")
        if token == "operands":
            return Values(self._all(self._definition.operands))
        if token == "regions":
            return Regions(self._definition.regions)
        if token in ("type", "functional-type", "qualified"):
            self._expect("(")
            element = self._element() if token == "qualified" else self._types()
            if token == "functional-type":
                self._expect(",")
                assert isinstance(element, Types)
                element = FunctionalType(element, self._types())
            self._expect(")")
            return element
        if token == "results":
            self._fail("can have `results` only inside type(...) or functional-type(...)")
        advice = did_you_mean(token, _DIRECTIVES) or f"the directives are {', '.join(_DIRECTIVES)}"
        self._fail(f"has {token!r}, which is no $variable, `literal` or known directive; {advice}")

    def _field(self, token: str) -> Field:
        if token[1:] not in self._fields:
            advice = did_you_mean(token[1:], self._fields, "$")
            self._fail(f"has {token}, which is no field" + f"; {advice}" * bool(advice))
        return self._fields[token[1:]]

    def _variable(self, field: Field) -> Element:
        if field.kind == "result":
            self._fail(f"can have a result only as type(${field.name})")
        if field.kind == "operand":
            return Values(Segments(field.kind, (field,), None))
        return Attribute(field) if field.kind == "attribute" else Regions((field,))

    def _all(self, segments: Segments) -> Segments:
        if sum(each.count != "single" for each in segments.fields) > 1:
            self._fail(f"cannot tell where one field of {segments.kind}s ends; name each of them")
        return Segments(segments.kind, segments.fields, None)

    def _types(self) -> Types:
        token = self._next()
        if token in ("operands", "results"):
            return Types(self._all(getattr(self._definition, token)), span=self._span)
        if not token.startswith("$") or (field := self._field(token)).kind not in _TYPED:
            self._fail("needs an operand, a result, `operands` or `results` here")
        return Types(Segments(field.kind, (field,), None), span=self._span)

    def _group(self) -> Group:
        start, then, anchors, otherwise = self._span[0], [], [], []
        while not self._take(")"):
            then.append(self._element())
            anchors += then[-1:] * self._take("^")
        if self._take(":"):
            self._expect("(")
            while not self._take(")"):
                otherwise.append(self._element())
        self._expect("?")
        self._span = start, self._span[1]
        if len(anchors) != 1 or isinstance(anchors[0], Literal | Group | AttrDict):
            self._fail("has an optional group that needs one variable marked with ^ as its anchor")
        group = Group(then, otherwise, anchors[0])
        if not isinstance(group.first, Literal | Listed | Attribute | Regions):
            self._fail("has an optional group that starts with neither a literal nor a variable")
        for each in flattened([*then, *otherwise]):
            if isinstance(each, AttrDict) or any(
                field.count == "single" and field.kind != "region" for field in _fields_of(each)
            ):
                raise FormatError("has something that is not optional in a group", each.span)
        anchor = group.anchor
        if isinstance(anchor, Attribute) and anchor is not group.first:
            anchor.is_implied = anchor.of.constraint == Exactly("unit")
        return group


def _fields_of(element: Element) -> tuple[Field, ...]:
    if isinstance(element, FunctionalType):
        return *element.inputs.of.fields, *element.results.of.fields
    if isinstance(element, Listed):
        return element.of.fields
    if isinstance(element, Attribute):
        return (element.of,)
    return element.of if isinstance(element, Regions) else ()


def _check_complete(
    definition: OperationDefinition, elements: list[Element]
) -> list[tuple[Field, Field | str | None]]:
    """Refuses what is there twice or not at all. Returns `Format.implied`."""
    shown: list[Field] = []
    typed: list[Field] = []
    for element in flattened(elements):
        seen = typed if isinstance(element, Types | FunctionalType) else shown
        for field in _fields_of(element):
            if field in seen:
                what = "the type of " * (seen is typed)
                raise FormatError(f"has {what}{field.name!r} twice", element.span)
            seen.append(field)
    for field in (*definition.operands.fields, *definition.regions):
        if field not in shown:
            raise FormatError(f"leaves out the {field.kind} {field.name!r}; add ${field.name}")
    if tuple(field for field in shown if field.kind == "region") != definition.regions:
        raise FormatError("must have the regions in the order of their fields")
    dictionaries = [each for each in elements if isinstance(each, AttrDict)]
    if len(dictionaries) != 1:
        raise FormatError("needs attr-dict exactly once, for the attributes that it does not name")
    dictionaries[0].elsewhere = frozenset(each.name for each in shown if each.kind == "attribute")
    fields = (*definition.operands.fields, *definition.results.fields)
    return [(each, _source(definition, each, typed)) for each in fields if each not in typed]


def _source(
    definition: OperationDefinition, field: Field, typed: list[Field]
) -> Field | str | None:
    constraint = field.constraint
    if field.specifier.infer is not None:
        return None
    if field.kind == "operand" or field.count == "single":
        for other in typed if isinstance(constraint, Variable) else ():
            if other.constraint == constraint and other.count == "single":
                return other
        if text := constraint.only_text():
            return text
        if field.kind == "result" and constraint.is_determined(definition.input_variables):
            return None
    raise FormatError(
        f"leaves out the type of {field.name!r}, which follows from nothing that it has; "
        f"add type(${field.name})"
    )
