"""Writes text as a FileCheck pattern that means nothing else to any reader of the test file."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable

from ...debug.searching.lit_case import LIT_KEYWORDS

# These stand for what may vary. No decoded text holds them.
_ANY_FOLDER, _ANY_NUMBER = "\ud800", "\ud801"
_WILDCARDS = {_ANY_FOLDER: ".*", _ANY_NUMBER: "[0-9]+"}
_UNWRITABLE = r"[\x00-\x08\x0a-\x1f\udc80-\udcff]"
_DISARM = "\ud802"  # Marks the next character, which would complete a directive.
# What must go into `{{...}}`. That includes braces before it, since `{{{` would be misread.
_SPECIAL = re.compile(
    r"(?:\{*+(?:\[\[++|" + f"[{''.join(_WILDCARDS)}]|{_DISARM}.|{_UNWRITABLE}" + r")|\{\{++)++"
)
_QUOTE = r'(?:\\22|\\?")?'


def mask_places(output: str, folders: Iterable[str], file_name: str) -> str:
    """Marks what changes when the test is moved or gains a line: its folders and line numbers."""
    for folder in sorted(folders, key=len, reverse=True):
        if folder != os.sep:
            output = re.sub(rf"(?:{_spellings(folder)})(?![\w.-])", _ANY_FOLDER, output)
    place = (
        rf'((?:{_spellings(file_name)}|<stdin>|(?<=")-(?=")){_QUOTE}:)\d+'
        rf"(?:( offset {_QUOTE}:)\d+)?"  # As in a chunk of --split-input-file.
    )
    return re.sub(
        place, lambda match: "".join(part + _ANY_NUMBER for part in match.groups() if part), output
    )


def _spellings(path: str) -> str:
    """A regular expression for `path`, plain or as MLIR prints it in a string."""
    quoted = "".join(
        chr(byte) if 32 <= byte < 127 and byte != ord('"') else f"\\{byte:02X}"
        for byte in os.fsencode(path).replace(b"\\", b"\\\\")
    )
    return f"{re.escape(path)}|{re.escape(quoted)}"


def escape(text: str, prefixes: tuple[str, ...]) -> str:
    """The pattern that matches `text`, in a file whose RUN lines name `prefixes`."""

    text = _directives(prefixes).sub(lambda match: match[0][:-1] + _DISARM + match[0][-1], text)
    return _SPECIAL.sub(lambda match: "{{" + "".join(map(_regex_for, match[0])) + "}}", text)


def _regex_for(character: str) -> str:
    if character == _DISARM:
        return ""
    if re.match(_UNWRITABLE, character):
        return "[^ ]"
    return _WILDCARDS.get(character) or (f"\\{character}" if character in "[{." else character)


@functools.cache
def _directives(prefixes: tuple[str, ...]) -> re.Pattern[str]:
    """Finds what lit, FileCheck, the splitter or the diagnostic verifier would obey."""
    checks = "|".join(map(re.escape, prefixes))
    return re.compile(
        rf"(?:{'|'.join(LIT_KEYWORDS)}):|END\.|// -(?=--)|expected-(?=error|warning|remark|note)"
        rf"|(?<![\w-])(?:{checks})(?:[-_][\w-]*+)?(?:\{{[\w, ]*+\}})?:"
    )
