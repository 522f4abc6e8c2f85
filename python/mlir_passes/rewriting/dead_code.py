"""Removing unused operations that MLIR does not know to be pure."""

from __future__ import annotations

from collections.abc import Sequence

from ..engine.guard import Guard
from ..ir.defined.table import has_trait
from ..ir.defined.traits import IsTerminator, Pure
from ..ir.walk import matches
from ..model.ir import Operation


def remove_unused(guard: Guard, root: Operation, pure: Sequence[str]) -> bool:
    """Erases those under `root`, and what only they used. Returns whether there was any."""
    removed = False
    pending = guard.host.backend.find(root, pure) if pure else []
    while pending:
        op = pending.pop()
        if _may_go(op) and not guard.links.outside_uses(op) and not guard.is_erased(op):
            pending += [each for each in guard.links.producers(op) if matches(each.name, pure)]
            guard.erase(op)
            removed = True
    return removed


def _may_go(op: Operation) -> bool:
    """What has no result may be a terminator, unless its definition says otherwise."""
    return bool(len(op.results)) or (has_trait(op, Pure) and not has_trait(op, IsTerminator))
