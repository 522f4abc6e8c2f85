"""The host's parser, with the syntax and the verifier of the dialects in Python."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...host.opt_tool import parser
from ...host.unregistered import admits_dialects
from ...model.diagnostic import Diagnostic, copy_of, file_positions
from ..defined.records import DialectDefinition
from ..defined.table import dialects_in, operations_in, prepare_dialects
from ..defined.verifier import unknown_operation, verifier_errors
from .edits import Edits, Lines
from .scanner import TextError
from .spelling import Spelling
from .translation import Translation

BYTECODE_MAGIC = b"ML\xefR"

_UNKNOWN_CUSTOM_OP = re.compile(r"Dialect `[^']*' not found for custom op '([^']*)'")


class _Places:
    """The way back from a line and a column of the translated text."""

    def __init__(self, padding: str, stages: list[Edits]) -> None:
        self._padding = padding
        self.stages = stages

    @cached_property
    def _lines(self) -> tuple[Lines, Lines]:
        texts = self.stages[0].source, self.stages[-1].result
        return Lines(self._padding + texts[0]), Lines(self._padding + texts[1])

    def of_offset(self, offset: int) -> tuple[int, int]:
        for stage in reversed(self.stages):
            offset = stage.origin(offset)
        return self._lines[0].place(len(self._padding) + offset)

    def original(self, line: int, column: int) -> tuple[int, int]:
        offset = self._lines[1].offset(line, column) - len(self._padding)
        return self.of_offset(offset) if line and offset >= 0 else (line, column)


class Parser(parser.Parser):
    """Parses text that starts at `line` and `column` of the file `name`, or bytecode."""

    _places: _Places | None = None
    """Set for as long as locations are those of the translated text."""

    def parse(
        self,
        data: bytes,
        on_diagnostic: Callable[[Diagnostic], object],
        *,
        on_disk: bool = False,
        implicit_module: bool = True,
    ) -> Any | None:
        def report(diagnostic: Any) -> None:
            on_diagnostic(self._reworded(copy_of(diagnostic)))

        return super().parse(data, report, on_disk=on_disk, implicit_module=implicit_module)

    def _reworded(self, diagnostic: Diagnostic) -> Diagnostic:
        """MLIR would say of a misspelled operation that its dialect is missing."""
        match = _UNKNOWN_CUSTOM_OP.match(diagnostic.message)
        if not (match and match[1].partition(".")[0] in dialects_in(self._context)):
            return diagnostic
        if match[1] in operations_in(self._context):
            return diagnostic
        problem = unknown_operation(self._context, match[1])
        return replace(diagnostic, message=f"'{match[1]}' {problem}", notes=())

    def true_place(self, file: str, line: int, column: int) -> tuple[str, int, int]:
        if self._places is not None and file in (self._stand_in, self._name):
            line, column = self._places.original(line, column)
        return super().true_place(file, line, column)

    def located(self, diagnostic: Diagnostic) -> Diagnostic:
        """A diagnostic that has just been reported, with its true place as its location."""
        place = next(file_positions(diagnostic.location), None)
        location = diagnostic.location
        if place is not None and self.true_place(*place) != place:
            location = self._location(*self.true_place(*place))
        return replace(diagnostic, location=location, notes=[*map(self.located, diagnostic.notes)])

    def _read(self, data: bytes, on_disk: bool, implicit_module: bool) -> Any | None:
        dialects = prepare_dialects(self._context)
        if not (dialects or admits_dialects(self._context)):
            return super()._read(data, on_disk, implicit_module)
        generic = data if data.startswith(BYTECODE_MAGIC) else self._translated(data, dialects)
        if generic is None:
            return None
        op = super()._read(generic, on_disk and generic == data, implicit_module)
        if op is None:
            return None
        if (places := self._places) and not any(each.moves_operations for each in places.stages):
            self._places = None
        elif places and self._can_relocate:
            self._relocate(op.operation, self._name, places.original)
            self._places = None
        errors = verifier_errors(op.operation)
        for each in errors:
            each.location.emit_error(each.message)
        return None if errors else op

    def _translated(self, data: bytes, dialects: Mapping[str, DialectDefinition]) -> bytes | None:
        text = data.decode("latin-1")
        places = _Places(self._padding.decode(), [Edits(text, keeps_lines=True)])
        # Our own trials of pieces of the text keep their errors to themselves.
        self._context.emit_error_diagnostics = False
        try:
            places.stages.append(Spelling(text, self._context, dialects).edits(text))
            text = places.stages[-1].result
            if any(f"{name}." in text for name in dialects):
                places.stages.append(Translation(text, self._context, dialects).to_generic())
        except TextError as error:
            self._location(self._name, *places.of_offset(error.offset)).emit_error(str(error))
            return None
        finally:
            self._context.emit_error_diagnostics = True
        self._places = places
        return places.stages[-1].result.encode("latin-1")
