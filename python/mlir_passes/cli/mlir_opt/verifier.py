"""``--verify-diagnostics``: checks what was emitted against a file's ``expected-...`` comments."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from ...testing.expected import Expectation, read_expectations
from ...testing.posix_regex import RegexError
from ..console.messages import Message, Position, Printer


class Verifier:
    """Takes the messages of a run in place of a `Printer`, and prints only the mismatches."""

    def __init__(self, printer: Printer, file: str, *, only_expected: bool = False) -> None:
        self._print = printer
        self._only_expected = only_expected
        self._files: dict[str, list[Expectation]] = {}
        self._by_line: dict[tuple[str, int] | None, list[tuple[str, Expectation]]]
        self._by_line = defaultdict(list)
        self._ok = True
        self._read(file)

    def __call__(self, message: Message) -> None:
        """Matches `message`, and then each of its notes."""
        self._match(message)
        for note in message.notes:
            self._match(note)

    def finish(self) -> bool:
        """Reports the expectations that nothing met. Returns whether all was as expected."""
        for file, expectations in self._files.items():
            for each in expectations:
                if not each.met and each.problem is None:
                    text = f'expected {each.severity} "{each.text}" was not produced'
                    self._fail(file, each, text)
        return self._ok

    def _read(self, file: str) -> None:
        """A location may lead to another file, such as a transform library. Its comments count."""
        source = self._print.source(file)
        self._files[file] = read_expectations(source.lines if source else ())
        for each in self._files[file]:
            if each.problem is not None:
                self._fail(file, each, each.problem)
            self._by_line[None if each.target is None else (file, each.target)].append((file, each))

    def _match(self, message: Message) -> None:
        place = message.place
        if place and place.file not in self._files:
            self._read(place.file)
        candidates = self._by_line[(place.file, place.line) if place else None]
        similar = [(file, each) for file, each in candidates if self._fits(file, each, message)]
        if same := [each for _, each in similar if each.severity == message.severity]:
            same[0].met = True  # It covers any number of equal diagnostics.
        elif self._only_expected:
            return
        elif similar:
            file, each = similar[-1]
            text = f"'{message.severity}' diagnostic emitted when expecting a '{each.severity}'"
            self._fail(file, each, text)
        else:
            self._ok = False
            text = f"unexpected {message.severity}: {message.text}"
            self._print(replace(message, severity="error", text=text, notes=(), callers=()))

    def _fits(self, file: str, expectation: Expectation, message: Message) -> bool:
        try:
            return expectation.matches(message.text)
        except RegexError as error:
            expectation.problem = str(error)  # It is not tried again.
            self._fail(file, expectation, expectation.problem)
            return False

    def _fail(self, file: str, expectation: Expectation, text: str) -> None:
        self._ok = False
        self._print(Message("error", text, Position(file, expectation.line, expectation.column)))
