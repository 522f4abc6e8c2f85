"""Runs a test's RUN lines with lit's own parser and shell, and keeps what FileCheck would read."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lit import ShUtil, Test, TestRunner  # type: ignore[import-untyped]

from ..checks.escaping import mask_places
from .errors import CannotUpdate, NothingToUpdate, excerpt
from .source import decode

_FLAGS_WITH_VALUE = re.compile(
    r"check-prefix(es)?|comment-prefixes|input-file|implicit-check-not|D|dump-input(-\w+)?"
)
# lit pastes paths into a command before its shell reads it. Until then, what the shell would obey
# in a path is swapped for characters of a private plane.
_HIDE = {ord(each): 0xF0000 + ord(each) for each in " \t\n;&|<>()!*?%'\"\\"}
_REVEAL = {hidden: plain for plain, hidden in _HIDE.items()}


@dataclass
class Run:
    """One call of FileCheck on the test file."""

    where: str
    """As lit says it: ``RUN: at line 1``."""
    prefixes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    """All arguments but the check file and the input file."""
    output: bytes = b""
    """What the commands before FileCheck printed."""
    masked_output: str = ""
    """That as text, with a mark for each folder and line number that will not stay the same."""

    def has_flag(self, name: str) -> bool:
        """Whether FileCheck gets the switch `name`."""
        return any(re.fullmatch(rf"--?{name}(=(1|true))?", flag) for flag in self.flags)


def is_filecheck(program: object) -> bool:
    """Whether the first word of a command names FileCheck."""
    return re.fullmatch(r"filecheck(-\d+)?", os.path.basename(str(program)).lower()) is not None


class Script:
    """The RUN lines of a test, ready to run once, with `scratch` as the folder of ``%t``.

    With `draft`, that file stands for ``%s``.
    """

    def __init__(self, test: Any, scratch: Path, draft: Path | None = None) -> None:
        self._test = test
        self._scratch = scratch
        self._source = str(draft or test.getSourcePath())
        self._commands: list[tuple[str, Any]] = []
        self.runs: list[Run] = []
        scratch.mkdir()
        for line in self._substituted():
            match = re.fullmatch(TestRunner.kPdbgRegex, line)
            assert match is not None
            where, text = match.groups()
            if not text.strip():
                continue
            try:
                command = ShUtil.ShParser(text, False, test.config.pipefail).parse()
            except ValueError as error:
                raise CannotUpdate(f"lit cannot read the command ({where}): {error}") from None
            self._commands.append((where, command))
            for each in _simple_commands(command):
                each.args = [_revealed(word) for word in each.args]
                each.redirects = [(kind, _revealed(word)) for kind, word in each.redirects]
                self._divert(each, where)

    def run(self) -> None:
        """Runs all commands, and fills in the output of each of `runs`."""
        folder = os.path.dirname(self._test.getExecPath())
        os.makedirs(folder, exist_ok=True)
        shell = TestRunner.ShellEnvironment(folder, self._test.config.environment)
        limit = self._test.config.maxIndividualTestTime
        for where, command in self._commands:
            results: list[Any] = []
            try:
                status, timeout = TestRunner.executeShCmd(command, shell, results, timeout=limit)
            except TestRunner.InternalShellError as error:
                raise CannotUpdate(f"a command failed ({where}): {error.message}") from None
            if status != 0 or timeout:
                raise CannotUpdate(f"a command failed ({where}): {timeout or self._why(results)}")
        source_folder, name = os.path.split(self._test.getSourcePath())
        folders = {source_folder, os.path.dirname(self._source), str(self._scratch)}
        for index, run in enumerate(self.runs):
            if not self._capture(index).exists():
                raise CannotUpdate(f"FileCheck is never reached ({run.where})")
            run.output = self._capture(index).read_bytes()
            run.masked_output = mask_places(decode(run.output), folders, name)

    def _substituted(self) -> list[str]:
        try:
            script = TestRunner.parseIntegratedTestScript(self._test)
        except UnicodeDecodeError:
            raise CannotUpdate("a RUN line is not UTF-8; save the file as UTF-8") from None
        if isinstance(script, Test.Result):
            problem = NothingToUpdate if script.code == Test.UNSUPPORTED else CannotUpdate
            raise problem(script.output)
        if self._test.isExpectedToFail():
            raise NothingToUpdate("it is expected to fail")
        config = self._test.config
        base = self._scratch / os.path.basename(self._source)
        substitutions = list(config.substitutions)
        defaults = TestRunner.getDefaultSubstitutions(self._test, str(self._scratch), str(base))
        for key, value in defaults[len(substitutions) :]:
            path = self._source if key in ("%s", "%/s") else value
            substitutions.append((key, path.translate(_HIDE)))
        features = dict.fromkeys(config.available_features, True)
        try:
            return list(
                TestRunner.applySubstitutions(
                    script, substitutions, features, config.recursiveExpansionLimit
                )
            )
        except ValueError as error:
            raise CannotUpdate(str(error)) from None

    def _divert(self, command: Any, where: str) -> None:
        """If `command` is FileCheck on this test, makes it copy its input to a file instead."""
        if not is_filecheck(command.args[0]):
            return
        run = Run(where)
        files, inputs = [], []
        words = map(str, command.args[1:])
        for word in words:
            if not word.startswith("-"):
                files.append(word)
                continue
            name, equals, value = word.lstrip("-").partition("=")
            if _FLAGS_WITH_VALUE.fullmatch(name) and not equals:
                value = next(words, "")
                word = f"-D{value}" if name == "D" else f"{word}={value}"
            if name == "input-file":
                inputs.append(value)
                continue
            run.flags.append(word)
            if name in ("check-prefix", "check-prefixes"):
                run.prefixes += value.split(",")
        own = {os.path.realpath(path) for path in (self._source, self._test.getSourcePath())}
        folder = os.path.dirname(self._test.getExecPath())
        if not any(os.path.realpath(os.path.join(folder, file)) in own for file in files):
            return
        run.prefixes = run.prefixes or ["CHECK"]
        # By its path, since lit has a slower `cat` of its own.
        command.args = [shutil.which("cat", path=os.defpath), *inputs]
        command.redirects = [
            *(each for each in command.redirects if each[0] == ("<",)),
            ((">",), str(self._capture(len(self.runs)))),
        ]
        self.runs.append(run)

    def _capture(self, index: int) -> Path:
        return self._scratch / f"filecheck-input-{index}"

    def _why(self, results: list[Any]) -> str:
        failed = next((each for each in results if each.exitCode != 0), results[-1])
        # After `2>&1`, the command's complaint has gone where FileCheck would have read it.
        captures = [path for path in map(self._capture, range(len(self.runs))) if path.exists()]
        said = failed.stderr or failed.stdout
        if not said and captures:
            said = captures[-1].read_bytes().decode(errors="replace")
        words = " ".join(map(str, failed.command.args))
        return f"exit status {failed.exitCode} from {words}\n{excerpt(said)}".rstrip()


def _revealed(word: Any) -> Any:
    if isinstance(word, ShUtil.GlobItem):
        return ShUtil.GlobItem(word.pattern.translate(_REVEAL))
    return word.translate(_REVEAL)


def _simple_commands(command: Any) -> Iterator[Any]:
    if isinstance(command, ShUtil.Seq):
        yield from _simple_commands(command.lhs)
        yield from _simple_commands(command.rhs)
    else:
        yield from command.commands
