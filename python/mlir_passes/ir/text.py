"""Parsing and printing, for users and for every command and tool."""

from __future__ import annotations

import codecs
import itertools
import os
import re
import sys
from collections.abc import Sequence
from typing import Any, AnyStr, BinaryIO, cast

from ..display.source import excerpt
from ..host import host_of, loaded_hosts
from ..host.discovery import load_defined_dialects, new_context
from ..host.failures import invalid_ir
from ..host.opt_tool.parser import ANONYMOUS
from ..host.opt_tool.setups import set_up_by_plugins
from ..model.diagnostic import Diagnostic, file_positions
from ..model.errors import quoted
from ..model.ir import IR, Context
from .defined.table import dialects_in, prepare_dialects
from .syntax.parser import BYTECODE_MAGIC, Parser
from .syntax.scanner import COMMENT, STRING
from .syntax.translation import Translation

MAX_DEPTH = 1000

_NO_CODE = re.compile(f"{STRING}|{COMMENT}".encode())
_DEPTH_STEPS = dict.fromkeys(b"([{<", 1) | dict.fromkeys(b")]}>", -1)
_OTHER_BYTES = bytes(each for each in range(256) if each not in _DEPTH_STEPS)
_WIDEST_EXCERPT = 240
_MOST_EXCERPTS = 20
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}


def parse(source: str | bytes | os.PathLike[str], context: Context | None = None) -> Any:
    """A verified `ir.Module` from text, bytecode or a `Path`, custom syntax included.

    The context is the current one, or else a new one. Every dialect that is defined in Python is
    loaded into it. A mistake is the host's `ir.MLIRError`, with its line and column.
    """
    name, raw = _read(source)
    data = as_mlir_reads_it(raw, name)
    _check_depth(data, name)
    context = _default_context() if context is None else context
    host = host_of(context)
    if not isinstance(context, host.context_class):
        raise TypeError(f"expected a context, got {quoted(context)}")
    load_defined_dialects(context)
    parser = Parser(host, context, name)
    diagnostics: list[Diagnostic] = []
    on_disk = name != ANONYMOUS and data == raw and os.path.isfile(name)
    module = parser.parse(data, lambda d: diagnostics.append(parser.located(d)), on_disk=on_disk)
    if module is None:
        text = _rendered(diagnostics, name, data)
        if isinstance(source, str) and "\n" not in source and source.endswith((".mlir", ".mlirbc")):
            text += f"\nto read a file, give Path({quoted(source)})"
        raise invalid_ir(host, "Unable to parse module assembly", text, diagnostics)
    if diagnostics and sys.stderr is not None:
        print(_rendered(diagnostics, name, data), file=sys.stderr)
    return module


def _read(source: object) -> tuple[str, bytes]:
    if isinstance(source, os.PathLike):
        with open(source, "rb") as file:
            name = os.fsencode(source).decode(errors="replace")
            return (os.path.join(".", name) if name == ANONYMOUS else name), file.read()
    if isinstance(source, str):
        return ANONYMOUS, source.encode(errors="surrogateescape")
    if isinstance(source, bytes | bytearray | memoryview):
        return ANONYMOUS, bytes(source)
    raise TypeError(f"expected text, bytecode or a Path, got {quoted(source)}")


def as_mlir_reads_it(raw: bytes, name: str) -> bytes:
    """A file's contents without a byte order mark. Raises `ValueError` for a wide encoding."""
    # Windows PowerShell's `>` writes UTF-16.
    if encoding := next((e for mark, e in _WIDE_MARKS.items() if raw.startswith(mark)), None):
        raise ValueError(f"'{name}' is encoded as {encoding}: save it as UTF-8")
    data = raw.removeprefix(codecs.BOM_UTF8)
    if b"\n" not in data and not data.startswith(BYTECODE_MAGIC):
        return data.replace(b"\r", b"\n")  # To MLIR, such a file would be one line.
    return data


def _check_depth(data: bytes, name: str) -> None:
    """MLIR's parser is recursive, and would overflow its stack."""
    code = b"" if data.startswith(BYTECODE_MAGIC) else _NO_CODE.sub(b"", data)
    for operator in (b"->", b"<=", b">="):
        code = code.replace(operator, b"")
    steps = map(_DEPTH_STEPS.__getitem__, code.translate(None, _OTHER_BYTES))
    if max(itertools.accumulate(steps), default=0) > MAX_DEPTH:
        raise ValueError(f"brackets in '{name}' are nested more than {MAX_DEPTH:,} deep")


def _default_context() -> Any:
    for host in loaded_hosts():
        if (context := host.current_context()) is not None:
            return context
    context = new_context()
    set_up_by_plugins(context)
    return context


def _rendered(diagnostics: Sequence[Diagnostic], name: str, data: bytes) -> str:
    lines = [] if data.startswith(BYTECODE_MAGIC) else data.split(b"\n")
    shown = []
    for position, each in enumerate(diagnostics):
        shown.append(each._headline())
        file, line, column = next(file_positions(each.location), ("", 0, 0))
        if file == name and 0 < line <= len(lines) and position < _MOST_EXCERPTS:
            shown += excerpt(lines[line - 1], column, _WIDEST_EXCERPT).splitlines()
        shown += map(str, each.notes)
    return "\n".join(shown)


def to_text(op: IR, **flags: Any) -> str:
    """The text of a module or an operation, in custom syntax. It takes `get_asm`'s flags.

    With `print_generic_op_form=True` it is what the host's own tools can read.
    """
    root = host_of(op).operation(op)
    prepare_dialects(root.context)
    text: str = root.get_asm(**flags)
    return text if flags.get("print_generic_op_form") else in_custom_syntax(text, root.context)


def to_bytes(op: IR, **flags: Any) -> bytes:
    """`to_text` for a file, which may hold a name or a string that is not UTF-8."""
    return cast(bytes, to_text(op, binary=True, **flags))


def print_to(file: BinaryIO, op: IR, **flags: Any) -> None:
    """Writes `to_bytes`, without holding it all in memory if nothing is to be translated."""
    if prepare_dialects(op.operation.context):
        file.write(to_bytes(op, **flags))
    else:
        op.operation.print(file=file, binary=True, **flags)


def in_custom_syntax(printed: AnyStr, context: Context) -> AnyStr:
    """Text that the host has printed, with the operations of Python dialects in their syntax."""
    if not (dialects := dialects_in(context)):
        return printed
    data = printed.encode() if isinstance(printed, str) else printed
    if not any(f'"{name}.'.encode() in data for name in dialects):
        return printed
    data = Translation(data.decode("latin-1"), context, dialects).to_custom().encode("latin-1")
    return data.decode() if isinstance(printed, str) else data
