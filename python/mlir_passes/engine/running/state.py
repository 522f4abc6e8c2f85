"""The state of one run."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from ...host.host import Host
from ...host.internals.wording import may_be_verifiers
from ...ir.structure import verifies
from ...model.diagnostic import Diagnostic
from ...model.editing.index import Index
from ...model.ir import Operation
from ..body import PassBody
from ..context import PassContext
from . import inputs
from .analyses import Analyses
from .blame import blame_call
from .calls import Call
from .diagnostics import deliver, pass_failure
from .native import Fusable, NativeRun, Settings


class Runnable(Fusable, Protocol):
    """A planned step."""

    @property
    def body(self) -> Sequence[Runnable]: ...
    def run(self, run: Run) -> None: ...


@dataclass(eq=False, repr=False)
class Run:
    """One run of a plan on one operation, in as few native runs as possible.

    What is kept here is apart from the state of other runs and threads.
    """

    host: Host
    root: Operation
    context: PassContext
    settings: Settings
    index: Index
    """That of the whole pipeline."""
    steps: Sequence[Runnable]
    """Those that will be offered to the hooks, in order."""
    positions: Sequence[int]
    """Theirs in the whole pipeline."""
    state: dict[object, Any] = field(default_factory=dict)
    """By instrument."""
    analyses: Analyses = field(default_factory=Analyses)
    outer: Run | None = None
    """The observed run whose reentrant pass, or hook, started this one."""
    cleanup: ExitStack = field(init=False)
    """Closed when an observed run ends, however it ends."""
    _queue: list[Fusable] = field(default_factory=list)
    _started: bool = False
    _is_as_valid_as_given: bool = True
    """Whether no pass has run that could have made valid IR invalid."""

    def run(self, steps: Iterable[Runnable]) -> None:
        """Runs steps to their end."""
        try:
            for step in steps:
                step.run(self)
            self.flush()
        except BaseException:
            inputs.remember_failure(self.host, self.root)
            raise

    def queue(self, step: Fusable, *, alone: bool = False) -> None:
        """Adds a step to the next native run, or gives it one of its own."""
        alone = alone or not (step.text or self.host.backend.has_inner_passes)
        if alone:
            self.flush()
        self._queue.append(step)
        # The host's reports are for one manager each, which also numbers the files that it prints.
        fuses = self.host.backend.fuses or self.settings.features
        # If the host cannot name a failed pass, ending the run here keeps invalid IR from a Python
        # pass apart from a later failure. None of MLIR's analyses survives that pass anyway.
        if alone or not fuses or not (step.text or self.host.has_tree_printing):
            self.flush()

    def flush(self) -> None:
        """Runs what has been queued."""
        steps, self._queue = self._queue, []
        if steps:
            self._check_input(steps[0])
            calls = {slot: self._call(step) for slot, step in enumerate(steps) if step.action}
            self._execute(NativeRun(self.host, self.root, steps, calls))
            if not steps[-1].action:
                self.analyses.results.clear()

    def between(self, step: Fusable) -> None:
        """Calls a Python pass while no native run is active."""
        self.flush()
        self._check_input(step)
        call = self._call(step)
        try:
            succeeded = call.run(self.root, step.nesting)
        except BaseException:
            deliver(call.diagnostics, self.context.on_diagnostic)
            raise
        if not succeeded:
            self._fail(*blame_call(call, is_first=False), call.diagnostics, call)
        deliver(call.diagnostics, self.context.on_diagnostic)
        self._execute(NativeRun(self.host, self.root, [step], {0: call}), only_verify=True)

    def keep_managers(self) -> None:
        """Has steps that run again use the host's manager again."""
        if self.settings.cache is None:
            self.settings = self.settings._replace(cache={})

    def label(self, step: Fusable) -> str:
        """What tells this use of a pass from the others, in the pipeline or in its fixpoint."""
        lists = [(self.steps, [self.index.labels[position] for position in self.positions])]
        for steps, labels in lists:
            for each, label in zip(steps, labels, strict=True):
                if each is step:
                    return label
                if each.body:
                    lists.append((each.body, [*Index([inner.step for inner in each.body]).labels]))
        raise LookupError(step)

    def _call(self, step: Fusable) -> Call:
        assert step.action is not None
        label = partial(self.label, step)
        config, guard = self.context.config, self.context.guard
        return Call(self.host, step.step.name, step.action, label, self.analyses, config, guard)

    def _check_input(self, first: Fusable) -> None:
        """Refuses IR that a failed run left invalid, unless a Python function may be mending it."""
        if self._started or not inputs.left_by_failures or not self.settings.verify:
            return
        if first.action and not isinstance(first.action.run, PassBody):
            return
        if (errors := inputs.errors_left_by_failure(self.host, self.root)) is not None:
            what = "the input was invalid, as a failed run has left it; parse or build it again"
            self._fail(None, what, errors, None)

    def _blame(self, native: NativeRun, *, is_first: bool) -> tuple[str | None, str]:
        """(name, description) of a failure, which may be the input's fault."""
        name, what = native.blame(self.label, is_first=is_first)
        if native.reached >= 0 or not self._is_as_valid_as_given:
            return name, what
        names = [each.step.name for each in native.steps]
        earlier, suspects = (names[: names.index(name)], [name]) if name in names else ([], names)
        if not inputs.KEEP_IR_VALID.issuperset(earlier):
            return name, what
        is_cleared = inputs.KEEP_IR_VALID.issuperset(suspects)
        # Another pass may fail halfway, and leave IR that is not even safe to verify.
        if is_cleared or any(may_be_verifiers(each.message) for each in native.diagnostics):
            if verifies(self.root):
                return name, what
            if is_cleared:
                return None, "the input was invalid (unless a dialect's own folding is at fault)"
            what += ": it left invalid IR, or was given invalid input"
        return name, what

    def _execute(self, native: NativeRun, *, only_verify: bool = False) -> None:
        is_first, self._started = not self._started, True
        try:
            succeeded = native.execute(self.settings, only_verify=only_verify)
        except BaseException:
            deliver(native.diagnostics, self.context.on_diagnostic)
            raise
        if not succeeded:
            last = native.calls.get(native.reached)
            self._fail(*self._blame(native, is_first=is_first), native.diagnostics, last)
        if self._is_as_valid_as_given:
            names = (each.step.name for each in native.steps)
            self._is_as_valid_as_given = not native.calls and inputs.KEEP_IR_VALID.issuperset(names)
        if native.diagnostics:
            deliver(native.diagnostics, self.context.on_diagnostic)

    def _fail(
        self, name: str | None, what: str, diagnostics: list[Diagnostic], last: Call | None
    ) -> None:
        try:
            raise pass_failure(self.host, name, what, diagnostics, last.subjects if last else ())
        finally:
            # If the handler raises, the failure is that exception's context.
            if self.context.on_diagnostic is not None:
                deliver(diagnostics, self.context.on_diagnostic)

    @contextmanager
    def observed(self) -> Iterator[None]:
        """Makes this the run that `current_run` gives to the built-in instruments."""
        self.outer = _current.run
        with ExitStack() as self.cleanup:
            try:
                _current.run = self
                yield
            finally:
                _current.run = self.outer


class _Current(threading.local):
    run: Run | None = None


_current = _Current()


def current_run() -> Run:
    """The innermost observed run of this thread."""
    if _current.run is None:
        raise RuntimeError(
            "a built-in instrument's hooks can only be called during a run; "
            "give it to PassContext(instruments=...) or to run(op, instruments=...)"
        )
    return _current.run
