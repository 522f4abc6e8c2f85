"""`PassContext`: the settings of every run inside a `with` block."""

from __future__ import annotations

import contextvars
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any, Self

from ..model.diagnostic import Diagnostic
from ..model.editing.index import Watchlist, as_targets
from ..model.errors import quoted
from ..model.items import Item
from ..model.pipeline import Pipeline, as_pipeline, get_pipeline
from ..model.steps.data import check_opt_level
from ..model.targets import Target
from .instrument import as_instruments, enter_all, exit_all


class _Block:
    """One `with` block. The same context may have several, in different threads."""

    def __init__(self, context: PassContext, outer: _Block | None) -> None:
        self.context = context
        self.outer = outer
        self.required = Watchlist("required_pass", context.required_pass)
        self.disabled = Watchlist("disabled_pass", context.disabled_pass)
        self.ended = False


class _Defaults(threading.local):
    block: _Block | None = None


_BLOCK: contextvars.ContextVar[_Block | None] = contextvars.ContextVar("block", default=None)
_defaults = _Defaults()


def current_block() -> _Block:
    """The innermost block, or this thread's default one."""
    block = _BLOCK.get() or _defaults.block
    if block is None:
        block = _defaults.block = _Block(PassContext(), None)
    return block


class PassContext:
    """A `with` block that governs every run inside it.

    An inner block replaces the outer one. Each thread and each asyncio task has its own.

    Args:
        opt_level: Steps of a higher level are skipped.
        required_pass: Targets that run whatever their level, without `should_run` being asked.
        disabled_pass: Targets that never run, even if required. A target in either list that
            has matched nothing by the end of the block gives a `PipelineWarning`.
        instruments: They enter and exit with the block, and see every step.
        config: What Python passes get as `pass_.config`.
        pipeline: What `passes.pipeline` runs by default, in place of `lower-to-llvm`.
        edit: Called as `edit(pipeline, op)` once per run, and returns the pipeline to run.
        on_diagnostic: Gets each `Diagnostic`, after the native run and on the caller's thread.
            Without it, those that are not in a `PassFailure` go to `sys.stderr`.
        reproducer_dir: Where a failing run leaves a file that replays it.
        guard: Whether the host's methods that change the IR are checked inside Python passes.
    """

    __module__ = "mlir_passes"

    def __init__(
        self,
        opt_level: int = 2,
        required_pass: Target | Iterable[Target] = (),
        disabled_pass: Target | Iterable[Target] = (),
        instruments: Iterable[Any] = (),
        config: Mapping[str, Any] | None = None,
        *,
        pipeline: Item | Iterable[Item] | None = None,
        edit: Callable[[Pipeline, Any], Pipeline] | None = None,
        on_diagnostic: Callable[[Diagnostic], object] | None = None,
        reproducer_dir: str | os.PathLike[str] | None = None,
        guard: bool = True,
    ) -> None:
        for name, function in (("edit", edit), ("on_diagnostic", on_diagnostic)):
            if function is not None and not callable(function):
                raise TypeError(f"{name} must be callable, got {quoted(function)}")
        self.opt_level = check_opt_level(opt_level)
        self.required_pass = as_targets(required_pass)
        self.disabled_pass = as_targets(disabled_pass)
        self.instruments = as_instruments(instruments)
        self.config: Mapping[str, Any] = MappingProxyType(dict(config or {}))
        self.edit = edit
        self.on_diagnostic = on_diagnostic
        self.reproducer_dir = None if reproducer_dir is None else os.fspath(reproducer_dir)
        self.guard = guard
        self._pipeline = None if pipeline is None else as_pipeline(pipeline)

    @staticmethod
    def current() -> PassContext:
        """The context of the innermost block, or this thread's default one."""
        return current_block().context

    @property
    def pipeline(self) -> Pipeline:
        """What `passes.pipeline` runs when it is given no passes."""
        return get_pipeline("lower-to-llvm") if self._pipeline is None else self._pipeline

    def override_instruments(self, instruments: Iterable[Any]) -> None:
        """Exits the context's instruments, and enters these in their place."""
        new = as_instruments(instruments)
        block = _BLOCK.get()
        while block and block.context is not self:
            block = block.outer
        if (block and not block.ended) or (_defaults.block and _defaults.block.context is self):
            old, self.instruments = self.instruments, ()
            exit_all(old)
            enter_all(new)
        self.instruments = new

    def __enter__(self) -> Self:
        outer = _BLOCK.get()
        _BLOCK.set(_Block(self, outer))
        try:
            enter_all(self.instruments)
        except BaseException:
            _BLOCK.set(outer)
            raise
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        block = _BLOCK.get()
        if block is None or block.context is not self:
            raise RuntimeError("a PassContext must be left where it was entered, innermost first")
        try:
            exit_all(self.instruments)
        finally:
            block.ended = True
            _BLOCK.set(block.outer)
        if error is None:
            block.required.warn_of_unmatched()
            block.disabled.warn_of_unmatched()

    def _entered_instruments(self) -> tuple[Any, ...]:
        """No instruments once they have exited, for a task that outlives the block."""
        return () if current_block().ended else self.instruments
