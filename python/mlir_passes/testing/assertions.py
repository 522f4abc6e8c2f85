"""CHECK lines in unit tests."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterable

from ..ir.text import to_text
from ..model.ir import IR
from .checks.directives import Style, format_directives, sections_of
from .checks.scanning import scan
from .tools import run_filecheck


def check_lines(op: IR | str, *, prefix: str = "CHECK") -> str:
    """The CHECK lines that match `op`, which is IR or its text, however its values are numbered."""
    _check_prefix(prefix)
    sections = sections_of(scan(_text_of(op)), Style(prefixes=(prefix,)))
    directives = [directive for section in sections for directive in section.directives]
    return "".join(f"// {line}\n" for line in format_directives(directives, prefix))


def filecheck(op: IR | str, checks: str | Iterable[str], *, prefix: str = "CHECK") -> None:
    """Runs LLVM's FileCheck on `op`, which is IR or text. `checks` is text, or its lines.

    Raises:
        AssertionError: `op` does not match. The message is FileCheck's.
        ValueError: `checks` has no CHECK line, or one that FileCheck cannot read.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    _check_prefix(prefix)
    if not isinstance(checks, str):
        checks = "\n".join(checks)
    with tempfile.NamedTemporaryFile() as file:
        file.write(checks.encode())
        file.flush()
        flags = [f"--check-prefix={prefix}", "--allow-empty"]
        status, message = run_filecheck(_text_of(op).encode(), file.name, flags)
    if status != 0:
        kind = AssertionError if status == 1 else ValueError
        raise kind(message.replace(file.name, "<checks>"))


def _text_of(op: IR | str) -> str:
    return op if isinstance(op, str) else to_text(op)


def _check_prefix(prefix: str) -> None:
    if not re.fullmatch(r"[\w-]+", prefix, re.ASCII):
        raise ValueError(f"a prefix has only letters, digits, '-' and '_', not {prefix!r}")
