"""`PassManager`: a replacement for the host's class."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import Any, Self

from ..host import Host, default_hosts, host_of
from ..host.backends.base import NativeManager
from ..model.errors import PipelineError, pipeline_error, quoted
from ..model.items import Item
from ..model.pipeline import Pipeline, as_pipeline
from ..model.step import Step
from ..model.steps.nesting import MODULE, check_anchor, nest
from .builder import Builder, flatten
from .planning import checks
from .planning.binding import Binder, Bound, check_names
from .run import edited, run_pipeline
from .running.calls import check_may_run, describe, inside_native_run
from .running.runner import Settings


class PassManager(Builder):
    """Runs native and Python passes. A replacement for the host's `PassManager`.

    Args:
        anchor_op: The operation that it runs on.
        context: The context of that operation; by default the current one. If there is none, the
            manager runs on any context.
    """

    __module__ = "mlir_passes"

    def __init__(self, anchor_op: str = "any", context: Any = None) -> None:
        super().__init__(None, ())
        self._anchor = check_anchor(anchor_op)
        if context is None:
            hosts = default_hosts()
            current = [c for host in hosts if (c := host.current_context()) is not None]
        else:
            hosts, current = [host_of(context)], [context]
            if not isinstance(context, hosts[0].context_class):
                raise TypeError(f"expected a context, got {quoted(context)}")
        # With two hosts loaded, two contexts can be current. Then the run's operation decides.
        self._contexts = current
        self._hosts = [host_of(each) for each in current] or hosts
        self._pipeline: Pipeline | None = None
        self._name: str | None = None
        self._strict: tuple[Step, ...] = ()
        self._verify = True
        self._features: list[tuple[str, tuple[Any, ...], dict[str, Any]]] = []
        self._needs_one_thread = False
        self._natives: dict[Any, NativeManager] = {}
        self._running: set[int] = set()
        self._check_anchor(self._anchor)

    @classmethod
    def parse(cls, pipeline: str, context: Any = None) -> Self:
        """A manager for pipeline text, such as `builtin.module(func.func(cse))`.

        As in the host, a native pass that is restricted to another operation is an error here.
        """
        parsed = Pipeline.parse(pipeline)
        manager = cls(parsed.anchor, context)
        manager._set(parsed, strict=True)
        return manager

    @property
    def pipeline(self) -> Pipeline:
        """What has been added. Setting it detaches the nested managers that were handed out."""
        if self._pipeline is None:
            steps = flatten(self._entries)
            self._pipeline = Pipeline(steps, name=self._name, anchor=self._anchor)
        return self._pipeline

    @pipeline.setter
    def pipeline(self, pipeline: Item | Iterable[Item]) -> None:
        self._set(as_pipeline(pipeline), strict=False)

    def _set(self, pipeline: Pipeline, *, strict: bool) -> None:
        fits = pipeline.anchor == self._anchor
        steps = list(pipeline)
        if not fits and pipeline.anchor != "any":
            steps = nest(steps, pipeline.anchor, soft=True)
        # Text that is parsed again and again is checked once. Each run checks its own context.
        key = ("admitted", strict, *self._hosts)
        checked = fits and key in pipeline._checked
        if not checked:
            binder = self._binder(strict=strict)
            bound = self._check(steps, binder)
            if binder and bound is not None and fits:
                checked = pipeline._checked[key] = True
                binder.remember(pipeline, self._anchor, range(len(steps)), bound)
        self._natives.clear()
        self._entries, self._name = list(steps), pipeline.name
        self._pipeline = pipeline if fits else None
        self._strict = tuple(steps) if strict and (self._anchor == "any" or not checked) else ()

    def _binder(self, *, strict: bool = False) -> Binder | None:
        """`None` if the checks that need a context, and may load dialects, must wait."""
        if len(self._contexts) != 1 or inside_native_run():
            return None
        return Binder(self._hosts[0], self._contexts[0], strict=strict)

    def _check_anchor(self, op_name: str) -> None:
        # An unknown dialect may yet come with a pass.
        binder = self._binder() if op_name not in ("any", MODULE) else None
        if binder and checks.has_dialect(binder.context, op_name):
            checks.check_anchor(binder.host, binder.context, op_name, None, None)

    def _admit(self, steps: list[Step], path: tuple[str, ...]) -> None:
        """Checks steps that are about to be added under `path`."""
        for op_name in reversed(path):
            steps = nest(steps, op_name)
        self._check(steps, self._binder())
        self._pipeline = None
        self._natives.clear()

    def _check(self, steps: list[Step], binder: Binder | None) -> tuple[Bound, ...] | None:
        """Refuses steps as early as possible. Returns `None` if some checks must wait."""
        anchors = {self._anchor, *(name for step in steps for name in step.nesting)} - {"any"}
        if binder and all(checks.has_dialect(binder.context, name) for name in anchors):
            return binder.bind(steps, self._anchor)
        if len(self._hosts) == 1:
            check_names(self._hosts[0], steps)
        return None

    def configure(self, pipeline: Pipeline, op: Any) -> Pipeline:
        """Returns the pipeline to run on `op`. A subclass overrides it to edit each run afresh."""
        return pipeline

    def run(self, operation: Any, instruments: Iterable[Any] = ()) -> None:
        """Runs on a module, an operation or an op view, in place.

        Args:
            operation: What to run on.
            instruments: Instruments for this run, after those of the `PassContext`.

        Raises:
            PipelineError: The pipeline is wrong. The IR is unchanged.
            PassFailure: A pass failed or left invalid IR.
        """
        host = host_of(operation)
        root = host.operation(operation)
        thread = threading.get_ident()
        if thread in self._running:
            raise RuntimeError("this PassManager is already running: a pass cannot run it again")
        check_may_run(root)
        self._check_operation(host, root)
        cache = self._natives if len(self._contexts) == 1 else None
        self._running.add(thread)
        try:
            pipeline = self.pipeline
            if getattr(self.configure, "__func__", None) is not PassManager.configure:
                pipeline = edited(self.configure, pipeline, root)
            settings = Settings(self._verify, tuple(self._features), cache)
            run_pipeline(operation, pipeline, instruments=instruments, settings=settings)
        finally:
            self._running.discard(thread)

    def _check_operation(self, host: Host, root: Any) -> None:
        context = root.context
        if self._contexts and not any(context is each for each in self._contexts):
            raise pipeline_error(
                f"{describe(root)} belongs to another context than this PassManager",
                None,
                "make the manager with PassManager(anchor_op, context=op.context)",
            )
        if self._anchor not in ("any", root.name):
            checks.check_anchor(host, context, self._anchor, None, root)
            raise pipeline_error(
                f"this PassManager runs on {self._anchor!r}, but was given {describe(root)}",
                None,
                f"to reach inside it, use PassManager({root.name!r}).nest({self._anchor!r})",
            )
        if self._strict:
            Binder(host, context, root, strict=True).bind(self._strict, root.name)
        if self._needs_one_thread:
            _check_one_thread(host, context)

    def enable_verifier(self, enable: bool = True) -> None:
        """Sets whether the IR is verified after each pass, which it is by default."""
        self._verify = bool(enable)
        self._natives.clear()

    def enable_ir_printing(self, *arguments: Any, **keywords: Any) -> None:
        """Prints the IR around passes, to file descriptor 2. Takes the host's arguments.

        Printing at module scope, which MLIR 19 always does, needs multithreading to be off.
        """
        module_scope = any(host.prints_module_scope(arguments, keywords) for host in self._hosts)
        if module_scope and len(self._contexts) == 1:
            _check_one_thread(self._hosts[0], self._contexts[0])
        self._enable("enable_ir_printing", arguments, keywords)
        self._needs_one_thread |= module_scope

    def enable_timing(self) -> None:
        """Prints MLIR's timing report after each native run, to file descriptor 2."""
        self._enable("enable_timing", (), {})

    def enable_statistics(self, *arguments: Any, **keywords: Any) -> None:
        """Prints the passes' statistics after each native run. Takes the host's arguments."""
        self._enable("enable_statistics", arguments, keywords)

    def _enable(self, method: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        for host in self._hosts:
            if not hasattr(host.passmanager.PassManager, method):
                raise NotImplementedError(
                    f"this version of {host.package} has no {method}; "
                    "the instruments in mlir_passes.instruments work on every host"
                )
        if (arguments or keywords) and len(self._hosts) == 1:
            # Has the host refuse wrong arguments now.
            host = self._hosts[0]
            context = host.bare_context()
            context.enable_multithreading(False)
            getattr(host.backend.manager(context, "any").manager, method)(*arguments, **keywords)
        self._features.append((method, arguments, keywords))

    def __str__(self) -> str:
        return str(self.pipeline)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"


def _check_one_thread(host: Host, context: Any) -> None:
    if host.backend.is_threaded(context):
        raise PipelineError(
            "printing IR at module scope needs multithreading to be off: "
            "call context.enable_multithreading(False) first, or use the PrintIR instrument"
        )
