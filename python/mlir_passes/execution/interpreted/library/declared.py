"""Finding the meaning of a function that has no body."""

from __future__ import annotations

from typing import Any

from ....ir.symbols import name_of
from ..core.operation import Call, Op
from ..errors import Unsupported
from .python import user_symbol


def declared(caller: Op, function: Any) -> Call:
    """The user's function of that name."""
    name = name_of(function)
    if name in caller.runtime.symbols:
        return user_symbol(caller, name)
    raise Unsupported(f"@{name} has no body; give a Python function for it in symbols=")
