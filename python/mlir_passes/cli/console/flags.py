"""Command lines in the syntax of LLVM's tools, which `argparse` cannot read.

A flag takes one dash or two and may stand anywhere. Names are never abbreviated or grouped. A
flag that is not in the table is kept, in order, because it may name a pass.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .errors import PROGRAM, CommandError, nearest

_BOOLEANS = dict.fromkeys(("", "1", "true", "True", "TRUE"), True)
_BOOLEANS |= dict.fromkeys(("0", "false", "False", "FALSE"), False)
_NUMBERS = {
    "integer": ("-?[0-9]{1,18}", "an integer"),
    "count": ("[0-9]{1,9}", "a number of up to nine digits"),
}


@dataclass(frozen=True)
class Flag:
    """One flag of a command."""

    name: str
    help: str
    kind: Literal["switch", "text", "integer", "count", "list"] = "switch"
    """A count is not negative. A list is text that may be repeated; of others, the last wins."""
    metavar: str = "VALUE"
    default: Any = None
    implied: str | None = None
    """The value of the bare flag. With it, a value can only follow ``=``."""
    choices: tuple[str, ...] = ()
    alias: str = ""
    is_step: bool = False
    """Whether it keeps its place among the passes, in `Arguments.others`."""

    @property
    def spelling(self) -> str:
        """The name with its usual dashes."""
        return f"-{self.name}" if len(self.name) == 1 else f"--{self.name}"

    def read(self, value: str | None, following: Iterator[str]) -> Any:
        """Converts the `value` after ``=``, or takes the next word if the flag needs one."""
        if self.kind == "switch":
            if (value or "") not in _BOOLEANS:
                raise CommandError(f"{self.spelling} takes true or false, not '{value}'")
            return _BOOLEANS[value or ""]
        if self.implied is not None:
            value = value or self.implied
        elif value is None and (value := next(following, None)) is None:
            raise CommandError(f"{self.spelling} needs a value: {self.spelling}={self.metavar}")
        if self.choices and value not in self.choices:
            raise CommandError(f"{self.spelling} takes {' or '.join(self.choices)}, not '{value}'")
        if self.kind not in _NUMBERS:
            return value
        pattern, expected = _NUMBERS[self.kind]
        if not re.fullmatch(pattern, value):
            raise CommandError(f"{self.spelling} takes {expected}, not '{value}'")
        return int(value)


@dataclass
class Arguments:
    """A command line, read. ``arguments["name"]`` is a flag's value, or its default."""

    flags: dict[str, Flag]
    given: dict[str, Any] = field(default_factory=dict)
    positional: list[str] = field(default_factory=list)
    others: list[tuple[str, str | None]] = field(default_factory=list)
    """The flags that are not in the table, in order, each with the text after its ``=``."""

    loose: dict[str, str] = field(default_factory=dict)
    """For such a flag without ``=``, the next word, if that names no file. It may be a value."""
    following: dict[int, str] = field(default_factory=dict)
    """For a step's flag without ``=``, by its place in `others`, the next word. That is among the
    `positional` too, because a pass of the same name comes first and takes no such value."""

    def __getitem__(self, name: str) -> Any:
        flag = self.flags[name]
        if name in self.given:
            return self.given[name]
        if flag.kind == "switch":
            return bool(flag.default)
        return [] if flag.kind == "list" else flag.default


@dataclass(frozen=True)
class Command:
    """A subcommand's syntax."""

    name: str
    usage: str
    description: str
    flags: Sequence[Flag]
    positional: tuple[int, int] = (0, 1)
    """The least and the most words that are not flags."""
    takes_passes: bool = False
    """Whether unknown flags are kept in `Arguments.others`, instead of being refused."""

    def parse(self, argv: Sequence[str]) -> Arguments:
        """Reads `argv`. For ``--help``, prints the help and raises `SystemExit`."""
        arguments = Arguments({flag.name: flag for flag in self.flags})
        by_name = arguments.flags | {flag.alias: flag for flag in self.flags if flag.alias}
        words = _with_response_files(argv)
        bare = ""
        for word in words:
            previous, bare = bare, ""
            if word == "--":
                arguments.positional.extend(words)
                continue
            if previous in by_name and not word.startswith("-"):
                arguments.following[len(arguments.others) - 1] = word
            elif previous and not word.startswith("-") and not os.path.exists(word):
                arguments.loose[previous] = word
                continue
            if word == "-" or not word.startswith("-"):
                arguments.positional.append(word)
                continue
            name, equals, value = word[1:].removeprefix("-").partition("=")
            if name in ("h", "help", "help-hidden"):
                print(self.help(), flush=True)
                raise SystemExit(0)
            if (flag := by_name.get(name)) and not flag.is_step:
                read = flag.read(value if equals else None, words)
                is_list = flag.kind == "list"
                arguments.given[flag.name] = [*arguments[flag.name], read] if is_list else read
            elif self.takes_passes:
                arguments.others.append((name, value if equals else None))
                bare = "" if equals or name in arguments.loose else name
            else:
                raise CommandError(f"unknown flag '--{name}'{nearest(name, by_name, '--')}")
        self._check_count(arguments.positional[len(arguments.following) :])
        return arguments

    def _check_count(self, words: list[str]) -> None:
        least, most = self.positional
        if not least <= len(words) <= most:
            problem = (
                f"unexpected argument '{words[most]}'" if words[most:] else "too few arguments"
            )
            raise CommandError(f"{problem}\nusage: {PROGRAM} {self.name} {self.usage}")

    def help(self) -> str:
        """The text of ``--help``."""
        import textwrap

        lines = [f"usage: {PROGRAM} {self.name} {self.usage}", "", self.description, "", "flags:"]
        for flag in self.flags:
            value = "|".join(flag.choices) or flag.metavar
            value = f"[={value}]" if flag.implied is not None else f"={value}"
            alias = f", -{flag.alias}" if flag.alias else ""
            head = f"  {flag.spelling}{'' if flag.kind == 'switch' else value}{alias}"
            body = textwrap.wrap(flag.help, 62)
            if len(head) < 33:
                head = f"{head:34}{body.pop(0)}"
            lines += [head, *(" " * 34 + line for line in body)]
        return "\n".join(lines)


def _with_response_files(argv: Sequence[str]) -> Iterator[str]:
    """Replaces each ``@file`` by the words in it. As in LLVM, a missing file is just a word."""
    for word in argv:
        is_array = word.endswith(".npy")  # The value of `--input` or `--output`.
        if is_array or not (word.startswith("@") and os.path.isfile(word[1:])):
            yield word
            continue
        import shlex

        from .source import read_text

        try:
            yield from shlex.split(read_text(word[1:]))
        except ValueError as error:
            raise CommandError(f"cannot read the flags in '{word[1:]}': {error}") from None
