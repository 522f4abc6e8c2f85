"""Most lines differ from an earlier one only in their values, and are translated just as it was."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .parts import Piece
from .scanner import VALUE_USE

# No format can take anything from a next line that defines a value.
_REST_OF_LINE = re.compile(r'[^\r\n"/]{0,400}+(?=\r?\n\s*+%\w++ = ["A-Za-z_])', re.ASCII)
_VALUES = re.compile(f"({VALUE_USE})", re.ASCII)


class Templates:
    """The translations of the operations that have ended their lines so far."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._known: dict[tuple[str, ...], str] = {}

    def recall(self, name: re.Match[str]) -> tuple[int, str] | None:
        """Where the operation with this name ends and what it becomes, if one like it is known."""
        if (rest := _REST_OF_LINE.match(self._text, name.end())) is None:
            return None
        parts = _VALUES.split(rest[0])
        template = self._known.get((name[0], *parts[::2]))
        return None if template is None else (rest.end(), template.format(*parts[1::2]))

    def learn(self, name: re.Match[str], stop: int, pieces: Sequence[Piece]) -> None:
        """Notes what the operation that ends at `stop` has become."""
        rest = _REST_OF_LINE.match(self._text, name.end())
        texts = [each for each in pieces if isinstance(each, str)]
        if rest is None or rest.end() != stop or len(texts) < len(pieces):
            return
        parts = _VALUES.split(rest[0])
        values = parts[1::2]
        template = "".join(texts).replace("{", "{{").replace("}", "}}")
        # Where each value goes shows only if they all differ.
        if sorted(set(values)) == sorted(values) == sorted(_VALUES.findall(template)):
            key = (name[0], *parts[::2])
            self._known[key] = _VALUES.sub(lambda use: f"{{{values.index(use[0])}}}", template)
