"""The commonest application of a pattern, recognised from addresses alone.

In it, an operation with one result becomes new operations that need no converting. What has been
worked out in full for one such case holds for all with the same pattern, names and types.
"""

from __future__ import annotations

from typing import Any

from ...host.changing.links import Outline, address
from ...model.ir import Operation
from ..pattern import Pattern
from ..rewriter import Rewriter
from .values import Values


class PlainCases:
    """Those that `Applying` has met, to make again without its checks."""

    def __init__(self, rewriter: Rewriter, values: Values) -> None:
        self._rewriter = rewriter
        self._values = values
        self._ir = values.ir
        self._outline = values.guard.links.outline
        self._known: set[object] = set()
        self._latest: object = None

    def repeat(self, pattern: Pattern, op: Operation, old: Outline, returned: Any) -> bool:
        """Replaces `op` by what its pattern has just returned, if that is a known case."""
        rewriter, values, ir = self._rewriter, self._values, self._ir
        self._latest = None
        if rewriter.modified or values.guard.detached or len(old[2]) != 1 or not rewriter.built:
            return False
        outlines = list(map(self._outline, rewriter.built))
        if None in outlines or len(results := outlines[-1][2]) != 1:  # type: ignore[index]
            return False
        last = rewriter.built[-1]
        if isinstance(returned, ir.Value):
            if address(returned) != results[0]:
                return False
        elif isinstance(returned, (ir.OpView, ir.Operation)) and returned.operation is last:
            returned = last.results[0]
        else:
            return False
        self._latest = id(pattern), old[0], *[each[0] for each in outlines if each]
        if self._latest not in self._known:
            return False
        values.replace_plainly(op, old[2][0], returned, results[0])
        values.finish(*rewriter.built)
        return True

    def learn(self) -> None:
        """Remembers the case that `repeat` has just declined, if no type in it was to change."""
        values, built = self._values, self._rewriter.built
        if self._latest is not None and all(map(values.is_finished, built)):
            used = [value for op in built for value in (*op.operands, *op.results)]
            if all(values.types[value.type] is None for value in used):
                self._known.add(self._latest)
