"""Verifying and printing, which also verifies, while the IR is in pieces."""

from __future__ import annotations

from typing import Any

from ..guard import Guard
from .checks import Method


def verify(guard: Guard, original: Method, subject: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The verifier crashes on an operand from a detached operation, so each is put in a block."""
    if not guard.detached:
        return original(subject, *args, **kwargs)
    root, inserted = guard.links.roots(getattr(subject, "operation", subject))[0], []
    try:
        for detached in guard.detached.values():
            if guard.is_used_in(detached.op, root):
                guard.ir.InsertionPoint(guard.graveyard.block).insert(detached.op)
                inserted.append(detached.op)
        return original(subject, *args, **kwargs)
    finally:
        for op in inserted:
            op.detach_from_parent()
