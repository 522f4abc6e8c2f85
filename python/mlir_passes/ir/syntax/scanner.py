"""Finding where a value, a type or an attribute ends. What is inside them is left to MLIR."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NoReturn

STRING = r'"(?:[^"\\\n]++|\\.)*+"'
COMMENT = r"//[^\n\r]*+"
GAP = rf"(?:\s++|{COMMENT})*+"
KEYWORD = r"[A-Za-z_][\w$.]*+"
SUFFIX = r"[\w$.-]++"
"""What follows a `%`, a `!` or a `#`."""
_VALUE = rf"%(?:\d++|{SUFFIX})"
VALUE_USE = rf"{_VALUE}(?:#\d++)?"
_SYMBOL = rf"@(?:{KEYWORD}|{STRING})"


def token(pattern: str) -> re.Pattern[str]:
    """Matches after any white space and comments. Group 1 is the token."""
    return re.compile(f"{GAP}({pattern})", re.ASCII)


def literal(text: str) -> re.Pattern[str]:
    """The `token` for a keyword or for punctuation."""
    return token(re.escape(text) + r"(?![\w$.])" * bool(re.fullmatch(KEYWORD, text)))


_SCALAR_TYPE = r"(?:[su]?i\d++|(?:b|t)?f\d\w*+|index|none)(?![\w$.])"
_SHAPED_TYPE = rf"(?:tensor|memref|vector|complex|tuple)(?={GAP}<)"
_NUMBER = r"-?\s*+(?:0x[0-9A-Fa-f]++|\d++(?:\.\d*+(?:[eE][-+]?\d++)?)?)"
_BUILTIN = rf"(?:dense|dense_resource|sparse|array|affine_map|affine_set|strided)(?={GAP}<)"
_WORD = r"(?:true|false|unit)(?![\w$.])"
_STARTS_TYPE = rf"{_SCALAR_TYPE}|{_SHAPED_TYPE}|[!(]"

VALUE = token(VALUE_USE)
# An operation that ends in optional parts must not take them from the next one.
STARTS_VALUE = token(
    rf"(?!{_VALUE}(?::\d++)?(?:{GAP},{GAP}{_VALUE}(?::\d++)?)*+{GAP}={GAP}[\"A-Za-z_])%"
)
STARTS_TYPE = token(_STARTS_TYPE)
_ALIAS_USE = rf"\#{SUFFIX}(?!{GAP}=)"
_STARTS = {
    "number": rf"{_NUMBER}|(?:true|false)(?![\w$.])",
    "string": rf"(?:(?<![\n\t])(?<!\s\s){STRING}|{STRING}(?!{GAP}\())",  # Not an operation's name.
    "symbol": "@",
    "array": r"\[",
    "builtin": rf"{_BUILTIN}|unit(?![\w$.])|distinct\[",
    "dictionary": r"\{(?!-\#)",
    "type": rf"(?!!{SUFFIX}{GAP}=)(?:{_STARTS_TYPE})",
}
STARTS_ATTRIBUTE = {
    kind: token(f"{_ALIAS_USE}|{pattern}")
    for kind, pattern in {**_STARTS, "any": "|".join(_STARTS.values())}.items()
}
"""For each kind of attribute."""
OPEN_BRACE = token(r"\{(?!-\#)")
COMMA, COLON, ARROW, EQUALS, OPEN, CLOSE = map(literal, (",", ":", "->", "=", "(", ")"))

_TYPE = token(rf"({_SCALAR_TYPE})|({_SHAPED_TYPE}{GAP})|!{SUFFIX}|(?=\()")
_TYPED_ATTRIBUTE = token(rf"{STRING}|{_NUMBER}")
_PLAIN_ATTRIBUTE = token(rf"{_WORD}|{_SYMBOL}(?:::{_SYMBOL})*+")
_BRACKETED_ATTRIBUTE = token(rf"({_BUILTIN}){GAP}|\#{SUFFIX}|loc(?=\()|distinct(?=\[)|(?=[\[{{])")
_KEY = token(f"{KEYWORD}|{STRING}")
_CLOSE_BRACE = literal("}")
_UNTIL_BRACKET = re.compile(rf'(?:[^,"/<(\[{{}}]++|{STRING})*+')
_NEXT = token("")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_BRACKETS = {
    opener: re.compile(rf"{STRING}|{COMMENT}|->|\s[<>]=|[{re.escape(opener + closer)}]")
    for opener, closer in _CLOSERS.items()
}


class TextError(Exception):
    """A mistake in the text, at an offset."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


class Scanner:
    """A position in a text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self._ends: dict[int, int | None] = {}
        """Those of the brackets seen so far, so that nested regions are searched only once."""

    def fail(self, expected: str) -> NoReturn:
        """Raises an error at the next token, or at the end of this line if that is on another."""
        following = self._next()
        is_on_line = "\n" not in self.text[self.position : following] and following < len(self.text)
        raise TextError(f"expected {expected}", following if is_on_line else self.position)

    def _next(self) -> int:
        return _NEXT.match(self.text, self.position).end()  # type: ignore[union-attr]

    def sees(self, pattern: re.Pattern[str]) -> bool:
        """Whether this token comes next."""
        return pattern.match(self.text, self.position) is not None

    def take(self, pattern: re.Pattern[str]) -> str | None:
        """Moves past this token, if it comes next."""
        if (match := pattern.match(self.text, self.position)) is None:
            return None
        self.position = match.end()
        return match[1]

    def expect(self, pattern: re.Pattern[str], what: str) -> str:
        """Moves past this token, which must come next."""
        if (match := pattern.match(self.text, self.position)) is None:
            self.fail(what)
        self.position = match.end()
        return match[1]

    def skip_brackets(self) -> None:
        """Moves from an opening bracket to just after the one that closes it."""
        start, opener = self.position, self.text[self.position]
        if start not in self._ends:
            opened = []
            for match in _BRACKETS[opener].finditer(self.text, start):
                if match[0] == opener:
                    opened.append(match.start())
                    self._ends[match.start()] = None
                elif match[0] == _CLOSERS[opener]:
                    self._ends[opened.pop()] = match.end()
                    if not opened:
                        break
        if (end := self._ends[start]) is None:
            raise TextError(f"this '{opener}' is never closed", start)
        self.position = end

    def _skip_any_brackets(self, openers: str) -> bool:
        found = self.text.startswith(tuple(openers), self.position)
        if found:
            self.skip_brackets()
        return found

    def separated(self, read: Callable[[], str], starts: re.Pattern[str]) -> list[str]:
        """Items with commas between them. A comma that no item follows is left."""
        items = []
        # What decides on the first value looks at all of them, so it is not asked again.
        goes_on, has_item = VALUE if starts is STARTS_VALUE else starts, self.sees(starts)
        while has_item:
            items.append(read())
            end = self.position
            if not (has_item := bool(self.take(COMMA)) and self.sees(goes_on)):
                self.position = end
        return items

    def value(self) -> str:
        """The use of an SSA value."""
        return self.expect(VALUE, "an SSA value")

    def type(self) -> str:
        """A type."""
        if (match := _TYPE.match(self.text, self.position)) is None:
            self.fail("a type")
        self.position = match.end()
        if match[2]:
            return match[2]
        if match[1]:
            self._skip_any_brackets("<")
        else:
            self.skip_brackets()
            self.expect(ARROW, "'->' in a function type")
            self.result_types()
        return self.text[match.start(1) : self.position]

    def types_in_parentheses(self) -> list[str]:
        """`(i32, f32)`."""
        self.expect(OPEN, "'('")
        types = self.separated(self.type, STARTS_TYPE)
        self.expect(CLOSE, "')'" if types else "a type or ')'")
        return types

    def result_types(self) -> list[str]:
        """What follows the arrow of a function type."""
        return self.types_in_parentheses() if self.sees(OPEN) else [self.type()]

    def attribute(self) -> tuple[str, bool | None]:
        """An attribute without its `: type`, and whether it has one, or `None` if it may."""
        start = self._next()
        has_type: bool | None = False
        if self.take(_TYPED_ATTRIBUTE) is not None:
            has_type = None
        elif match := _BRACKETED_ATTRIBUTE.match(self.text, self.position):
            self.position = match.end()
            if match[1].startswith("#"):
                self._skip_any_brackets("<")
                has_type = None if "." in match[1] else False
            else:
                self.skip_brackets()
                has_type = match[2] in ("dense", "dense_resource", "sparse")
                if match[1] == "distinct":
                    self._skip_any_brackets("<")
        elif self.take(_PLAIN_ATTRIBUTE) is None:
            if not self.sees(STARTS_TYPE):
                self.fail("an attribute")
            self.type()
        return self.text[start : self.position], has_type

    def dictionary(self) -> dict[str, str]:
        """`{a = 1, b}`, with `unit` as the value of `b`. A key keeps any quotes that it needs."""
        self.expect(OPEN_BRACE, "'{'")
        entries: dict[str, str] = {}
        while not self.take(_CLOSE_BRACE):
            if entries:
                self.expect(COMMA, "',' or '}'")
            start, key = self._next(), self.expect(_KEY, "the name of an attribute")
            key = key[1:-1] if re.fullmatch(f'"{KEYWORD}"', key, re.ASCII) else key
            if key in entries:
                raise TextError(f"duplicate key '{key}' in dictionary attribute", start)
            entries[key] = self._entry() if self.take(EQUALS) else "unit"
        return entries

    def _entry(self) -> str:
        start = self.position = self._next()
        while True:
            self.position = _UNTIL_BRACKET.match(self.text, self.position).end()  # type: ignore[union-attr]
            if not self._skip_any_brackets("<([{"):
                break
        if self.position == start:
            self.fail("an attribute")
        return self.text[start : self.position].rstrip(" \t\r\n")

    def region(self) -> tuple[int, int]:
        """Moves past a region, and gives its span with the braces."""
        self.expect(OPEN_BRACE, "'{' to begin a region")
        start = self.position = self.position - 1
        self.skip_brackets()
        return start, self.position
