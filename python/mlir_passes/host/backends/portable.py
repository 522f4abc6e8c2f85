"""Driving a host that hides its C API, such as jaxlib, through its Python classes alone."""

from __future__ import annotations

import contextlib
import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from ... import _native
from ...model.diagnostic import Diagnostic, copy_of
from ...model.ir import Context, Operation
from ..bindings import Bindings
from .base import Backend, Callback, NativeManager, is_valid
from .own_run import run_own


class _Capture:
    def __init__(self, context: Context) -> None:
        self.counter = SimpleNamespace(error_count=0)
        self._context = context
        self._diagnostics: list[Diagnostic] = []
        self._handler = context.attach_diagnostic_handler(self._handle)

    def _handle(self, diagnostic: Any) -> bool:
        copy = copy_of(diagnostic)
        self._diagnostics.append(copy)
        if copy._kind == "error":
            self.counter.error_count += 1
            _native.set_last_words(str(copy).encode(errors="replace").decode())
        return True

    def outrank(self) -> None:
        old, self._handler = self._handler, self._context.attach_diagnostic_handler(self._handle)
        old.detach()

    def take(self) -> list[Diagnostic]:
        taken, self._diagnostics = self._diagnostics, []
        return taken

    def close(self) -> list[Diagnostic]:
        self._handler.detach()
        del self._handler
        if self.counter.error_count:
            _native.clear_last_words()
        return self.take()


class _Manager(NativeManager):
    def __init__(self, host: Bindings, context: Context, anchor: str) -> None:
        super().__init__(host, context, anchor)
        # The host never lets go of a Python pass, so it only gets one that is empty between runs.
        self._callbacks: list[Callback] = []

    def _print_failures_to(self, directory: str) -> None:
        self.manager.enable_ir_printing(
            print_after_failure=True,
            print_generic_op_form=True,
            large_elements_limit=0,
            tree_printing_dir_path=directory,
        )

    def add_python(self, slot: int, name: str, argument: str, description: str) -> None:
        callbacks = self._callbacks

        def run(op: Operation, pass_: Any) -> None:
            if not callbacks[0](slot, op):
                pass_.signal_pass_failure()

        self.manager.add(run, name, argument, description)

    def run(self, op: Operation, callback: Callback) -> bool:
        def run(guarded: Callback) -> None:
            try:
                self._callbacks.append(guarded)
                self.manager.run(op)
            finally:
                self._callbacks.clear()

        return run_own(self.host, op, callback, run)


class _OldManager(_Manager):
    """Before MLIR 22 a host has no Python passes, so one runs here, in place of a native run."""

    _slot: int | None = None
    _verifies = True

    def skip_verifier(self) -> None:
        super().skip_verifier()
        self._verifies = False

    def add_idle_pass(self) -> None:
        # A nest is a pass too. It cannot be empty, but this one selects nothing.
        for name in ("cse", "canonicalize", "symbol-dce", "strip-debuginfo"):
            with contextlib.suppress(ValueError):
                self.manager.add(f"zz.zz({name})")
                return

    def add_python(self, slot: int, name: str, argument: str, description: str) -> None:
        self._slot = slot

    def run(self, op: Operation, callback: Callback) -> bool:
        if (slot := self._slot) is None:
            return super().run(op, callback)

        def run(guarded: Callback) -> bool:
            return guarded(slot, op) and (not self._verifies or op.verify())

        return run_own(self.host, op, callback, run)


def _survivors(block: Any, selected: Callable[[Any], bool]) -> Iterator[Any]:
    """The selected operations, each only if it is still in the block when its turn comes."""

    def children() -> list[Any]:
        return [child.operation for child in block.operations]

    shift = 0
    for position, child in [pair for pair in enumerate(children()) if selected(pair[1])]:
        # Comparing handles does not touch the operation, which may have been erased.
        try:
            moved = block.operations[position + shift].operation != child
        except IndexError:
            moved = True
        if moved:
            current = children()
            if child not in current:
                continue
            shift = current.index(child) - position
        if selected(child):
            yield child


def walked(host: Bindings, op: Operation, order: Any) -> list[Any]:
    """`op` and the operations under it."""
    found: list[Any] = []
    advance = host.ir.WalkResult.ADVANCE

    def collect(inner: Any) -> Any:
        found.append(inner)
        return advance

    op.walk(collect, order)
    return found


class PortableBackend(Backend):
    """Runs one step at a time, and walks the IR in Python."""

    fuses = False

    def __init__(self, host: Bindings) -> None:
        super().__init__(host)
        self.has_inner_passes = host.has_own_python_passes

    def manager(self, context: Context, anchor: str) -> _Manager:
        return (_Manager if self.has_inner_passes else _OldManager)(self.host, context, anchor)

    def capture(self, context: Context, *, this_thread_only: bool = False) -> _Capture:
        return _Capture(context)

    def visit(self, op: Operation, nesting: Sequence[str], visit: Callable[[Any], None]) -> bool:
        if not nesting:
            visit(op)
            return is_valid(op)

        def selected(child: Any) -> bool:
            if nesting[0] == "any":
                return self.is_isolated(child.context, child.name)
            return bool(child.name == nesting[0])

        for region in op.regions:
            for block in region.blocks:
                for child in _survivors(block, selected):
                    if not self.visit(child, nesting[1:], visit) or child.parent != op:
                        return False
        return True

    def thread_count(self, context: Context) -> int:
        # A Python diagnostic handler gives up the GIL while it holds MLIR's lock on the handlers,
        # for which a second thread would then wait with the GIL.
        return 1

    def is_threaded(self, context: Context) -> bool:
        return not hasattr(context, "get_num_threads") or bool(context.get_num_threads() > 1)

    def find(self, op: Operation, patterns: Sequence[str]) -> list[Any]:
        prefixes = tuple(pattern[:-1] for pattern in patterns if pattern.endswith("*"))
        under = walked(self.host, op, self.host.ir.WalkOrder.PRE_ORDER)[1:]
        return [each for each in under if each.name in patterns or each.name.startswith(prefixes)]

    def op_counts(self, op: Operation) -> dict[str, int]:
        return Counter(inner.name for inner in self.find(op, ["*"]))

    def fingerprint(self, op: Operation) -> int:
        digest = hashlib.sha1(usedforsecurity=False)
        op.write_bytecode(SimpleNamespace(write=digest.update))
        return int.from_bytes(digest.digest()[:8])
