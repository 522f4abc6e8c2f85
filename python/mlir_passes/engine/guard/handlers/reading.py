"""Verifying and printing, which also verifies, while the IR is in pieces."""

from __future__ import annotations

from typing import Any

from ..guard import Guard
from .checks import Method


def verify(guard: Guard, original: Method, subject: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The verifier crashes on an operand from an operation in no block, so each is lent one."""
    if not guard.loose:
        return original(subject, *args, **kwargs)
    home, lent = guard.links.homes(getattr(subject, "operation", subject))[0], []
    try:
        for loose in guard.loose.values():
            if guard.is_used_in(loose.op, home):
                guard.ir.InsertionPoint(guard.graveyard.block).insert(loose.op)
                lent.append(loose.op)
        return original(subject, *args, **kwargs)
    finally:
        for op in lent:
            op.detach_from_parent()
