"""The ways a command ends early. `main` reports each and exits with status 1."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from ...model.errors import Error, did_you_mean, user_frames, user_traceback

PROGRAM = "mlir-passes"


class CommandError(Exception):
    """A mistake in the command line or its files. It is shown without a traceback."""


class Reported(Exception):
    """A failure that standard error already explains."""


def say(severity: str, message: object) -> None:
    """Writes a message that has no place in a file."""
    print(f"{PROGRAM}: {severity}: {message}", file=sys.stderr, flush=True)


def print_exception(error: Exception) -> None:
    """Writes a traceback if the user's code raised `error`, from their first frame on."""
    if (user_frames(error) and not isinstance(error, CommandError)) or isinstance(
        error, SyntaxError
    ):
        print(user_traceback(error), file=sys.stderr)
        return
    kind = "" if isinstance(error, CommandError | Error) else f"{type(error).__name__}: "
    say("error", "\n".join([f"{kind}{error}", *getattr(error, "__notes__", ())]))


def nearest(word: str, names: Iterable[str], prefix: str = "") -> str:
    """`did_you_mean`, to append to a message. Flags share so much that it has to be stricter."""
    return f"\n{did_you_mean(word, names, prefix, cutoff=0.75)}".rstrip()


class UnknownFlag(CommandError):
    """A flag that is neither the subcommand's nor a pass."""

    def __init__(self, flag: str, message: str) -> None:
        super().__init__(message)
        self.flag = flag
