"""Trying one kind of cut after another, until none keeps the bug."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from ....host import host_of
from ....host.internals.forking import die_quietly, isolated_map
from ....ir.defined.verifier import is_valid
from ....trials.snapshot import ClonedSnapshot, text_key
from ..minimiser import minimise
from . import attributes, branches, operations, values
from .draft import Draft
from .survey import Survey

Parts = Callable[[Draft], Sequence[Any]]
"""Lists what one kind of cut applies to, in the same order for every copy of the IR."""
Cut = Callable[[Draft, Sequence[Any]], None]

_SECONDS_TO_VERIFY = 300


class Shrinker:
    """Takes over `op`, which shows the bug.

    `still_wrong` must not change the IR that it is given. That is always valid, and never prints
    like any that it was given before, or like `op`. `tick` gets the number of operations before
    each cut, and may raise to stop.
    """

    def __init__(
        self, op: Any, still_wrong: Callable[[Any], bool], tick: Callable[[int], object]
    ) -> None:
        self.best = ClonedSnapshot(op)
        """The smallest IR so far. It is whole at any moment, whatever interrupts `run`."""
        self._tick = tick
        self._still_wrong = still_wrong
        self._host = host_of(op)
        self._seen: set[bytes | None] = set()
        self._survey = Survey.of(op)

    def run(self) -> None:
        """Cuts until no single cut keeps the bug. Run it again if the question has changed."""
        self._seen = {self._key(self.best.op)}
        before = None
        while before is not self.best:
            before = self.best
            self._round()

    def _round(self) -> None:
        # Weights make every test slow, and seldom matter.
        if attributes.weights(self._draft(self.best.op)):
            self._attempt(attributes.weights, [attributes.make_splats], slice(None))
        for depth in itertools.count(1):
            if not operations.at_depth(self._draft(self.best.op), depth):
                break
            self._sweep(partial(operations.computations, depth=depth), operations.drop)
        follow = [partial(branches.follow, which=which) for which in (0, -1)]
        self._sweep(branches.branching, *follow, branches.leave)
        self._sweep(operations.nests, operations.flatten)
        self._sweep(partial(operations.sources, used=False), operations.drop)
        self._sweep(partial(operations.sources, used=True), operations.drop)
        self._sweep(values.of_nests, values.drop_from_nests)
        self._sweep(values.of_functions, values.drop_from_functions)
        self._sweep(attributes.weights, attributes.make_splats)
        self._sweep(attributes.droppable, attributes.drop)

    def _sweep(self, parts: Parts, *cuts: Cut) -> None:
        @cache
        def count() -> int:
            draft = self._draft(self.best.op)
            return len(parts(draft))

        def drop(chunk: slice) -> bool:
            if dropped := self._attempt(parts, cuts, chunk):
                count.cache_clear()
            return dropped

        if count() and not drop(slice(None)):
            minimise(count, drop)

    def _attempt(self, parts: Parts, cuts: Sequence[Cut], chunk: slice) -> bool:
        for cut in cuts:
            for open_ends in (True, False):
                self._tick(self.best.size)
                candidate = self.best.copy()
                opened = self._apply(self._draft(candidate, open_ends), parts, cut, chunk)
                if self._accept(candidate):
                    return True
                if not opened:
                    break  # The other way would give the same.
        return False

    def _draft(self, op: Any, open_ends: bool = False) -> Draft:
        return Draft(op, self._survey, open_ends=open_ends)

    def _apply(self, draft: Draft, parts: Parts, cut: Cut, chunk: slice) -> bool:
        with draft.root.context, draft.root.location:
            cut(draft, parts(draft)[chunk])
            draft.finish()
        return bool(draft.opened)

    def _accept(self, candidate: Any) -> bool:
        key = self._key(candidate)
        if key is None or key in self._seen:
            return False
        self._seen.add(key)
        if accepted := self._still_wrong(candidate):
            self.best = ClonedSnapshot(candidate)
        return accepted

    def _key(self, op: Any) -> bytes | None:
        """Its `text_key`, or `None` for invalid IR.

        Verifiers crash on some invalid IR, as `linalg.matmul`'s does on another body, so a child
        process asks them.
        """

        def look(op: Any) -> bytes | None:
            die_quietly()
            return text_key(op) if is_valid(op) else None

        threaded = self._host.backend.is_threaded(op.context)
        try:
            op.context.enable_multithreading(False)
            return isolated_map(look, [op], _SECONDS_TO_VERIFY)[0]
        finally:
            op.context.enable_multithreading(threaded)
