"""The ways a command ends early. `main` reports each and exits with status 1."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from ...model.errors import Error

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
    import traceback

    frame = error.__traceback__
    while frame and not sys.flags.dev_mode:
        module = frame.tb_frame.f_globals.get("__name__", "").partition(".")[0]
        if module != "mlir_passes" and module not in sys.stdlib_module_names:
            break
        frame = frame.tb_next
    if (frame and not isinstance(error, CommandError)) or isinstance(error, SyntaxError):
        traceback.print_exception(type(error), error, frame)
        return
    kind = "" if isinstance(error, CommandError | Error) else f"{type(error).__name__}: "
    say("error", "\n".join([f"{kind}{error}", *getattr(error, "__notes__", ())]))


def nearest(word: str, names: Iterable[str], prefix: str = "") -> str:
    """A line that suggests the name closest to `word`, or nothing if none is close."""
    import difflib

    close = difflib.get_close_matches(word, list(names), n=1, cutoff=0.75)
    return f"\ndid you mean '{prefix}{close[0]}'?" if close else ""
