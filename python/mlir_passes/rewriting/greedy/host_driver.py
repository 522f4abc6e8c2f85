"""Running pairs in the host's own greedy driver, under the guard.

That driver interleaves folding and patterns in an order that decides the result. No other can
follow it, because the bindings cannot fold one operation. It has a list of operations to visit,
from which only freeing takes one, and it cannot be told to stop.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from ...engine.guard import Changes, Guard, check_links, settle, unguarded
from ...engine.running.inputs import verifier_errors
from ...host.changing.folding import greedy_driver
from ...host.changing.links import address
from ...host.changing.mutators import call_with_guard, invalidate
from ...ir.editing import move_blocks
from ...model.ir import Operation
from ...model.steps.nesting import MODULE
from ..pattern import Pattern


class HostDriver:
    """Has the host call `attempt(pair, op, its_rewriter)`, which returns whether that applied."""

    def __init__(
        self, guard: Guard, root: Operation, attempt: Callable[[Pattern, Operation, Any], bool]
    ) -> None:
        self._guard = guard
        self._root = root
        self._attempt = attempt
        self._raised: list[BaseException] = []
        self._modules: list[Any] = []
        """Those that operations on the list were moved to."""
        self._saved: Any = None

    def run(self, pairs: Sequence[Pattern]) -> bool:
        """Returns whether it converged."""
        calls = [(pair.roots[0], partial(self._call, pair)) for pair in pairs]
        driver = greedy_driver(self._guard.host, self._root.context, calls)
        try:
            converged = unguarded(driver, self._root)
        finally:
            if self._saved is not None:
                call_with_guard(None, _move_blocks, self._saved, self._root)
        if self._raised:
            del self._raised[1:]
            raise self._raised.pop()
        return converged and self._saved is None

    def _call(self, pair: Pattern, view: Any, rewriter: Any) -> bool:
        # An exception must not unwind through the driver.
        guard, op, applied = self._guard, view.operation, False
        if self._raised or self._saved is not None or (guard.opened and guard.is_erased(op)):
            return True
        around = op.parent
        with guard.watch() as changes:
            try:
                applied = call_with_guard(guard, self._attempt, pair, op, rewriter)
            except BaseException as error:
                self._raised.append(error)
        if not (applied or self._raised or guard.loose or guard.is_tangled or changes.any):
            return True
        has_new_edges = guard.is_tangled
        try:
            check_links(guard)
        except BaseException as error:
            self._raised.append(error)
        must_stop = self._lacks_terminator(changes) or (has_new_edges and self._is_invalid(around))
        applied = applied or must_stop or not guard.is_live(op)
        self._hand_over(op, changes.displaced, rewriter)
        if must_stop:
            self._take_the_ir_away(rewriter)
        del changes
        if guard.loose:
            settle(guard)
        return not applied

    def _lacks_terminator(self, changes: Changes) -> bool:
        """The driver bears with wrong types, which a later match may mend, but not with this."""
        guard = self._guard
        suspects = [*changes.shortened, *(op for op in changes.built if len(op.regions))]
        for op in filter(guard.is_live, suspects):
            try:
                for block in (block for region in op.regions for block in region.blocks):
                    guard.ir.InsertionPoint.at_block_terminator(block)
            except ValueError:
                if op.name != MODULE and self._is_invalid(op):
                    return True
        return False

    def _is_invalid(self, op: Operation) -> bool:
        return self._guard.is_live(op) and bool(verifier_errors(self._guard.host, op))

    def _hand_over(self, op: Operation, displaced: list[Operation], rewriter: Any) -> None:
        """Takes what has left the IR off the list."""
        guard = self._guard
        for each in displaced:
            if loose := guard.loose.get(guard.links.homes(each)[0]):
                if loose.how == "module":
                    self._modules.append(loose.owner)
                else:
                    guard.bury(loose.op)
        erased = [each for each in displaced if guard.is_erased(each)]
        # The matched operation is off the list already, so by itself it can stay readable.
        if erased and (len(op.regions) or any(each != op for each in erased)):
            inside = [inner for each in erased for inner in guard.host.backend.find(each, ["*"])]
            self._free([*erased, *inside, *[op] * guard.is_erased(op)], rewriter)

    def _take_the_ir_away(self, rewriter: Any) -> None:
        """Stops the driver by leaving it nothing. A copy takes the place of the IR afterwards."""
        guard, root = self._guard, self._root
        self._saved = root.clone(ip=False).operation
        guard.is_tangled = True  # A copy of invalid IR may still use the original.
        self._free(guard.host.backend.find(root, ["*"]), rewriter)
        bin_ = guard.ir.Operation.create(
            root.name, regions=len(root.regions), loc=root.location, ip=False
        ).operation
        _move_blocks(root, bin_)
        guard.graveyard.bury(bin_, is_detached=True)

    def _free(self, ops: Iterable[Operation], rewriter: Any) -> None:
        """Takes them apart first, since the host's rewriter relies on their being valid."""
        graveyard, handles = self._guard.graveyard, list(ops)
        for loose in self._guard.loose.values():
            graveyard.disconnect(loose.op)
        distinct = {address(each): each for each in handles}.values()
        for each in distinct:
            graveyard.bury(each, is_detached=False)
        for each in distinct:
            graveyard.disconnect(each)
            for result in each.results:
                if any(result.uses):
                    result.replace_all_uses_with(graveyard.add_dummy(result.type))
        for each in distinct:
            rewriter.erase_op(each)
        invalidate(self._guard.host, graveyard.op, handles)


def _move_blocks(source: Operation, target: Operation) -> None:
    for old, new in zip(source.regions, target.regions, strict=True):
        move_blocks(list(old.blocks), new)
