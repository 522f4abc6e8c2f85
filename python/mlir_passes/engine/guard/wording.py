"""The pieces of the guard's messages."""

from __future__ import annotations

import os
import sys
from typing import Any

from ...model.diagnostic import file_positions

_PACKAGE = __file__.rsplit(os.sep, 3)[0] + os.sep


def position(op: Any) -> str:
    """An operation's source line, if it has one: ` at f.mlir:3:8`."""
    found = next(file_positions(op.location), None)
    return " at {}:{}:{}".format(*found) if found and found[1] else ""


def located(op: Any) -> str:
    """An operation's name and source line: `'arith.addi' at f.mlir:3:8`."""
    return repr(op.name) + position(op)


def calling_line(host_package: str) -> str:
    """The innermost line of Python that is neither the library's nor the host's."""
    frame = sys._getframe()
    while frame.f_back and (
        frame.f_code.co_filename.startswith(_PACKAGE)
        or frame.f_globals.get("__name__", "").startswith(host_package + ".")
    ):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"
