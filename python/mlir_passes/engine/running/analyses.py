"""The results of analyses: computed when a pass asks, and kept while passes preserve them."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...host import Host
from ...host.changing.links import address, enclosing
from ...model.interrupts import InterruptSafeLock
from ...model.ir import Operation
from ...model.steps.actions import name_of

Analysis = Callable[..., Any]
_ALL = None
"""Stands for every analysis, in a set of preserved ones."""


class Key(NamedTuple):
    """An analysis of an operation. A handle would not do: it may not outlast its pass."""

    function: Analysis
    op_address: int
    op_name: str


class Computation(NamedTuple):
    """One time that an analysis ran."""

    name: str
    seconds: float
    self_seconds: float
    """Less the analyses that it asked for."""
    failed: bool


@dataclass
class _Pending:
    key: Key
    inner_seconds: float = 0.0


class Analyses:
    """Those of one run."""

    def __init__(self) -> None:
        self.results: dict[Key, Any] = {}
        self.computations: list[Computation] = []
        """Those of the current step, in an observed run."""
        self.accounted_for: set[str] = set()
        """The passes that should change the IR, and have done so or have been warned of."""
        self._preserved: dict[int, set[Analysis | None]] = {}
        """By the operation that the running pass was called on."""
        self._pending: dict[int, list[_Pending]] = {}
        """By thread."""
        self._lock = InterruptSafeLock()

    def get(self, function: Analysis, op: Operation, compute: Callable[[], Any], own: bool) -> Any:
        """The result for `op`. Threads wait for each other, unless it is their `own` operation."""
        key = Key(function, address(op), op.name)
        with nullcontext() if own else self._lock:
            if key in self.results:
                return self.results[key]
            return self._compute(key, compute)

    def _compute(self, key: Key, compute: Callable[[], Any]) -> Any:
        pending = self._pending.setdefault(threading.get_ident(), [])
        keys = [each.key for each in pending]
        if key in keys:
            circle = " -> ".join(name_of(each.function) for each in (*keys[keys.index(key) :], key))
            raise RuntimeError(f"analyses of one {key.op_name} ask for each other: {circle}")
        this, started, failed = _Pending(key), time.perf_counter(), True
        pending.append(this)
        try:
            result = self.results[key] = compute()
            failed = False
            return result
        finally:
            pending.pop()
            seconds = time.perf_counter() - started
            if pending:
                pending[-1].inner_seconds += seconds
            own = seconds - this.inner_seconds
            self.computations.append(Computation(name_of(key.function), seconds, own, failed))

    def preserve(self, op: Operation, functions: tuple[Analysis, ...]) -> None:
        """Notes what the running pass has left true in its call on `op`."""
        self._preserved.setdefault(address(op), set()).update(functions or [_ALL])

    def end_pass(self, host: Host, root: Operation, calls: int) -> None:
        """Drops what a pass has not preserved in its calls, and the results of erased operations.

        As in MLIR, each call answers for its own operation and those inside it, and all the calls
        together for the rest.
        """
        preserved, self._preserved = self._preserved, {}
        if not (preserved and self.results):
            self.results.clear()
            return
        names = {key.op_name for key in self.results if key.op_address != address(root)}
        # A later pass could build another operation at the address of an erased one.
        inside = host.backend.find(root, [*names]) if names else []
        live = {address(op.operation): op.operation for op in (root, *inside)}
        everywhere = [*preserved.values()] if len(preserved) == calls else [set()]
        by_all = {
            function: all(_ALL in kept or function in kept for kept in everywhere)
            for function in {key.function for key in self.results}
        }

        def holds(key: Key) -> bool:
            if key.op_address not in live:
                return False
            around = map(address, enclosing(live[key.op_address]))
            kept = next((preserved[each] for each in around if each in preserved), set())
            return by_all[key.function] or _ALL in kept or key.function in kept

        self.results = {key: result for key, result in self.results.items() if holds(key)}
