"""The text between a pass's braces.

Values keep the user's spelling, because the hosts print floats and nested braces lossily.
"""

from __future__ import annotations

import enum
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..errors import TextSpan, pipeline_error, quoted

SPACE = " \t\n\r\f\v"
_BLANKS = re.compile(f"[{SPACE}]*")
_KEY = re.compile(f"[^={SPACE}]*")
_VALUE_MARK = re.compile(f"[{{}}\"'{SPACE}]")
_LIST_MARK = re.compile(r"""[{}()\[\]"',]""")
_BRACE = re.compile(r"[{}]")
_NEEDS_QUOTES = re.compile(rf"[{SPACE}\"']|^{{|,$|^(True|False)$")


class Option(NamedTuple):
    """`key=value` as it was written. A bare flag has no value."""

    key: str
    value: str | None

    def __str__(self) -> str:
        return self.key if self.value is None else f"{self.key}={self.value}"

    def tidied(self) -> Option:
        """The spelling that every host takes: `true` for `True`, and no trailing comma."""
        if self.value is None:
            return Option(self.key.rstrip(",") or self.key, None)
        value = self.value.rstrip(f",{SPACE}")
        return Option(self.key, value.lower() if value in ("True", "False") else value)


def skip_blanks(text: str, position: int) -> int:
    """The first position from this one on that is not white space."""
    match = _BLANKS.match(text, position)
    return match.end() if match else position


def _marks(text: str, pattern: re.Pattern[str], position: int = 0) -> Iterator[tuple[int, str]]:
    """The matches outside quotes. As in MLIR, a quote that is never closed is a plain character."""
    while match := pattern.search(text, position):
        position = match.end()
        if match[0] in "\"'":
            position = text.find(match[0], position) + 1 or position
        else:
            yield match.start(), match[0]


def _scan_value(text: str, start: int) -> tuple[str, int]:
    """The value at `start`, with a space for each line break or tab in its braces, and its end."""
    depth, parts = 0, []
    for position, mark in _marks(text, _VALUE_MARK, start):
        if mark in "{}":
            depth = max(0, depth + (1 if mark == "{" else -1))
            continue
        parts.append(text[start:position])
        if depth == 0:
            return " ".join(parts), position
        start = position + 1
    return " ".join([*parts, text[start:]]).rstrip(SPACE), len(text)


def parse_options(place: TextSpan) -> tuple[Option, ...]:
    """Splits the inside of an option block."""
    text = place.text[place.start : place.stop]
    options = []
    position = skip_blanks(text, 0)
    while position < len(text):
        match = _KEY.match(text, position)
        if not match or not match[0]:
            at = place.start + position
            raise pipeline_error(
                "expected an option's name before '='", TextSpan(place.text, at, at)
            )
        position, value = skip_blanks(text, match.end()), None
        if text.startswith("=", position):
            # `key= next` is an empty value, but `key = value` is only loosely spaced.
            spaced = position > match.end()
            start = skip_blanks(text, position + 1) if spaced else position + 1
            value, position = _scan_value(text, start)
        options.append(Option(match[0], value))
        position = skip_blanks(text, position)
    return tuple(options)


def with_options(name: str, options: Iterable[Option]) -> str:
    """The text of a pass."""
    inside = " ".join(map(str, options))
    return f"{name}{{{inside}}}" if inside else name


def unquote(value: str) -> str:
    """Drops the quotes or braces that enclose a whole value."""
    if value[:1] in ("'", '"') and value.find(value[0], 1) == len(value) - 1:
        return value[1:-1]
    if value.startswith("{"):
        depth = 0
        for position, mark in _marks(value, _VALUE_MARK):
            depth += {"{": 1, "}": -1}.get(mark, 0)
            if depth == 0:
                return value[1:-1].strip(SPACE) if position == len(value) - 1 else value
    return value


def split_list(value: str) -> list[str]:
    """The elements of a list value, unquoted."""
    text = unquote(value)
    if not text:
        return []
    depth, start, elements = 0, 0, []
    for position, mark in _marks(text, _LIST_MARK):
        if mark != ",":
            depth = max(0, depth + (1 if mark in "{([" else -1))
        elif depth == 0:
            elements.append(text[start:position])
            start = position + 1
    return [unquote(element.strip(SPACE)) for element in (*elements, text[start:])]


def is_balanced(value: str) -> bool:
    """Whether every quote and bracket that a list value opens is closed."""
    closers, position, text = [], 0, unquote(value)
    while match := _LIST_MARK.search(text, position):
        mark, position = match[0], match.end()
        if mark in "\"'":
            if not (position := text.find(mark, position) + 1):
                return False
        elif mark in "{([":
            closers.append("})]"["{([".index(mark)])
        elif closers[-1:] == [mark]:
            closers.pop()
    return not closers


def _quote(text: str) -> str:
    quote = next((mark for mark in "\"'" if mark not in text), None)
    return f"{quote}{text}{quote}" if quote else f"{{{text}}}"


def _stands_bare(element: str) -> bool:
    """Whether a list element needs no quotes, which MLIR 19 would keep as part of it."""
    plain = element.isprintable() and not re.search("[\"']", element)
    return plain and split_list(element) == [element] and is_balanced(element)


def _plain_text(key: str, value: object) -> str:
    if isinstance(value, enum.Enum):
        return enum_text(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "anchor"):  # A `Pipeline`.
        return str(value)[len("any(") : -1] if value.anchor == "any" else str(value)
    if isinstance(value, str | int | float) or hasattr(value, "__float__"):
        return str(value)
    raise pipeline_error(
        f"option {key!r} got {quoted(value)}, "
        "expected a bool, number, str, path, enum, Pipeline, or a list of these"
    )


def enum_text(member: enum.Enum) -> str:
    """A member's value if that is a string, else its name in kebab case."""
    return member.value if isinstance(member.value, str) else member.name.lower().replace("_", "-")


def format_option(key: str, value: object) -> Option:
    """Writes a Python value as an option, such that it reads back the same."""
    if isinstance(value, list | tuple):
        plain = [_plain_text(key, element) for element in value]
        elements = [element if _stands_bare(element) else _quote(element) for element in plain]
        text = ",".join(elements)
        if not plain or elements != plain or _NEEDS_QUOTES.search(text) or text[0] == "[":
            text = f"{{{text}}}"
        faithful = split_list(text) == plain
    else:
        scalar = _plain_text(key, value)
        text = _quote(scalar) if _NEEDS_QUOTES.search(scalar) else scalar
        faithful = unquote(text) == scalar

    # Whatever follows the value must not be able to close a quote that it left open.
    followed = f"{text} '\"'"
    depth = 0
    for brace in _BRACE.findall(text):
        depth += 1 if brace == "{" else -1
        faithful &= depth >= 0
    if depth or not faithful or _scan_value(followed, 0)[0] != text or re.search("\0|\r\n", text):
        raise pipeline_error(
            f"option {key!r} got {quoted(value)}, which pipeline text cannot hold",
            None,
            "MLIR's syntax has no escapes: braces must balance, and quotes of both kinds must pair",
        )
    return Option(key, text)


def bracket_advice(option: Option) -> str:
    """How to write a list that was written as in Python, or nothing if it was not."""
    value = option.tidied().value or ""
    if not value.startswith("["):
        return ""
    # `[a, b]` has been cut at its blank.
    if value.endswith("]") and len(split_list(value)) > 1:
        return ""
    right = value[1:-1] if value.endswith("]") else "a,b"
    return f"a list has no square brackets, and no blanks: write {option.key}={right or '{}'}"
