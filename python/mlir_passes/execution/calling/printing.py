"""Where compiled code prints."""

from __future__ import annotations

import sys

from ... import _native


def hand_over_streams() -> None:
    """Called before compiled code runs, so that what it prints follows what Python has.

    While Python's streams are the process's, it prints as C does, in step with any library.
    """
    is_direct = sys.stdout is sys.__stdout__ and sys.stderr is sys.__stderr__
    _native.print_directly(is_direct)
    if sys.__stdout__ is not None and not sys.__stdout__.closed:
        sys.__stdout__.flush()
