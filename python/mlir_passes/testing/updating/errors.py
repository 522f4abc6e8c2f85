"""Why a test file stays as it is."""

from __future__ import annotations

from ...model.errors import Error


class CannotUpdate(Error):
    """The CHECK lines could not be written. The message does not name the file."""


class NothingToUpdate(Exception):
    """The test has no use for CHECK lines here, which is no mistake."""
