"""A test file as lines: which are CHECK lines, who wrote them, and where new ones may go."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..expected import read_expectations

_NOTE = "Lines for {} are written by `mlir-passes update-checks` ({})."
_WRITTEN_NOTE = re.compile(
    r"\W*Lines for ([\w, -]+) are written by `mlir-passes update-checks` \(([0-9a-f]+)\)\.\s*"
)
_SUFFIX = r"(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?(?:\{[A-Z, ]*\})?:"


def decode(data: bytes) -> str:
    """Text that `encode` turns back into the same bytes."""
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    """The reverse of `decode`."""
    return text.encode(errors="surrogateescape")


@dataclass(frozen=True)
class CheckLine:
    """A directive in the file."""

    row: int
    column: int
    prefix: str
    text: str
    """From the prefix on, with single blanks, so that an editor's reformatting changes nothing."""


class Source:
    """The text of a test file. Rows count from 0, and each line keeps its own end."""

    def __init__(self, data: bytes) -> None:
        text = decode(data)
        self._byte_order_mark = "\ufeff" if text.startswith("\ufeff") else ""
        self.lines: list[str] = re.findall(r"[^\n]*\n|[^\n]+", text.removeprefix("\ufeff"))
        self._newline = "\r\n" if self.lines and self.lines[0].endswith("\r\n") else "\n"
        self._run_row = next((row for row, line in enumerate(self.lines) if "RUN:" in line), 0)
        leader = re.match(r"\s*(//|[#;])", "".join(self.lines[self._run_row :][:1]))
        self.comment = leader[1] if leader else "//"
        # The rows above which a line more or less would change what an `expected-...` refers to.
        self._bound_rows: set[int] = set()
        for each in read_expectations([encode(line) for line in self.lines]):
            if each.target is not None:
                first, last = sorted((each.line, each.target))
                self._bound_rows.update(range(max(first, 1), min(last, len(self.lines) + 1)))
        self._note = next(filter(None, map(_WRITTEN_NOTE.fullmatch, self.lines)), None)

    @property
    def data(self) -> bytes:
        """The contents of the file."""
        return self._joined(self.lines)

    @property
    def generated_prefixes(self) -> list[str]:
        """The prefixes that an earlier update wrote."""
        return self._note[1].split(", ") if self._note else []

    @property
    def is_edited(self) -> bool:
        """Whether the lines of `generated_prefixes` are no longer as they were written."""
        return self._note is not None and self._note[2] != self._digest(self.generated_prefixes)

    def check_lines(self, prefixes: Collection[str]) -> list[CheckLine]:
        """The directives that FileCheck would find for `prefixes`."""
        if not prefixes:
            return []
        # A generated line may hold a variable that is spelled like a prefix added since.
        names = "|".join(map(re.escape, [*prefixes, *self.generated_prefixes]))
        directive = re.compile(rf"(?<![\w-])(?:(?:COM|RUN):|(?P<prefix>{names}){_SUFFIX})", re.A)
        found = []
        for row, line in enumerate(self.lines):
            if (match := directive.search(line)) and match["prefix"] in prefixes:
                text = " ".join(line[match.start() :].split())
                found.append(CheckLine(row, match.start(), match["prefix"], text))
        return found

    def without(self, prefixes: Collection[str]) -> Source:
        """The file without the directives of `prefixes`, and without the note about them."""
        columns = {each.row: each.column for each in self.check_lines(prefixes)}
        lines = []
        for row, line in enumerate(self.lines):
            if self._note is not None and line == self._note.string:
                continue
            if row not in columns:
                lines.append(line)
                continue
            before = line[: columns[row]].rstrip()
            kept = before.rstrip(self.comment + " \t") if before.endswith(self.comment) else before
            ending = line[len(line.rstrip("\r\n")) :]
            if kept:
                lines.append(kept + ending)
            elif row in self._bound_rows:
                lines.append(before + ending)
        return Source(self._joined(lines))

    def free_row(self, row: int) -> int:
        """The nearest row, from `row` upwards, above which lines may be put."""
        while row in self._bound_rows:
            row -= 1
        return row

    def with_comments(self, comments: Mapping[int, Sequence[str]]) -> Source:
        """The file with `comments` above their rows, indented like those."""
        lines: list[str] = []
        for row, line in enumerate([*self.lines, ""]):
            if comments.get(row) and lines and not lines[-1].endswith("\n"):
                lines[-1] += self._newline
            margin = line[: len(line) - len(line.lstrip(" \t"))]
            lines += [f"{margin}{self.comment} {c}{self._newline}" for c in comments.get(row, ())]
            lines.append(line)
        return Source(self._joined(lines))

    def with_note(self, prefixes: Sequence[str]) -> Source:
        """The file with the note by which a later update knows the lines of `prefixes`."""
        note = _NOTE.format(", ".join(prefixes), self._digest(prefixes))
        return self.with_comments({self.free_row(self._run_row): [note]})

    def _digest(self, prefixes: Collection[str]) -> str:
        text = "\n".join(each.text for each in self.check_lines(prefixes))
        return hashlib.sha256(encode(text)).hexdigest()[:8]

    def _joined(self, lines: Iterable[str]) -> bytes:
        return encode(self._byte_order_mark + "".join(lines))
