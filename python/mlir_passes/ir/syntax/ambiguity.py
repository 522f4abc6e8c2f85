"""Refusing a format whose text could be read in two ways."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from . import scanner
from .elements import (
    AttrDict,
    Attribute,
    Element,
    FunctionalType,
    Group,
    Listed,
    Literal,
    Regions,
    Values,
)

Start = tuple[str, ...]
"""The first tokens of a text: literals, or kinds such as `<type>`. An empty tuple is the end."""


def _kind(name: str) -> str:
    return f"<{name}>"


_VALUE, _TYPE = _kind("value"), _kind("type")
_KINDS = {_kind(name): starts for name, starts in scanner.STARTS_ATTRIBUTE.items()}


class FormatError(Exception):
    """What is wrong with a format, and where."""

    def __init__(self, what: str, span: tuple[int, int] | None = None) -> None:
        super().__init__(what)
        self.span = span


def flattened(elements: Iterable[Element]) -> Iterator[Element]:
    """The elements, with each optional group replaced by those inside it."""
    for each in elements:
        yield from flattened([*each.then, *each.otherwise]) if isinstance(each, Group) else [each]


def _token_of(element: Element) -> str:
    """What the element starts with, if it prints anything."""
    if isinstance(element, Listed):
        return _VALUE if isinstance(element, Values) else _TYPE
    if isinstance(element, Literal):
        return element.text
    if isinstance(element, AttrDict) and element.has_keyword:
        return "attributes"
    if isinstance(element, Attribute):
        return "" if element.is_implied else _kind(element.kind)
    if isinstance(element, Group):
        return _token_of(element.first)
    return "(" if isinstance(element, FunctionalType) else "{"


def _may_be_absent(element: Element) -> bool:
    if isinstance(element, Listed):
        return not element.of.single_count
    if isinstance(element, Attribute):
        return element.of.count != "single"
    return isinstance(element, AttrDict) or (isinstance(element, Regions) and element.is_optional)


def _starts(elements: Sequence[Element], after: set[Start], anchor: Element | None) -> set[Start]:
    """The first two tokens of each text of these elements. `anchor` is known to be present."""
    for each in reversed(elements):
        if isinstance(each, Group):
            after = _starts(each.then, after, each.anchor) | _starts(each.otherwise, after, None)
        elif token := _token_of(each):
            present = {(token, *start)[:2] for start in after}
            after = present | after if _may_be_absent(each) and each is not anchor else present
    return after


def _overlap(first: str, second: str) -> bool:
    """Whether one token could be taken for the start of the other."""
    for one, other in ((first, second), (second, first)):
        if one == other or (one == _kind("any") and other in _KINDS):
            return True
        if one in _KINDS and _KINDS[one].fullmatch(other):
            return True
    return False


def check_ambiguity(elements: Sequence[Element]) -> None:
    """Raises `FormatError`. Notes which attributes a colon follows."""
    _check(elements, {()}, None)
    texts = [each.text for each in flattened(elements) if isinstance(each, Literal)]
    if texts.count("{") != texts.count("}"):
        raise FormatError("must close each `{` with a `}`")
    if "loc" in texts:
        raise FormatError("cannot have the keyword `loc`, which starts the operation's location")


def _check(elements: Sequence[Element], end: set[Start], anchor: Element | None) -> None:
    for position, each in enumerate(elements):
        rest = elements[position + 1 :]
        after, token = _starts(rest, end, anchor), _token_of(each)
        is_optional = _may_be_absent(each) and each is not anchor
        if isinstance(each, Group):
            _check(each.then, after, each.anchor)
            _check(each.otherwise, after, None)
            after, is_optional = _starts(each.otherwise, after, None), True
        if is_optional and any(start and _overlap(token, start[0]) for start in after):
            advice = "put a literal between them"
            if isinstance(each, AttrDict) and not each.has_keyword:
                advice = "use attr-dict-with-keyword"
            raise FormatError(
                f"is ambiguous: where this is absent, what follows could be taken for it; {advice}",
                each.span,
            )
        is_list = isinstance(each, Listed) and not (each.is_single or each.is_optional)
        if is_list and any(s[:1] == (",",) and s[1:] and _overlap(token, s[1]) for s in after):
            raise FormatError(
                "is ambiguous: what follows this list could be taken for more of it; "
                "put the list in brackets",
                each.span,
            )
        if isinstance(each, Attribute) and not each.is_implied:
            _check_colon(each, rest, after)


def _check_colon(attribute: Attribute, rest: Sequence[Element], after: set[Start]) -> None:
    """`1 : i8` is one attribute, unless the colon is the format's."""
    attribute.is_before_colon = any(start[:1] == (":",) for start in after)
    if not attribute.is_before_colon:
        return
    following = [each for each in rest if _token_of(each)]
    dictionaries = [each for each in following[:1] if _token_of(each) == "{"]
    following = following[len(dictionaries) :]
    is_plain = bool(following) and isinstance(following[0], Literal) and following[0].text == ":"
    colons = [each for each in flattened(following) if _token_of(each) == ":"]
    if not is_plain or len(colons) > 1:
        raise FormatError(
            "is ambiguous: the `:` after this attribute could be taken for the start of its type; "
            "put the attribute in brackets",
            attribute.span,
        )
