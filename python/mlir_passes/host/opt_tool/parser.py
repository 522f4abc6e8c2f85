"""Parsing as ``mlir-opt`` does, with locations that name the user's file and line.

The bindings give either a name (`Operation.parse`) or an implicit module (`Module.parse`). Only
a file gets both. So a piece of a file is parsed under a stand-in name, and then renamed.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from ...model.ir import Context, Operation
from ..host import Host
from ..internals import scratch

_STDIN = "<stdin>"
ANONYMOUS = "-"


class Parser:
    """Parses text that starts at `line` and `column` of the file `name`, or bytecode."""

    def __init__(
        self, host: Host, context: Context, name: str, line: int = 1, column: int = 1
    ) -> None:
        self._ir = host.ir
        self._context: Any = context
        self._name = name
        self._padding = b"\n" * (line - 1) + b" " * (column - 1)
        self._origin = (line, column) if self._padding else (0, 0)
        if not hasattr(host.ir.Module, "parseFile"):
            self._origin = (line - 1, 0)  # Where MLIR 19 has the implicit module of a piece.
        self._stand_in = name

    def parse(
        self,
        data: bytes,
        on_diagnostic: Callable[[Any], object],
        *,
        on_disk: bool = False,
        implicit_module: bool = True,
    ) -> Any | None:
        """An `ir.Module`, or the only operation; `None` after errors, which go to `on_diagnostic`.

        `on_disk` says that the file holds exactly `data`.
        """

        def handle(diagnostic: Any) -> bool:
            on_diagnostic(diagnostic)
            return True

        # Otherwise errors go into the exception, out of order with the rest.
        emitted = getattr(self._context, "emit_error_diagnostics", False)  # MLIR 19 only sets it.
        self._context.emit_error_diagnostics = True
        handler = self._context.attach_diagnostic_handler(handle)
        try:
            return self._read(data, on_disk, implicit_module)
        except self._ir.MLIRError:
            return None
        finally:
            handler.detach()
            self._context.emit_error_diagnostics = emitted

    def _read(self, data: bytes, on_disk: bool, implicit_module: bool) -> Any | None:
        return self._module(data, on_disk) if implicit_module else self._operation(data, on_disk)

    def true_place(self, file: str, line: int, column: int) -> tuple[str, int, int]:
        """Corrects a place in a diagnostic."""
        if file != self._stand_in:
            return file, line, column
        return (self._name, line, column) if line else (self._name, *self._origin)

    def true_text(self, printed: bytes) -> bytes:
        """Corrects the printed locations, on a host that cannot change them (MLIR 19)."""
        if self._stand_in != ANONYMOUS:
            return printed
        name = str(self._ir.StringAttr.get(self._name, self._context)).encode()
        return re.sub(rb'"-"(?=:\d+:\d)', lambda _: name, printed)

    def _operation(self, data: bytes, on_disk: bool) -> Any | None:
        with contextlib.suppress(UnicodeDecodeError):
            text = (self._padding + data).decode()
            return self._ir.Operation.parse(text, source_name=self._name, context=self._context)
        # `Operation.parse` takes no bytes, so bytecode is unwrapped instead.
        module = self._module(data, on_disk)
        if not self._is_implicit(module):
            return module
        inside = list(module.body.operations)
        if len(inside) == 1:
            return inside[0].detach_from_parent()
        module.operation.location.emit_error(
            f"source must contain a single top-level operation, found: {len(inside)}"
        )
        return None

    def _module(self, data: bytes, on_disk: bool) -> Any:
        if self._name == ANONYMOUS or not hasattr(self._ir.Module, "parseFile"):
            self._stand_in = ANONYMOUS
            return self._ir.Module.parse(self._padding + data, self._context)
        if on_disk:
            return self._ir.Module.parseFile(self._name, self._context)
        with _temporary_file(self._padding + data) as path:
            if self._name == _STDIN:
                with _as_stdin(path):
                    module = self._ir.Module.parseFile("-", self._context)
            else:
                self._stand_in = path
                module = self._ir.Module.parseFile(path, self._context)
        if self._can_relocate and self._is_implicit(module):
            module.operation.location = self._location(self._name, *self._origin)
        if self._can_relocate and self._stand_in != self._name:
            self._relocate(module.operation, self._stand_in, lambda *place: place)
        return module

    @property
    def _can_relocate(self) -> bool:
        return hasattr(self._ir.BlockArgument, "set_location")

    def _is_implicit(self, module: Any) -> bool:
        names = (self._stand_in, self._name)
        return module.operation.location in [self._location(name, 0, 0) for name in names]

    def _location(self, file: str, line: int, column: int) -> Any:
        return self._ir.Location.file(file, line, column, context=self._context)

    def _relocate(self, root: Any, file: str, moved: Callable[[int, int], tuple[int, ...]]) -> None:
        """Gives the locations in `file` the input's name, and the line and column of `moved`."""
        prefix = str(self._location(file, 0, 0)).removesuffix("0:0)")

        def renamed(location: Any) -> Any:
            text = str(location)
            line, _, column = text[len(prefix) : -1].partition(":")
            if not (text.startswith(prefix) and column.isdigit()):
                return location
            return self._location(self._name, *moved(int(line), int(column)))

        def visit(op: Operation) -> Any:
            op.location = renamed(op.location)
            for index in range(len(op.regions)):
                for block in op.regions[index].blocks:
                    for argument in block.arguments:
                        argument.set_location(renamed(argument.location))
            return self._ir.WalkResult.ADVANCE

        root.walk(visit)


@contextlib.contextmanager
def _temporary_file(data: bytes) -> Iterator[str]:
    with scratch.folder() as folder:
        path = os.path.join(folder, "input.mlir")
        with open(path, "wb") as file:
            file.write(data)
        yield path


@contextlib.contextmanager
def _as_stdin(path: str) -> Iterator[None]:
    """MLIR itself calls standard input ``<stdin>``, which saves renaming a large module."""
    saved = os.dup(0)
    try:
        with open(path, "rb") as file:
            os.dup2(file.fileno(), 0)
        yield
    finally:
        os.dup2(saved, 0)
        os.close(saved)


def with_file_name(message: str, name: str) -> str:
    """Names the input in diagnostics, where the host parsed it without a name (MLIR 19)."""
    return re.sub(r"(?m)^-(?=:\d+:\d+: )", lambda _: name, message)
