"""The header of an IR dump, and dropping the dumps of unwanted passes.

The C API prints around all passes or none, so ``--mlir-print-ir-before=PASS`` needs a filter. That
is another process, this file run as a script, so that the dump before a crash is not lost with us.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

ALL = "*"

# MLIR 22 writes `After CSE Failed (cse)`, and later ones `After CSEPass Failed: cse{options}`.
_HEADER = re.compile(
    r"// -----// IR Dump (Before|After) (.*?)( Failed)?"
    r"(?: \(([\w.-]*)\)|: ([\w.-]*)(?:[{(<].*)?)(?: \('.*\))? //----- //\s*"
)


class Header(NamedTuple):
    """The first line of a dump."""

    before: bool
    name: str
    """A native pass's class, or the name that a Python pass was given."""
    argument: str
    failed: bool


def parse_header(line: bytes) -> Header | None:
    """`None` if the line is no header."""
    if line.startswith(b"// -") and (match := _HEADER.fullmatch(line.decode(errors="replace"))):
        return Header(match[1] == "Before", match[2], match[4] or match[5] or "", bool(match[3]))
    return None


@contextlib.contextmanager
def only_dumps_of(before: Collection[str], after: Collection[str]) -> Iterator[None]:
    """Within this block, standard error loses the IR dumps of all other passes."""
    import subprocess

    command = [sys.executable, "-I", "-S", __file__, ",".join(before), ",".join(after)]
    sys.stderr.flush()
    saved = os.dup(2)
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=saved, start_new_session=True
    ) as process:
        assert process.stdin is not None
        os.dup2(process.stdin.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(saved, 2)
            os.close(saved)


@contextlib.contextmanager
def only_files_of(folder: str, before: Collection[str], after: Collection[str]) -> Iterator[None]:
    """After this block, removes the dumps of all other passes that it wrote under `folder`."""

    def files() -> set[str]:
        return {os.path.join(path, name) for path, _, names in os.walk(folder) for name in names}

    earlier = files()
    try:
        yield
    finally:
        for path in files() - earlier:
            with open(path, "rb") as file:
                header = file.readline()
            if header and not any(filtered([header], before, after)):
                os.unlink(path)


def filtered(
    lines: Iterable[bytes], before: Collection[str], after: Collection[str]
) -> Iterator[bytes]:
    """The `lines` that are not in the dump of an unwanted pass."""
    dropping = False
    previous = b""
    for line in lines:
        if header := parse_header(line):
            wanted = before if header.before else after
            dropping = ALL not in wanted and header.argument not in wanted
        elif previous == b"\n" and line not in (b"\n", b"{-#\n"):
            dropping = False  # Inside a dump, only resources follow an empty line.
        if not dropping:
            yield line
        previous = line


if __name__ == "__main__":
    with contextlib.suppress(BrokenPipeError), open(1, "wb", closefd=False) as output:
        output.writelines(filtered(sys.stdin.buffer, *(names.split(",") for names in sys.argv[1:])))
