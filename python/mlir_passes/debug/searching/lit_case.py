"""Writing a bug down as a file that starts with the RUN line that shows it."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence

from ...ir.text import to_bytes
from ...model.errors import Error, quoted
from ...model.ir import IR

LIT_KEYWORDS = ("RUN", "XFAIL", "REQUIRES", "UNSUPPORTED", "ALLOW_RETRIES", "DEFINE")


def quote(word: str) -> str:
    """`word` as one word of a RUN line, which lit reads before a shell does."""
    if re.search(r"[\n\r]", word):
        raise Error(f"a RUN line is one line, so it cannot hold {quoted(word)}")
    return shlex.quote(word).replace("%", "%%")


def lit_case(run: str, notes: Sequence[str], op: IR) -> bytes:
    """The file: the RUN line, the notes as comments, and the IR with its resources."""
    comments = "".join(f"// {line}\n" for note in notes for line in note.splitlines())
    rest = (os.fsencode(f"{comments}\n") + to_bytes(op)).rstrip()
    # lit would obey a keyword within a message or a string.
    end = b"// END.\n" if any(f"{keyword}:".encode() in rest for keyword in LIT_KEYWORDS) else b""
    return b"// RUN: %b\n%b%b\n" % (os.fsencode(run), end, rest)
