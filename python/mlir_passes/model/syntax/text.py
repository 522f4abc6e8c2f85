"""MLIR's pipeline syntax, read into a tree. Takes linear time."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..errors import PipelineError, TextSpan, pipeline_error, quoted
from .options import SPACE, Option, parse_options, skip_blanks

MAX_BYTES = 10_000_000
MAX_DEPTH = 100

_NAME = re.compile(f"[^,(){{}}{SPACE}]+")
_SPACED_NAME = re.compile(f"({_NAME.pattern})[{SPACE}]*")
_BRACKET = re.compile(r"[{}()]")


class Element(NamedTuple):
    """A pass with its options, or a nest with its children."""

    name: str
    place: TextSpan
    """The name, and the option block if there is one."""
    options: tuple[Option, ...] = ()
    children: list[Element] | None = None


def is_name(text: str) -> bool:
    """Whether `text` can stand in a pipeline as the name of one pass or anchor."""
    return bool(_NAME.fullmatch(text)) and text.isprintable()


def _clean(text: str) -> str:
    try:
        too_long = len(text) > MAX_BYTES or len(text.encode()) > MAX_BYTES
    except UnicodeEncodeError as error:
        place = TextSpan(text, error.start, error.end)
        raise pipeline_error("pipeline text is not valid Unicode", place) from None
    if too_long:
        raise pipeline_error(f"pipeline text is longer than the limit of {MAX_BYTES // 10**6} MB")
    # A file that was converted twice has several CRs. The look-behind keeps this linear.
    text = re.sub(r"(?<!\r)\r+\n", "\n", text.removeprefix("\ufeff"))
    if (nul := text.find("\0")) >= 0:
        raise pipeline_error(
            "pipeline text holds a NUL character",
            TextSpan(text, nul, nul),
            "if it came from a file, save that as UTF-8",
        )
    return text


def _too_deep(text: str, position: int) -> PipelineError:
    place = TextSpan(text, position, position)
    return pipeline_error(f"the pipeline is nested deeper than the limit of {MAX_DEPTH}", place)


def _closing_brace(text: str, start: int, depth: int) -> int:
    """Only braces delimit an option block, and they count even inside quotes.

    Parentheses count towards the depth, since a host parses a value that is a pipeline.
    """
    opened: list[str] = []
    for match in _BRACKET.finditer(text, start):
        if match[0] in "{(":
            opened.append(match[0])
        elif match[0] == "}":
            while opened.pop() == "(":
                pass
        elif opened[-1] == "(":  # A stray one does not close a nest outside its own braces.
            opened.pop()
        if not opened:
            return match.start()
        if depth + len(opened) - 1 > MAX_DEPTH:
            raise _too_deep(text, match.start())
    raise pipeline_error("this '{' is never closed", TextSpan(text, start, start))


def _unexpected(text: str, position: int, expected: str) -> PipelineError:
    name = _NAME.match(text, position)
    found = name[0] if name else text[position]
    place = TextSpan(text, position, position + len(found))
    return pipeline_error(f"expected {expected}, found {quoted(found)}", place)


def parse_elements(text: str) -> list[Element]:
    """Reads a list of elements. Trailing commas and empty nests are allowed."""
    text = _clean(str(text))
    current: list[Element] = []
    open_nests: list[tuple[list[Element], int]] = []
    after_element = False
    position = skip_blanks(text, 0)
    while position < len(text):
        if text[position] == ")":
            if not open_nests:
                raise pipeline_error("this ')' closes nothing", TextSpan(text, position, position))
            current, after_element = open_nests.pop()[0], True
        elif after_element:
            if text[position] != ",":
                raise _unexpected(text, position, "',' or ')'" if open_nests else "','")
            after_element = False
        elif match := _SPACED_NAME.match(text, position):
            name, place, position = match[1], TextSpan(text, position, match.end(1)), match.end()
            if not name.isprintable():
                raise pipeline_error(f"{quoted(name)} holds an unprintable character", place)
            if text.startswith("(", position):
                if len(open_nests) == MAX_DEPTH:
                    raise _too_deep(text, position)
                children: list[Element] = []
                current.append(Element(name, place, (), children))
                open_nests.append((current, position))
                current = children
            elif text.startswith("{", position):
                start, position = position + 1, _closing_brace(text, position, len(open_nests))
                options = parse_options(TextSpan(text, start, position))
                current.append(Element(name, TextSpan(text, place.start, position + 1), options))
                after_element = True
            else:
                current.append(Element(name, place))
                after_element = True
                continue
        else:
            raise _unexpected(text, position, "the name of a pass")
        position += 1
        if text[position : position + 1] in SPACE:
            position = skip_blanks(text, position)
    if open_nests:
        position = open_nests[-1][1]
        raise pipeline_error("this '(' is never closed", TextSpan(text, position, position))
    return current


def identifier(name: str) -> str:
    """The attribute of `passes` for a pass's name."""
    return "".join(c if c.isalnum() else "_" for c in name).upper()
