"""The FileCheck directives for a tool's output, in one section for each function."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .escaping import escape
from .scanning import Line, Name, indentation
from .variables import Variables, tightened

# A label may match anywhere further on, so a CHECK-NOT must forbid whatever it could skip.
_ANY_OPERATION = r"{{\.[a-z]}}"
_ANY_TEXT = "{{[^ ]}}"
_NO_SKIPPING = "{{^}}"
# FileCheck takes minutes over a large constant in a regular expression, and no time in plain text.
_LONGEST_TEXT = 2000
_MARGIN = 40
_WITHIN_WORD = re.compile(r"\w(?=\w)")


@dataclass(frozen=True)
class Style:
    """What the RUN lines ask of the directives."""

    prefixes: tuple[str, ...]
    """All prefixes of the file."""
    match_full_lines: bool = False
    strict_whitespace: bool = False


@dataclass(frozen=True)
class Directive:
    """One CHECK line, but for its prefix."""

    suffix: str
    pattern: str
    indentation: int | None = 0
    """`None` if even blanks after the colon would count."""


@dataclass
class Section:
    """The directives for a function and what follows it, or for what a chunk starts with."""

    chunk: int
    symbol: str | None
    directives: list[Directive]


def format_directives(directives: Iterable[Directive], prefix: str) -> Iterator[str]:
    """The lines, aligned, without the mark of a comment."""
    for each in directives:
        head = f"{prefix}{each.suffix}:"
        if each.indentation is not None:
            head = head.ljust(len(f"{prefix}-LABEL: ") + each.indentation)
        yield head + each.pattern


def sections_of(lines: list[Line], style: Style) -> list[Section]:
    """Directives that match all of `lines`, and allow no further operation between them."""
    groups = _group(lines)
    spread = Counter(name for rows in groups for name in _names_in(lines[row] for row in rows))
    variables = Variables({name for name, count in spread.items() if count > 1}, style.prefixes)
    has_frame = any(line.is_frame and line.text.strip() for line in lines)
    nothing_else = Directive("-NOT", _ANY_OPERATION if has_frame else _ANY_TEXT)
    labels = {} if style.match_full_lines else _labels(lines)

    def forbid(start: int, end: int | None) -> list[Directive]:
        return [] if any(line.is_gap for line in lines[start:end]) else [nothing_else]

    if not groups:
        return [Section(0, None, forbid(0, None))]
    sections: list[Section] = []
    for rows, following in zip(groups, [*groups[1:], None], strict=True):
        first = lines[rows[0]]
        variables.start_section(is_new_chunk=not sections or sections[-1].chunk != first.chunk)
        directives = [] if sections else forbid(0, rows[0])
        for previous, row in zip([None, *rows], rows, strict=False):
            suffix = "-LABEL" if row in labels else "-NEXT" if previous == row - 1 else ""
            if previous is not None and previous != row - 1:
                directives += forbid(previous, row)
            depth = max(indentation(lines[row].text) - indentation(first.text), 0)
            if style.match_full_lines:
                directives.append(_full_line(lines[row], suffix, depth, variables, style))
            else:
                directives += _line(lines[row], suffix, depth, labels.get(row), variables, style)
        directives += forbid(rows[-1], following[0] if following else None)
        sections.append(Section(first.chunk, first.label.name if first.label else None, directives))
    return sections


def _group(lines: list[Line]) -> list[list[int]]:
    """The rows to check, in one list for each section."""
    groups: list[list[int]] = []
    for row, line in enumerate(lines):
        if line.is_frame:
            continue
        if not groups or line.label or line.chunk != lines[groups[-1][0]].chunk:
            groups.append([])
        groups[-1].append(row)
    return groups


def _names_in(lines: Iterable[Line]) -> set[Name]:
    return {piece for line in lines for piece in line.pieces if isinstance(piece, Name)}


def _labels(lines: list[Line]) -> dict[int, int]:
    """For each row that can have a CHECK-LABEL, the column where the label ends.

    A label holds no variable, and FileCheck takes its first match after the previous label.
    """
    labels = {}
    since_label: list[str] = []
    for row, line in enumerate(lines):
        if line.label is not None:
            end = len(line.text) if len(line.pieces) == 1 else line.label.end
            label = line.text[:end].strip()
            if end <= len(str(line.pieces[0])) and not any(label in text for text in since_label):
                labels[row] = end
                since_label = [line.text[end:]]
                continue
        since_label.append(line.text)
    return labels


def _line(
    line: Line, suffix: str, depth: int, label_end: int | None, variables: Variables, style: Style
) -> list[Directive]:
    """The directives for one line: what cannot stand in the first goes into a CHECK-SAME."""
    pieces = list(line.pieces)
    parts = [""]
    if label_end is not None and len(pieces) > 1:
        parts = [escape(line.text[:label_end], style.prefixes), _NO_SKIPPING]
        pieces[0] = str(pieces[0])[label_end:]
    defined_here: set[Name] = set()
    for piece in pieces:
        if isinstance(piece, str):
            first, *others = (escape(text, style.prefixes) for text in _cut_if_long(piece))
            parts[-1] += first
            if others:
                parts += [others[0], _NO_SKIPPING + others[1]]
            continue
        if piece in defined_here:  # FileCheck can refer to only nine groups of the same pattern.
            kept = parts[-1].rstrip(" \t")
            blanks = parts[-1][len(kept) :]
            parts[-1:] = [kept if blanks else tightened(kept), _NO_SKIPPING + blanks]
            defined_here.clear()
        if not variables.is_defined(piece):
            defined_here.add(piece)
        parts[-1] += variables.pattern(piece)
    # Or else `%1` would match `%10`, and `i1` would match `i16`.
    if (len(pieces) > 1 and not pieces[-1]) or re.search(r"\b[su]?i1$", line.text):
        parts[-1] += "{{$}}"
    head, *rest = (part.rstrip(" \t") for part in parts)
    same = (Directive("-SAME", part, depth + 4) for part in rest)
    return [Directive(suffix, head.lstrip(" \t"), depth), *same]


def _cut_if_long(text: str) -> list[str]:
    """`text` whole, or in three parts of which the middle is nearly all. Cuts are within words."""
    if len(text) > _LONGEST_TEXT:
        start, end = _WITHIN_WORD.search(text, _MARGIN), _WITHIN_WORD.search(text[::-1], _MARGIN)
        if start and end and start.end() < (stop := len(text) - end.end()):
            return [text[: start.end()], text[start.end() : stop], text[stop:]]
    return [text]


def _full_line(
    line: Line, suffix: str, depth: int, variables: Variables, style: Style
) -> Directive:
    """The directive for one line under --match-full-lines, which rules out CHECK-SAME."""
    pattern = "".join(
        escape(piece, style.prefixes) if isinstance(piece, str) else variables.pattern(piece)
        for piece in line.pieces
    )
    if line.has_predecessors:
        pattern += "{{.*}}"
    if style.strict_whitespace:
        return Directive(suffix, pattern, None)
    return Directive(suffix, pattern.strip(" \t"), depth)
