"""Reads the ``expected-error {{...}}`` comments of a test file, in linear time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .posix_regex import RegexError, search, translate

# The possessive quantifiers keep a long run of spaces or digits from being read twice.
_HEAD = re.compile(
    rb"expected-(?P<severity>error|note|remark|warning)(?P<regex>-re)? *+"
    rb"(?:@(?P<where>[+-][0-9]++|above|below|unknown))? *+\{\{"
)
_MOST_DIGITS = 18
_LONGEST_REGEX = 20_000  # Python does not compile in linear time.


@dataclass
class Expectation:
    """One ``expected-...`` comment."""

    severity: str
    text: str
    line: int
    column: int
    target: int | None
    """The line that the diagnostic must be on, or `None` for one without a place in a file."""
    pattern: re.Pattern[str] | None = None
    problem: str | None = None
    """Why the comment is not valid. Such a comment matches nothing."""
    met: bool = False

    def matches(self, message: str) -> bool:
        """Whether `message` has the expected text, whatever its severity and place.

        Raises:
            RegexError: Finding out takes too long.
        """
        if self.problem is not None:
            return False
        if self.pattern is None:
            return self.text in message
        return search(self.pattern, _bytewise(message))


def read_expectations(lines: Sequence[bytes]) -> list[Expectation]:
    """The expectations in `lines`, in order. Never raises: see `Expectation.problem`."""
    found = []
    waiting: list[Expectation] = []
    last_plain_line = 1
    for number, line in enumerate(lines, 1):
        line = line.rstrip()
        head = _HEAD.search(line) if line.endswith(b"}}") else None
        if head is None:
            for expectation in waiting:
                expectation.target = number
            waiting.clear()
            last_plain_line = number
            continue
        text = line[head.end() : -2].decode(errors="replace")
        expectation = Expectation(head["severity"].decode(), text, number, head.start() + 1, number)
        found.append(expectation)
        match head["where"]:
            case None:
                pass
            case b"unknown":
                expectation.target = None
            case b"above":
                expectation.target = last_plain_line
            case b"below":
                expectation.target = len(lines)
                waiting.append(expectation)
            case offset if len(offset) <= _MOST_DIGITS:
                expectation.target = number + int(offset)
            case _:
                expectation.problem = "the line offset is too large"
        if head["regex"]:
            try:
                expectation.pattern = _compile(_bytewise(text))
            except RegexError as error:
                expectation.problem = str(error)
    return found


def _bytewise(text: str) -> str:
    """One character for each byte, which is what LLVM's regular expressions see."""
    return text.encode(errors="replace").decode("latin-1")


def _compile(text: str) -> re.Pattern[str]:
    """Compiles text in which only what stands in ``{{...}}`` is a regular expression."""
    if len(text) > _LONGEST_REGEX:
        raise RegexError(f"invalid regex: it is longer than {_LONGEST_REGEX} bytes")
    parts = []
    index = 0
    try:
        while (start := text.find("{{", index)) >= 0:
            end = text.find("}}", start + 2)
            if end < 0:
                break
            parts += [re.escape(text[index:start]), "(", translate(text[start + 2 : end]), ")"]
            index = end + 2
        else:
            return re.compile("".join(parts) + re.escape(text[index:]), re.DOTALL | re.ASCII)
    except (RegexError, re.error) as error:
        raise RegexError(f"invalid regex: {error}") from None
    raise RegexError("found start of regex with no end '}}'")
