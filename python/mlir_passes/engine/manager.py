"""`PassManager`: a replacement for the host's class."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from functools import partial
from typing import Any, Self

from ..host import Host, default_hosts, host_of
from ..host.backends.base import NativeManager
from ..model.editing.ordering import rejoin
from ..model.editing.step_list import StepList
from ..model.errors import PipelineError, pipeline_error, quoted
from ..model.ir import IR, Context, Operation
from ..model.items import Item, refreshed, steps_of
from ..model.pipeline import Pipeline, as_pipeline, as_step_list, public_pipeline
from ..model.step import public_step
from ..model.steps.actions import PythonPass, name_of
from ..model.steps.data import StepData
from ..model.steps.nesting import MODULE, check_anchor, nest, nest_along
from .planning import checks
from .planning.plan import check_steps
from .run import edited, run_pipeline
from .running.calls import check_may_run, describe, inside_native_run
from .running.native import Settings


class Builder:
    """What a manager and its nested managers share: `add` and `nest`."""

    def __init__(self, owner: PassManager | None, path: tuple[str, ...]) -> None:
        self._owner = owner
        self._path = path
        self._entries: list[StepData | Nest] = []

    @property
    def _top(self) -> PassManager:
        return self._owner or self  # type: ignore[return-value]

    def add(
        self,
        run: Item | None = None,
        name: str | None = None,
        argument: str | None = "",
        description: str | None = "",
        op_name: str | None = "",
        *,
        parallel: bool = False,
        reentrant: bool = False,
        pipeline: str | None = None,
    ) -> Self:
        """Adds passes, and returns this manager.

        Args:
            run: A callable, pipeline text, a pass ID, a `Step` or a `Pipeline`. A callable gets
                `(op, pass_)` if it has two required positional parameters or `*args`, else `(op)`.
            name: The name of a callable; by default its `__name__`.
            argument: What MLIR's IR printing calls it.
            description: A line about it.
            op_name: The operation to nest under, unless this manager runs on that one.
            parallel: Call it on as many threads as the context allows. That pays only if the body
                releases the GIL.
            reentrant: Call it between native runs, so that it may run pipelines and load dialects.
            pipeline: The host's name for `run`, when that is text.
        """
        if run is None:
            run, pipeline = pipeline, None
        if run is None or pipeline is not None:
            got = "None" if run is None else "both `run` and `pipeline`"
            raise TypeError(f"add() takes one callable, text, pass ID, Step or Pipeline, got {got}")
        for text in (name, argument, description):
            if not isinstance(text, str | None):
                raise TypeError(f"name, argument and description are strings, got {quoted(text)}")
        if callable(run) and not isinstance(run, str):
            action = PythonPass(run, argument or "", description or "", parallel, reentrant)
            run = public_step(StepData(name or name_of(run), action))
        elif name or argument or description or parallel or reentrant:
            raise TypeError(
                "name, argument, description, parallel and reentrant describe a callable, "
                f"so they cannot be given with {quoted(run)}"
            )
        steps = steps_of([run], op_name or "")
        self._top._admit(steps, self._path)
        self._entries += steps
        return self

    def nest(self, op_name: str) -> NestedPassManager:
        """A manager for the `op_name` operations directly inside this one's. `"any"` is allowed.

        Its passes run at this point of the pipeline, whenever they are added.
        """
        nested = NestedPassManager(self._top, (*self._path, check_anchor(op_name)))
        self._top._check_anchor(op_name)
        self._entries.append((op_name, nested._entries))
        return nested


Nest = tuple[str, "list[StepData | Nest]"]


def flatten(entries: list[StepData | Nest]) -> list[StepData]:
    """The steps of a tree. An `any` nest can only be joined once it has all its passes."""
    steps = []
    for entry in entries:
        steps += [entry] if isinstance(entry, StepData) else nest(flatten(entry[1]), entry[0])
    return steps


class NestedPassManager(Builder):
    """What `PassManager.nest` returns."""

    def __str__(self) -> str:
        return str(StepList(flatten(self._entries), anchor=self._path[-1]))


class PassManager(Builder):
    """Runs native and Python passes. A replacement for the host's `PassManager`.

    Args:
        anchor_op: The operation that it runs on.
        context: The context of that operation; by default the current one. If there is none, the
            manager runs on any context.
    """

    __module__ = "mlir_passes"

    def __init__(self, anchor_op: str = "any", context: Context | None = None) -> None:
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
        self._strict: StepList | None = None
        """Parsed steps that could not yet be checked for a restriction to another operation."""
        self._verify = True
        self._features: list[tuple[str, tuple[Any, ...], dict[str, Any]]] = []
        self._needs_one_thread = False
        self._natives: dict[Any, NativeManager] = {}
        self._running: set[int] = set()
        self._check_anchor(self._anchor)

    @classmethod
    def parse(cls, pipeline: str, context: Context | None = None) -> Self:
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
            steps = rejoin(flatten(self._entries))
            self._pipeline = public_pipeline(StepList(steps, self._name, self._anchor))
        return self._pipeline

    @pipeline.setter
    def pipeline(self, pipeline: Item | Iterable[Item]) -> None:
        self._set(as_pipeline(pipeline), strict=False)

    def _set(self, pipeline: Pipeline, *, strict: bool) -> None:
        steps, fits = as_step_list(pipeline), pipeline.anchor == self._anchor
        if not fits:
            nests = () if pipeline.anchor == "any" else (pipeline.anchor,)
            steps = StepList(nest_along(steps.steps, nests, soft=True), None, self._anchor)
        is_checked = self._check(refreshed(steps), strict=strict)
        self._natives.clear()
        self._entries, self._name = list(steps.steps), pipeline.name
        self._pipeline = pipeline if fits else None
        self._strict = steps if strict and (self._anchor == "any" or not is_checked) else None

    def _only_context(self) -> Context | None:
        """`None` if the checks that need a context, and may load dialects, must wait."""
        return self._contexts[0] if len(self._contexts) == 1 and not inside_native_run() else None

    def _check_anchor(self, op_name: str) -> None:
        # An unknown dialect may yet come with a pass.
        context = self._only_context() if op_name not in ("any", MODULE) else None
        if context and checks.has_dialect(context, op_name):
            checks.check_anchor(self._hosts[0], context, op_name, None, None)

    def _admit(self, steps: list[StepData], path: tuple[str, ...]) -> None:
        """Checks steps that are about to be added under `path`."""
        self._check(StepList(nest_along(steps, path), None, self._anchor))
        self._pipeline = None
        self._natives.clear()

    def _check(self, steps: StepList, *, strict: bool = False) -> bool:
        """Refuses steps as early as possible. Returns `False` if some checks must wait."""
        context = self._only_context()
        if context and all(map(partial(checks.has_dialect, context), steps.anchors)):
            check_steps(self._hosts[0], context, steps, self._anchor, strict=strict)
            return True
        if len(self._hosts) == 1:
            checks.check_names(self._hosts[0], steps.steps)
        return False

    def configure(self, pipeline: Pipeline, op: Any) -> Pipeline:
        """Returns the pipeline to run on `op`. A subclass overrides it to edit each run afresh."""
        return pipeline

    def run(self, operation: IR, instruments: Iterable[Any] = ()) -> None:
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
            run_pipeline(root, pipeline, instruments=instruments, settings=settings)
        finally:
            self._running.discard(thread)

    def _check_operation(self, host: Host, root: Operation) -> None:
        context = root.context
        if self._contexts and context not in self._contexts:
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
            check_steps(host, context, refreshed(self._strict), root.name, root=root, strict=True)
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
            if not host.can_enable(method):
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


def _check_one_thread(host: Host, context: Context) -> None:
    if host.backend.is_threaded(context):
        raise PipelineError(
            "printing IR at module scope needs multithreading to be off: "
            "call context.enable_multithreading(False) first, or use the PrintIR instrument"
        )
