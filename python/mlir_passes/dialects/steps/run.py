"""A run in a context that has a Python dialect."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from ...engine.planning.kind import PlannedStep
from ...engine.planning.native_step import NativeStep
from ...engine.planning.python_step import PythonStep
from ...engine.running.native import Fusable
from ...engine.running.state import Run
from ...host.backends.base import is_valid
from ...host.changing.links import address
from ...ir.changes import fingerprint
from ...ir.defined.records import OperationDefinition
from ...ir.defined.table import dialects_in, operations_in
from ...ir.defined.verifier import unknown_operation, verifier_errors
from ...ir.structure import ancestors
from ...model.errors import warn
from ...model.ir import Operation
from ...model.steps.actions import PythonPass
from ...model.steps.data import StepData, all_steps
from ...model.steps.nesting import MODULE
from .canonicalizing import Canonicalizer
from .inlining import inline_calls
from .merging import PURE_DIALECT, merge_equal
from .stand_ins import standing_in

_FRAME = {MODULE, "func.func", "func.return", "func.call"}
"""What MLIR's passes do with these does not depend on whether the operations in them are pure."""
_MOVE_PURE_OPERATIONS = (
    "loop-invariant-code-motion",
    "affine-loop-invariant-code-motion",
    "control-flow-sink",
    "trivial-dce",
)


class DialectRun(Run):
    """While the IR holds an operation of a Python dialect, each step runs by itself.

    The usual passes then get help from Python, and our verifier follows MLIR's. A Python pass ends
    a native run in any case, since it may have built the first such operation.
    """

    _current: Any = None
    """The step whose parts are running."""
    _names: set[str] | None = None
    _is_first = True

    @cached_property
    def _known(self) -> dict[str, OperationDefinition]:
        return operations_in(self.root.context)

    def _present(self) -> set[str]:
        """The names of the operations in the IR, as of the last step that ran by itself."""
        if self._names is None:
            self._names = {self.root.name, *self.host.backend.op_counts(self.root)}
        return self._names

    def _is_ours(self) -> bool:
        """Whether the IR holds an operation of a Python dialect, or what is meant to be one."""
        context = self.root.context
        return any(
            name in self._known
            or (not context.is_registered_operation(name) and unknown_operation(context, name))
            for name in self._present()
        )

    def queue(self, step: Fusable, *, alone: bool = False) -> None:
        if step.action is None and not self._is_ours():
            super().queue(step, alone=alone)
            return
        with self._by_itself(step):
            if step.action is None:
                self._heed(step)
            else:
                self._now(step, alone=alone)

    def between(self, step: Fusable) -> None:
        with self._by_itself(step):
            super().between(step)

    def label(self, step: Fusable) -> str:
        try:
            return super().label(step)
        except LookupError:
            return super().label(self._current)

    @contextmanager
    def _by_itself(self, step: Fusable) -> Iterator[None]:
        self._current = step
        yield
        doubt = " (or was given it)" * self._is_first
        self._is_first, self._names = False, None
        if self.settings.verify and is_valid(self.root) and (errors := verifier_errors(self.root)):
            what = f"pass {self.label(step)!r} left invalid IR{doubt}"
            self._fail(step.step.name, what, errors, None)

    def _now(self, step: Fusable, *, alone: bool = True) -> None:
        super().queue(step, alone=alone)
        self.flush()
        self._names = None

    def _targets(self, step: Fusable) -> list[Operation]:
        targets: list[Operation] = []
        self.host.backend.visit(self.root, step.nesting, targets.append)
        return targets if step.nesting else [self.root]

    def _heed(self, step: Any) -> None:
        """Runs a native step as it would run if the dialects were in C++."""
        helpers: dict[str, Callable[[PlannedStep], None]] = {
            "canonicalize": self._canonicalize,
            "cse": self._cse,
            "inline": self._inline,
            **dict.fromkeys(_MOVE_PURE_OPERATIONS, self._with_stand_ins),
        }
        if not any(each.name in helpers for each in all_steps([step.step])):
            self._now(step)
        elif step.step.inner:
            for each in step.step.inner:
                self._heed(NativeStep(each, (*step.nesting, *each.nesting), each.text()))
        else:
            self.flush()
            self._check_input(step)
            settings = self.settings
            reports = tuple(each for each in settings.features if each[0] != "enable_ir_printing")
            self.settings = settings._replace(features=reports)
            try:
                helpers[step.step.name](step)
            finally:
                self.settings = settings
            if reports != settings.features:  # What the host prints must show no stand-in.
                self._now(step)

    def _pure(self) -> list[OperationDefinition]:
        known = [self._known[name] for name in self._present() if name in self._known]
        return [each for each in known if each.is_pure and not each.is_registered]

    def _others(self) -> set[str]:
        """The operations for which MLIR's own passes may have work."""
        ours = {name for name, each in self._known.items() if not each.is_registered}
        return self._present() - ours - _FRAME

    def _needs_stand_ins(self) -> bool:
        """Whether MLIR could merge or remove more than Python, if it knew what is pure."""
        has_regions = any(each.regions for each in self._pure())
        return has_regions or not all(name.startswith(PURE_DIALECT) for name in self._others())

    def _natively(self, step: PlannedStep) -> None:
        (self._with_stand_ins if self._needs_stand_ins() else self._now)(step)

    def _with_stand_ins(self, step: PlannedStep) -> None:
        """Pure operations with regions are first left for the pass to go into, and then hidden."""
        pure, find = self._pure(), self.host.backend.find
        with standing_in(self.root, find(self.root, [e.name for e in pure if not e.regions])):
            self._now(step)
        if any(each.regions for each in pure):
            ops = find(self.root, [each.name for each in pure])
            all_pure = {*map(address, ops)}
            outermost = [op for op in ops if all_pure.isdisjoint(map(address, ancestors(op)))]
            with standing_in(self.root, outermost):
                self._now(step)

    def _cse(self, step: PlannedStep) -> None:
        def merge(*, removes_dead: bool) -> bool:
            targets = self._targets(step)
            merged = [merge_equal(each, self._known, removes_dead=removes_dead) for each in targets]
            return any(merged)

        merge(removes_dead=not self._needs_stand_ins())
        while True:
            before = self.host.backend.op_counts(self.root)
            self._natively(step)
            is_done = before == self.host.backend.op_counts(self.root)
            if is_done or not merge(removes_dead=False):
                return

    def _apply_patterns(self, step: PlannedStep) -> bool:
        dialects = dialects_in(self.root.context)
        body = Canonicalizer(dialects, self._present(), step.step.option_values)
        self._now(PythonStep(step.step, step.nesting, action=PythonPass(body)))
        return body.has_changed

    def _canonicalize(self, step: PlannedStep) -> None:
        """Python's patterns and MLIR's take turns, until one side has nothing to do."""
        self._apply_patterns(step)
        if not (self._others() or self._needs_stand_ins()):
            self._now(step)
            return
        states = {fingerprint(self.root)}
        for _ in range(10 + sum(self.host.backend.op_counts(self.root).values())):
            self._natively(step)
            if (state := fingerprint(self.root)) in states:
                return
            if not self._apply_patterns(step):
                return
            states |= {state, fingerprint(self.root)}
        warn("the patterns of 'canonicalize' in Python and MLIR's own did not converge")

    def _inline(self, step: PlannedStep) -> None:
        options = step.step.option_values
        threshold = int(options.get("inlining-threshold", -1))
        for target in self._targets(step):
            for module in [*self.host.backend.find(target, [MODULE]), target]:
                if module.name == MODULE:
                    inline_calls(module, self._known, None if threshold < 0 else threshold)
        self._now(step)
        if options.get("default-pipeline", "canonicalize") == "canonicalize":
            nesting = (*step.nesting, "any")
            self._canonicalize(NativeStep(StepData("canonicalize"), nesting, "canonicalize"))
