"""Why a test file stays as it is."""

from __future__ import annotations

from ...model.errors import Error


class CannotUpdate(Error):
    """The CHECK lines could not be written. The message does not name the file."""


class NothingToUpdate(Exception):
    """The test has no use for CHECK lines here, which is no mistake."""


def excerpt(message: str, height: int = 20, width: int = 400) -> str:
    """The start of a tool's `message`, which may quote a whole program or a large constant."""
    lines = message.splitlines()[:height]
    return "\n".join(line if len(line) <= width else f"{line[:width]}..." for line in lines)
