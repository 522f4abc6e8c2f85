"""``--mlir-print-ir-before=PASS``: the C API prints around all passes or none, so we filter.

The filter is another process, this file run as a script, so that the dump before a pass that
crashes is not lost with us.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator

ALL = "*"

# MLIR 22 writes `After CSE (cse)`, and later ones `After CSEPass: cse`.
_HEADER = re.compile(rb"// -----// IR Dump (Before|After) .*?(?: \(|: )([\w.-]+)[){ ]")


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
        if header := _HEADER.match(line):
            wanted = before if header[1] == b"Before" else after
            dropping = ALL not in wanted and header[2].decode() not in wanted
        elif previous == b"\n" and line not in (b"\n", b"{-#\n"):
            dropping = False  # Inside a dump, only resources follow an empty line.
        if not dropping:
            yield line
        previous = line


if __name__ == "__main__":
    with contextlib.suppress(BrokenPipeError), open(1, "wb", closefd=False) as output:
        output.writelines(filtered(sys.stdin.buffer, *(names.split(",") for names in sys.argv[1:])))
