"""One native run: the host's pass manager, with Python passes inside it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ...host.backends.base import NativeManager, is_valid
from ...host.changing.freeing import Snapshot
from ...host.changing.handles import sweep
from ...host.changing.mutators import set_watching
from ...host.host import Host
from ...host.internals.record_folder import record_folder
from ...model.diagnostic import Diagnostic
from ...model.ir import Operation
from ...model.steps.actions import PythonPass
from ...model.steps.data import StepData, print_nested
from .blame import argument_of, blame
from .calls import Call, describe, printable

if TYPE_CHECKING:
    from ...host.internals.pass_dumps import FailedPass

_IDENTITY = operator.attrgetter("nesting", "text", "step.name")


class Settings(NamedTuple):
    """What is asked of the host's own pass manager."""

    verify: bool = True
    features: tuple[tuple[str, tuple[Any, ...], Mapping[str, Any]], ...] = ()
    """Calls of its `enable_…` methods: (name, arguments, keywords)."""
    cache: dict[Any, NativeManager] | None = None
    """Managers of earlier runs on the same context, whose passes are already initialised."""


class Fusable(Protocol):
    """What a native run needs of a planned step. It has either a text or an action."""

    step: StepData
    nesting: tuple[str, ...]
    text: str
    action: PythonPass | None


@dataclass
class NativeRun:
    """Runs some steps in one manager of the host. `calls` has the Python passes, by position."""

    host: Host
    root: Operation
    steps: Sequence[Fusable]
    calls: Mapping[int, Call]
    reached: int = -1
    """The position of the last Python pass that started."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    record: Sequence[FailedPass] = ()

    def _build(self, settings: Settings, folder: str | None) -> NativeManager:
        native = self.host.backend.manager(self.root.context, self.root.name)
        texts: list[tuple[tuple[str, ...], str]] = []
        for slot, step in enumerate(self.steps):
            if call := self.calls.get(slot):
                description = printable(call.action.description)
                native.add_python(slot, printable(call.name), argument_of(call), description)
                continue
            texts.append((step.nesting, step.text))
            if slot + 1 in self.calls or slot + 1 == len(self.steps):
                native.manager.add(print_nested(texts))
                texts.clear()
        if not settings.verify:
            native.skip_verifier()
        for method, arguments, keywords in settings.features:
            getattr(native.manager, method)(*arguments, **keywords)
        if folder:
            native.record_failures(folder)
        return native

    @property
    def _is_one_pass(self) -> bool:
        """Whether a failure can only be of one native pass, on the root. That needs no record."""
        (first, *others) = self.steps
        return not (others or first.nesting) and self.host.kind_of(first.step.name) == "pass"

    def execute(self, settings: Settings, *, only_verify: bool = False) -> bool:
        """Returns whether all went well. With `only_verify`, the Python passes have already run."""
        host, root, steps, calls = self.host, self.root, self.steps, self.calls
        context = root.context

        snapshot = None

        def callback(slot: int, op: Operation) -> bool:
            nonlocal snapshot
            if snapshot:
                snapshot.invalidate_freed()
            self.reached = slot
            if only_verify:
                return True
            self.diagnostics += capture.take()
            if slot and slot - 1 not in calls:
                calls[slot].analyses.results.clear()  # A native pass preserves none.
            try:
                return calls[slot].run(root, steps[slot].nesting)
            finally:
                capture.outrank()  # The pass may have left a handler attached.
                self.diagnostics += calls[slot].diagnostics
                if slot + 1 < len(steps) and slot + 1 not in calls and is_valid(root):
                    snapshot = Snapshot(host, root)

        # Reports are printed when a manager is destroyed, so one that reports is never kept.
        cache = None if settings.features else settings.cache
        has_native = len(calls) < len(steps)
        records = has_native and host.has_tree_printing and not self._is_one_pass
        folder = record_folder() if records else None
        key = cache is not None and (root.name, folder, *map(_IDENTITY, steps))
        native, succeeded = None, False
        sweep()  # What only forgotten handles keep may still use the values of this IR.
        try:
            with host.backend.exclusive(context):
                native = (cache and cache.pop(key, None)) or self._build(settings, folder)
                if has_native and 0 not in calls:
                    snapshot = Snapshot(host, root)
                if calls and not only_verify:
                    # Loading one inside the run, as parsing may, aborts a host with assertions.
                    context.load_all_available_dialects()
                capture = host.backend.capture(context)
                was_watching = True
                try:
                    was_watching = set_watching(False)
                    succeeded = native.run(root, callback)
                finally:
                    set_watching(was_watching)
                    self.diagnostics += capture.close()
                    if snapshot:
                        snapshot.invalidate_freed()
        finally:
            if native and succeeded and cache is not None and len(cache) < 256:
                cache[key] = native
            elif native:
                self.record = () if succeeded else native.take_failures()
                native.close()
        if calls:
            sweep()  # Or the passes' own handles would keep the module after its user has let go.
        return succeeded

    def blame(self, label: Callable[[Fusable], str], *, is_first: bool) -> tuple[str | None, str]:
        """(name, description) of the failure. `is_first` says that nothing ran before."""
        end = next((slot for slot in self.calls if slot > self.reached), len(self.steps))
        after = [(each.step, label(each)) for each in self.steps[self.reached + 1 : end]]
        last = self.calls.get(self.reached)
        if not self.calls and self._is_one_pass:
            return after[0][0].name, f"pass {after[0][1]!r} failed on {describe(self.root)}"
        return blame(
            self.host, self.root.name, last, after, self.record, is_first and not self.reached
        )
