"""Running bound steps: as few native runs as possible, with Python passes inside them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...host import Host
from ...host.backends.base import NativeManager, is_valid
from ...host.backends.context_lock import exclusive
from ...model.diagnostic import Diagnostic
from ...model.errors import listing, warn
from ...model.step import print_nested
from ...model.steps.actions import Fixpoint, PythonPass, Registered
from ...model.steps.nesting import MODULE
from ..context import PassContext
from ..planning.binding import Bound, definition_of
from .blame import argument_of, blame, blame_call
from .calls import Call, add_note, printable
from .diagnostics import deliver, pass_failure


class Settings(NamedTuple):
    """What is asked of the host's own pass manager."""

    verify: bool = True
    features: tuple[tuple[str, tuple[Any, ...], Mapping[str, Any]], ...] = ()
    """Calls of its `enable_…` methods: (name, arguments, keywords)."""
    cache: dict[Any, NativeManager] | None = None
    """Managers of earlier runs on the same context, whose passes are already initialised."""


class Runner:
    """Runs steps on one operation."""

    def __init__(self, host: Host, root: Any, context: PassContext, settings: Settings) -> None:
        self.host = host
        self.root = root
        self.context = context
        self.settings = settings
        self._actions: dict[int, PythonPass] = {}
        self._started = False

    def prepare(self, steps: Sequence[Bound]) -> None:
        """Makes the instances of registered classes, so that none fails after IR has changed."""
        for bound in steps:
            action = bound.step._action
            if isinstance(action, Registered):
                try:
                    action = definition_of(bound.step).instantiate(bound.step._options)
                except BaseException as error:
                    add_note(error, f"while setting up pass {bound.step.name!r}")
                    raise
            if isinstance(action, PythonPass):
                self._actions[id(bound)] = action
            elif bound.body:
                self.prepare(bound.body)

    def run(self, steps: Sequence[Bound]) -> None:
        """Runs prepared steps."""
        # The host's reports are for one manager each, which also numbers the files that it prints.
        fuses = self.host.backend.fuses or bool(self.settings.features)
        may_erase_root = not self.settings.features and self.root.name != MODULE
        pending: list[Bound] = []
        for bound in steps:
            action = self._actions.get(id(bound), bound.step._action)
            if isinstance(action, Fixpoint):
                self._flush(pending)
                self._repeat(bound, action.max_iterations)
            elif isinstance(action, PythonPass) and action.reentrant:
                self._flush(pending)
                self._run_between(bound)
            elif isinstance(action, PythonPass) and may_erase_root:
                # The record of a native pass's failure would read the erased operation.
                self._flush(pending)
                self._run_native([bound])
            else:
                pending.append(bound)
                # If the host cannot name a failed pass, ending the run here keeps invalid IR from
                # a Python pass apart from a later failure. No analysis survives that pass anyway.
                if not fuses or not (bound.text or self.host.has_tree_printing):
                    self._flush(pending)
        self._flush(pending)

    def _flush(self, pending: list[Bound]) -> None:
        if pending:
            self._run_native(pending)
            pending.clear()

    def _call(self, bound: Bound) -> Call:
        return Call(self.host, bound.step.name, self._actions[id(bound)], self.context.config)

    def _build(self, steps: Sequence[Bound], calls: Mapping[int, Call]) -> NativeManager:
        native = self.host.backend.manager(self.root.context, self.root.name)
        texts: list[tuple[tuple[str, ...], str]] = []
        for slot, bound in enumerate(steps):
            if call := calls.get(slot):
                description = printable(call.action.description)
                native.add_python(slot, printable(call.name), argument_of(call), description)
                continue
            texts.append((bound.nesting, bound.text))
            if slot + 1 in calls or slot + 1 == len(steps):
                native.manager.add(print_nested(texts))
                texts.clear()
        if not self.settings.verify:
            native.manager.enable_verifier(False)
        for method, arguments, keywords in self.settings.features:
            getattr(native.manager, method)(*arguments, **keywords)
        if len(calls) < len(steps):
            native.record_failures()
        return native

    def _run_native(self, steps: Sequence[Bound], done: Call | None = None) -> None:
        """One native run. With `done`, its only step has run, and is only verified and reported."""
        host, root, mlir_context = self.host, self.root, self.root.context
        calls = {slot: done or self._call(b) for slot, b in enumerate(steps) if not b.text}
        reached = -1

        def callback(slot: int, op: Any) -> bool:
            nonlocal reached
            reached = slot
            if done:
                return True
            diagnostics.extend(capture.take())
            try:
                return calls[slot].run(root, steps[slot].nesting)
            finally:
                capture.outrank()  # The pass may have left a handler attached.
                diagnostics.extend(calls[slot].diagnostics)
                if slot + 1 < len(steps) and is_valid(root):
                    host.invalidate_inside(root)

        # Reports are printed when a manager is destroyed, so one that reports is never kept.
        cache = None if self.settings.features else self.settings.cache
        key = cache is not None and (root.name, *((b.nesting, b.text, b.step.name) for b in steps))
        first, self._started = not self._started, True
        diagnostics: list[Diagnostic] = []
        native = None
        try:
            with exclusive(host, mlir_context):
                native = (cache and cache.pop(key, None)) or self._build(steps, calls)
                if len(calls) < len(steps):
                    host.invalidate_inside(root)
                if calls and not done:
                    # Loading one inside the run, as parsing may, aborts a host with assertions.
                    mlir_context.load_all_available_dialects()
                capture = host.backend.capture(mlir_context)
                try:
                    succeeded = native.run(root, callback)
                finally:
                    diagnostics += capture.close()
        except BaseException:
            if native:
                native.take_failures()
                native.close()
            deliver(diagnostics, self.context.on_diagnostic)
            raise
        record = [] if succeeded else native.take_failures()
        if succeeded and cache is not None and len(cache) < 256:
            cache[key] = native
        else:
            native.close()
        if succeeded:
            deliver(diagnostics, self.context.on_diagnostic)
            return
        end = next((slot for slot in calls if slot > reached), len(steps))
        after = steps[reached + 1 : end]
        self._fail(
            *blame(host, calls.get(reached), after, record, first and not reached), diagnostics
        )

    def _fail(self, name: str | None, what: str, diagnostics: list[Diagnostic]) -> None:
        try:
            raise pass_failure(self.host, name, what, diagnostics)
        finally:
            # If the handler raises, the failure is that exception's context.
            if self.context.on_diagnostic is not None:
                deliver(diagnostics, self.context.on_diagnostic)

    def _run_between(self, bound: Bound) -> None:
        """Calls a reentrant pass while no native run is active."""
        call = self._call(bound)
        try:
            succeeded = call.run(self.root, bound.nesting)
        except BaseException:
            deliver(call.diagnostics, self.context.on_diagnostic)
            raise
        if not succeeded:
            self._fail(*blame_call(call, is_first=False), call.diagnostics)
        deliver(call.diagnostics, self.context.on_diagnostic)
        self._run_native([bound], call)

    def _repeat(self, bound: Bound, rounds: int) -> None:
        outer = self.settings
        if outer.cache is None:
            self.settings = outer._replace(cache={})
        try:
            states = [self.host.fingerprint(self.root)]
            for _ in range(rounds):
                self.run(bound.body)
                states.append(self.host.fingerprint(self.root))
                if states[-1] == states[-2]:
                    return
        finally:
            self.settings = outer
        names = listing([inner.step.name for inner in bound.body])
        cycle = "; it goes round in a cycle, so more would not help" * (states[-1] in states[:-1])
        warn(f"until_fixpoint({names}) was still changing the IR at max_iterations={rounds}{cycle}")
