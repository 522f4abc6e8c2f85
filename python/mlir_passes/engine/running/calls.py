"""Calling a Python pass on each of its operations."""

from __future__ import annotations

import contextvars
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from ...host import Host
from ...host.backends.base import Capture, Visitor, is_valid
from ...host.changing.handles import owner_of, track
from ...host.changing.links import address, enclosing
from ...ir.structure import parent_of
from ...model.diagnostic import Diagnostic
from ...model.errors import add_note, quoted, warn
from ...model.ir import IR, Operation
from ...model.steps.actions import PythonPass, name_of, takes_handle
from ..guard import guarded
from .analyses import Analyses
from .threads import in_parallel

_T = TypeVar("_T")
_CALL: contextvars.ContextVar[Call | None] = contextvars.ContextVar("call", default=None)


def describe(op: Operation) -> str:
    """An operation's name and symbol: `func.func @main`."""
    if not is_valid(op):
        return "an erased operation"
    if "sym_name" not in op.attributes:
        return str(op.name)
    symbol = str(op.attributes["sym_name"]).removeprefix('"').removesuffix('"')
    return f"{op.name} @{symbol}"


class ExternalPass:
    """The `pass_` that a Python pass is given. It is valid only during that call."""

    __module__ = "mlir_passes"
    __slots__ = ("_call", "_op")

    _call: Call | None
    _op: Operation

    def _active(self) -> Call:
        call = getattr(self, "_call", None)
        if call is None:
            raise RuntimeError("a pass handle is valid only during the call that it was given to")
        return call  # type: ignore[no-any-return]

    @property
    def name(self) -> str:
        """The name of the pass."""
        return self._active().name

    @property
    def config(self) -> Mapping[str, Any]:
        """The `config` of the current `PassContext`."""
        return self._active().config

    def analysis(self, function: Callable[..., _T], op: IR | None = None) -> _T:
        """`function(op)`, computed once for each operation, by default the pass's.

        It is kept for the rest of this pass, and past each pass that preserves it. An analysis that
        asks for others takes `(op, pass_)`, as a pass does.
        """
        call = self._active()
        subject = self._op if op is None else op
        operation = call.host.operation(subject)
        _check_analysis(function)

        def compute() -> _T:
            if operation.context is not self._op.context:
                raise ValueError("`op` belongs to another context than the pass's operation")
            arguments = (subject, self) if takes_handle(function, "an analysis") else (subject,)
            try:
                return function(*arguments)
            except BaseException as error:
                add_note(error, f"in analysis {name_of(function)!r}, of {describe(operation)}")
                raise

        result: _T = call.analyses.get(function, operation, compute, own=operation == self._op)
        return result

    def preserve(self, *functions: Callable[..., object]) -> None:
        """Keeps these analyses, or all if none is named, past this pass. Others are dropped."""
        call = self._active()
        for function in functions:
            _check_analysis(function)
        call.analyses.preserve(self._op, functions)

    def _expect_change(self, has_changed: bool, advice: str) -> None:
        """Has the pass warn, unless it changes one of its operations at some time in the run."""
        call = self._active()
        call.idle_advice = advice
        if has_changed:
            call.analyses.accounted_for.add(call.label())

    def signal_pass_failure(self, message: str | None = None, *, at: Any = None) -> None:
        """Fails the pass. This does not raise: the body goes on, and no later pass starts.

        Args:
            message: An error to emit.
            at: The operation, value or location to emit it at; by default the pass's operation.
        """
        call = self._active()
        location = call.host.location_of(self._op if at is None else at)
        if location is None:
            raise TypeError(f"`at` takes an operation, a value or a location, got {quoted(at)}")
        if location.context is not self._op.context:
            raise ValueError("`at` belongs to another context than the pass's operation")
        call.fail(self._op)
        if subject := getattr(getattr(at, "owner", at), "operation", None):
            call.subjects.add(address(subject))
        if message is not None or at is not None:
            text = f"pass {call.name!r} failed" if message is None else str(message)
            location.emit_error(printable(text))


def _check_analysis(function: object) -> None:
    if not callable(function):
        raise TypeError(f"an analysis is named by its function, got {quoted(function)}")


def printable(text: str) -> str:
    """Text that survives the trip through a C string in UTF-8."""
    return text.replace("\0", "\\0").encode(errors="backslashreplace").decode()


class Call:
    """One run of one Python pass, over all its operations."""

    def __init__(
        self,
        host: Host,
        name: str,
        action: PythonPass,
        label: Callable[[], str],
        analyses: Analyses,
        config: Mapping[str, Any],
        guard: bool,
    ):
        self.host = host
        self.name = name
        self.action = action
        self.config = config
        self.guard = guard
        self.label = label
        """Gives `check#2`, where the pipeline has several. Only a message needs it."""
        self.analyses = analyses
        self.handles = itertools.count()
        """Counts the calls that were given a `pass_`, on any thread."""
        self.failed = False
        self.failed_on: dict[str, None] = {}
        self.subjects: set[int] = set()
        """The addresses of the operations that it complained of. Their handles may not last."""
        self.diagnostics: list[Diagnostic] = []
        self.outer = _CALL.get()
        self.active = False
        self.op: Any = None
        """The operation that a reentrant pass is on."""
        self._root: Any = None
        self.idle_advice = ""

    def fail(self, op: Operation) -> None:
        """Notes that the pass failed on `op`."""
        self.failed = True
        self.failed_on[describe(op)] = None

    def run(self, root: Operation, nesting: tuple[str, ...]) -> bool:
        """Returns whether the pass succeeded. As in MLIR, a failure does not stop its siblings."""
        capture = self.host.backend.capture(root.context)
        # Ctrl-C can arrive after any call, so none stands between the state and its `try`.
        try:
            self.active, self._root = True, root
            _CALL.set(self)
            if (
                nesting
                and self.action.parallel
                and (n := self.host.backend.thread_count(root.context)) > 1
            ):
                intact = self._run_in_parallel(root, nesting, n)
            else:
                intact = self._visit(root, nesting, capture)
        finally:
            self.active, self.op, self._root = False, None, None
            _CALL.set(self.outer)
            self.diagnostics += capture.close()
        if not intact:
            raise RuntimeError(
                f"pass {self.name!r} erased or moved the operation that it runs on; "
                "to do that, run the pass on the parent operation"
            )
        self.analyses.end_pass(self.host, root, next(self.handles))
        self.failed |= capture.counter.error_count > 0
        if self.idle_advice and not self.failed and self.label() not in self.analyses.accounted_for:
            self.analyses.accounted_for.add(self.label())
            warn(f"pass {self.label()!r} changed nothing; {self.idle_advice}")
        return not self.failed

    def _visit(self, root: Any, nesting: tuple[str, ...], capture: Capture) -> bool:
        """Calls the pass on this thread. Returns whether its operations are still in place."""
        visit, intact = self._visitor(capture), True

        def run() -> bool:
            nonlocal intact
            if nesting:
                intact = self.host.backend.visit(root, nesting, visit)
            else:
                visit(root)
                intact = is_valid(root)
            return intact and not self.failed

        if self.guard:
            guarded(self.host, root, self.name, run, visit)
        else:
            run()
        return intact

    def _visitor(self, capture: Capture) -> Callable[[Any], None]:
        run, handles = self.action.run, self.handles

        def with_handle(op: Operation) -> None:
            handle = ExternalPass()
            handle._call = self
            handle._op = op
            next(handles)
            try:
                run(op, handle)
            finally:
                handle._call = None
                del handle._op

        body = with_handle if self.action.takes_handle else run

        def reentrant(op: Operation) -> None:
            self.op = op
            body(op)

        def raised(op: Operation, error: BaseException) -> None:
            add_note(error, f"in pass {self.label()!r}, on {describe(op)}")

        def kept(op: Operation) -> None:
            if op is not self._root and is_valid(op):
                track([op], owner_of(self.host, self._root))

        each = reentrant if self.action.reentrant else body
        return Visitor(each, capture.counter, self.fail, raised, kept)

    def _run_in_parallel(self, root: Operation, nesting: tuple[str, ...], threads: int) -> bool:
        backend, targets = self.host.backend, list[Any]()
        backend.visit(root, nesting, targets.append)
        emitted: list[list[Diagnostic]] = [[] for _ in targets]

        def visit(position: int) -> None:
            capture = backend.capture(root.context, this_thread_only=True)
            try:
                self._visit(targets[position], (), capture)
            finally:
                emitted[position] = capture.close()

        track(targets, owner_of(self.host, root))  # The threads' guards look the owner up.
        try:
            in_parallel(backend, visit, len(targets), threads)
        finally:
            self.diagnostics += [each for diagnostics in emitted for each in diagnostics]
        if self.failed:
            self.failed_on = {n: None for n in map(describe, targets) if n in self.failed_on}
        return all(is_valid(op) and parent_of(op) is not None for op in targets)


def inside_native_run() -> Call | None:
    """The Python pass that this code was called from, if that is inside a native run."""
    call = _CALL.get()
    return call if call and call.active and not call.action.reentrant else None


def check_outside_native_run() -> None:
    """Refuses any run, even on a copy, from a pass that is inside a native one."""
    if call := inside_native_run():
        raise RuntimeError(
            f"pass {call.name!r} cannot run a pipeline, because it is itself inside a native run; "
            "add it with reentrant=True"
        )


def _reentrant_callers(root: Operation) -> Iterator[Call]:
    """The running passes that could see a run on `root`, from the innermost out."""
    call = _CALL.get()
    while call:
        if call.active and call.op is not None and call.op.context is root.context:
            yield call
        call = call.outer


def check_may_run(root: Operation) -> None:
    """Refuses a run that a running pass makes unsafe."""
    if _CALL.get() is None:
        return
    check_outside_native_run()
    for call in _reentrant_callers(root):
        if call.op != root and root in enclosing(call.op):
            raise RuntimeError(
                f"pass {call.name!r} runs on {describe(call.op)}, so it cannot run a pipeline "
                f"on the enclosing {describe(root)}, which might erase it"
            )


def drop_callers_analyses(root: Operation) -> None:
    """For a run that a pass has started on its own IR, and not on a copy."""
    for call in _reentrant_callers(root):
        if [*enclosing(call.op)][-1] == [*enclosing(root)][-1]:
            call.analyses.results.clear()
