"""A line of a source file, over a caret."""

from __future__ import annotations

import re


def excerpt(line: bytes, column: int, widest: int) -> str:
    """Both lines, or nothing if `column`, which counts bytes from 1, is not on `line`."""
    if not 0 < column <= len(line) + 1:
        return ""
    # A line that holds a model's weights would bury the message.
    start = max(0, column - 1 - widest // 2) if len(line) > widest else 0
    before = "..." * (start > 0) + _displayed(line[start : column - 1])
    after = _displayed(line[column - 1 : start + widest].rstrip(b"\r"))
    after += "..." * (len(line) > start + widest)
    indent = re.sub(r"[^\t]", " ", before)
    return f"{before}{after}\n{indent}^\n"


def _displayed(data: bytes) -> str:
    """`data` without the control characters that a binary file would send to the terminal."""
    return re.sub(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", "\ufffd", data.decode(errors="replace"))
