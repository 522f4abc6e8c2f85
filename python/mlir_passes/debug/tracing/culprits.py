"""The operations that a failure is about."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...display.diff.ir_text import operation_of
from ...engine.running.calls import describe
from ...host.changing.links import address
from ...host.internals.wording import OPERATION_NOTE
from ...model.diagnostic import Diagnostic
from ...model.errors import PassFailure
from .op_lines import Placed

_MOST_COMPARED = 200  # Printing one operation numbers the values of its whole function.


def culprit_lines(error: Exception, placed: Sequence[Placed]) -> list[int]:
    """The lines of the operations that have the errors, or else of those that the pass ran on."""
    found: list[Placed] = []
    if isinstance(error, PassFailure):
        by_location: dict[str, list[Placed]] = {}
        for each in placed:
            by_location.setdefault(str(each.op.location), []).append(each)
        # A pass may say the same of each of many operations that share a location.
        for diagnostic in {str(each): each for each in error.error_diagnostics}.values():
            candidates = by_location.get(str(diagnostic.location), [])
            given = [each for each in candidates if address(each.op) in error._subjects]
            found += given or _meant(diagnostic, candidates)
    return list(dict.fromkeys(each.line for each in found or _ran_on(error, placed)))


def _meant(diagnostic: Diagnostic, candidates: list[Placed]) -> list[Placed]:
    """Narrows down the operations at a location. All that were lowered from one share it."""
    notes = (note.message for note in diagnostic.notes if note.message.startswith(OPERATION_NOTE))
    if shown := next(notes, "").removeprefix(OPERATION_NOTE).strip().partition("\n")[0]:
        candidates = [each for each in candidates if each.name == operation_of(shown)]
        if 1 < len(candidates) <= _MOST_COMPARED:
            return [each for each in candidates if _head(each.op) == shown] or candidates
    elif str(diagnostic.location) == "loc(unknown)":
        return []
    return candidates


def _head(op: Any) -> str:
    return str(op.get_asm(print_generic_op_form=True, use_local_scope=True)).partition("\n")[0]


def _ran_on(error: Exception, placed: Sequence[Placed]) -> Iterator[Placed]:
    said = [str(error).partition("\n")[0], *getattr(error, "__notes__", ())]
    named = set(re.findall(r"(?:on|,) ([\w.]+ @[^\s,]+)", "\n".join(said)))
    kinds = {each.partition(" ")[0] for each in named}
    return (each for each in placed if each.name in kinds and describe(each.op) in named)
