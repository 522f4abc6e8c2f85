"""Noticing code that could tell a stand-in from a number, which no stand-in can prevent."""

from __future__ import annotations

import dis
import functools
import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType

_PRYING = {"dir", "getattr", "hasattr", "id", "type", "vars"}
_TRUSTED = "mlir_passes.", "numpy.lib.mixins"


@functools.lru_cache(1024)
def _prying_in(code: CodeType) -> str | None:
    for before, each in itertools.pairwise(dis.get_instructions(code)):
        if each.opname == "LOAD_GLOBAL" and each.argval in _PRYING:
            return f"{each.argval}()"
        if each.opname == "IS_OP" and (before.opname, before.argval) != ("LOAD_CONST", None):
            return "`is`"
    return None


@contextmanager
def watching(kind: type, on_prying: Callable[[str], object]) -> Iterator[None]:
    """Looks at each function that the block calls with an instance of `kind`."""

    def look(frame: FrameType, event: str, _: object) -> None:
        is_users = event == "call" and not frame.f_globals.get("__name__", "").startswith(_TRUSTED)
        if is_users and (what := _prying_in(frame.f_code)):
            given = list(frame.f_locals.values())
            given += [item for each in given if type(each) in (tuple, list) for item in each]
            if kind in map(type, given):
                on_prying(what)

    outer = sys.getprofile()
    try:
        sys.setprofile(look)
        yield
    finally:
        sys.setprofile(outer if callable(outer) else None)
