"""Refusing a format whose text could be read in two ways."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from . import scanner
from .attributes import AttrDict, Attribute
from .elements import (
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
_MAY_HAVE_TYPE = ("number", "string", "any")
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
    _check_colons(elements)
    if any(start[:1] in ((",",), ("=",)) for start in _starts(elements, {()}, None)):
        raise FormatError("cannot start with `,` or `=`, which follow the key of a dictionary")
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
        if isinstance(each, Attribute) and each.kind in _MAY_HAVE_TYPE and not each.is_implied:
            each.is_before_colon = any(start[:1] == (":",) for start in after)


def _groups(elements: Iterable[Element]) -> Iterator[Group]:
    for each in elements:
        if isinstance(each, Group):
            yield from (each, *_groups([*each.then, *each.otherwise]))


def _check_colons(elements: Sequence[Element]) -> None:
    """Whose colon it is in `1 : i8` shows only if the format has a fixed number of them."""
    optional = [
        group.span
        for group in _groups(elements)
        if any(start[:1] == (":",) for start in _starts([group], {()}, None))
    ]
    for each in flattened(elements):
        is_in_doubt = isinstance(each, Attribute) and each.is_before_colon
        if is_in_doubt and any(span > each.span for span in optional):
            raise FormatError(
                "is ambiguous: an optional `:` after this attribute could be taken for the start "
                "of its type; put the attribute in brackets",
                each.span,
            )
