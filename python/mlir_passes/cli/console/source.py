"""Input files. They stay bytes, as in MLIR, where a column counts bytes."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from functools import cached_property

from ...ir.syntax.parser import BYTECODE_MAGIC
from ...ir.text import as_mlir_reads_it
from .errors import CommandError

STDIN = "<stdin>"


@dataclass(frozen=True)
class Source:
    """The contents of an input, without a byte order mark."""

    name: str
    data: bytes
    on_disk: bool = False
    """Whether opening `name` again gives exactly `data`."""

    @property
    def is_bytecode(self) -> bool:
        """Whether this is MLIR bytecode rather than text."""
        return self.data.startswith(BYTECODE_MAGIC)

    @cached_property
    def lines(self) -> list[bytes]:
        """The lines of the text. Only a line feed ends one."""
        return [] if self.is_bytecode else self.data.split(b"\n")


def read_source(path: str) -> Source:
    """Reads the file `path`, or standard input for ``-``. Text comes back as UTF-8."""
    # The bindings take a location's file name only as valid UTF-8.
    name = STDIN if path == "-" else os.fsencode(path).decode(errors="replace")
    try:
        raw = _read_stdin() if path == "-" else _read_file(path)
    except OSError as error:
        raise CommandError(f"cannot open input file '{name}': {error.strerror}") from None
    try:
        data = as_mlir_reads_it(raw, name)
    except ValueError as error:
        raise CommandError(error) from None
    return Source(name, data, name == path and data == raw and os.path.isfile(path))


def read_text(path: str) -> str:
    """Reads a file that has to be text, such as a pipeline."""
    return text_of(read_source(path))


def text_of(source: Source) -> str:
    """The contents of an input that has to be text."""
    try:
        return source.data.decode()
    except UnicodeDecodeError as error:
        line = source.data.count(b"\n", 0, error.start) + 1
        raise CommandError(f"line {line} of '{source.name}' is not UTF-8 text") from None


def _read_file(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _read_stdin() -> bytes:
    if sys.stdin is None:
        raise CommandError("standard input is closed: name an input file")
    if sys.stdin.isatty():
        print("(reading from standard input: end it with Ctrl-D)", file=sys.stderr)
    return sys.stdin.buffer.read()
