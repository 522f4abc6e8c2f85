"""Instruments: what they are, and the order in which their hooks are called."""

from __future__ import annotations

import inspect
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from ..model.errors import add_note, did_you_mean, quoted, warn
from ..model.ir import Operation
from .running.calls import describe

PASS_HOOKS = ("should_run", "run_before_pass", "run_after_pass", "run_after_pass_failed")
HOOKS = ("enter_pass_ctx", "exit_pass_ctx", *PASS_HOOKS)

_Class = TypeVar("_Class", bound=type)


@dataclass(frozen=True)
class PassInfo:
    """The step that a hook is called for. `label` and `index` are those in the whole pipeline."""

    __module__ = "mlir_passes"

    name: str
    label: str
    index: int
    opt_level: int
    nesting: tuple[str, ...]
    stages: tuple[str, ...]
    options: Mapping[str, str]

    def __hash__(self) -> int:
        return hash((self.label, self.index))


class PassInstrument:
    """Sees every step of a run, native or Python, on the caller's thread.

    Override some of the hooks in a subclass, or give them as functions:
    `PassInstrument("log", run_after_pass=f)`. A hook that is not defined is not called. `op` is
    always the whole operation that the pipeline runs on.
    """

    __module__ = "mlir_passes"

    name = ""

    def __init__(self, name: str | None = None, **hooks: Callable[..., object] | None) -> None:
        self.name = name or type(self).name or type(self).__name__
        for key, hook in hooks.items():
            if key not in HOOKS:
                advice = did_you_mean(key, HOOKS) or f"the hooks are: {', '.join(HOOKS)}"
                raise TypeError(f"{key!r} is not a hook; {advice}")
            if hook is not None and not callable(hook):
                raise TypeError(f"the hook {key!r} must be callable, got {quoted(hook)}")
            setattr(self, key, hook)

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if not any(_hook(cls, hook) for hook in HOOKS):
            for name, member in vars(cls).items():
                if callable(member) and name[0] != "_" and (advice := did_you_mean(name, HOOKS)):
                    warn(f"{cls.__name__} has no hook, and {name!r} is not one; {advice}")

    def enter_pass_ctx(self) -> None:
        """Called when the `PassContext` block, or the one run that it was given to, starts."""

    def exit_pass_ctx(self) -> None:
        """Called when that ends, however it ends."""

    def should_run(self, op: Any, info: PassInfo) -> bool:
        """Returning `False` skips the step. Not asked about a pass in `required_pass`."""
        return True

    def run_before_pass(self, op: Any, info: PassInfo) -> None:
        """Called before the step."""

    def run_after_pass(self, op: Any, info: PassInfo) -> None:
        """Called after the step, if it succeeded."""

    def run_after_pass_failed(self, op: Any, info: PassInfo, error: BaseException) -> None:
        """Called with the exception that is about to be raised. The IR may be invalid."""


def pass_instrument(cls: _Class) -> _Class:
    """Makes a class that defines some of the hooks a subclass of `PassInstrument`."""
    if not isinstance(cls, type):
        raise TypeError(
            f"@pass_instrument decorates a class, got {quoted(cls)}; "
            "for a function, use PassInstrument(name, run_after_pass=function)"
        )
    _check_hooks(cls, cls.__name__)
    if issubclass(cls, PassInstrument):
        return cls
    members = {key: getattr(cls, key) for key in ("__module__", "__qualname__", "__doc__")}
    return type(cls)(cls.__name__, (cls, PassInstrument), members)  # type: ignore[misc,no-any-return]


def _hook(instrument: Any, name: str) -> Callable[..., Any] | None:
    hook = getattr(instrument, name, None)
    return None if getattr(hook, "__func__", hook) is getattr(PassInstrument, name) else hook


def _check_hooks(instrument: Any, name: str) -> None:
    if not any(_hook(instrument, hook) for hook in HOOKS):
        raise TypeError(f"{name} is not an instrument: it has none of the hooks {', '.join(HOOKS)}")


def as_instruments(instruments: Any) -> tuple[Any, ...]:
    """Reads an argument that is a list of instruments, or just one."""
    single = isinstance(instruments, PassInstrument | str) or not isinstance(instruments, Iterable)
    listed = () if instruments is None else (instruments,) if single else tuple(instruments)
    for instrument in listed:
        if isinstance(instrument, type):
            raise TypeError(f"expected an instance, got the class: write {instrument.__name__}()")
        if not isinstance(instrument, PassInstrument):
            _check_hooks(instrument, quoted(instrument))
        for name in HOOKS:
            if inspect.iscoroutinefunction(_hook(instrument, name)):
                raise TypeError(f"{name} is a coroutine, so calling it would run nothing")
    return listed


def _call_all(calls: Sequence[Callable[[], object]]) -> None:
    """Makes every call. The last exception is raised, with the earlier ones as its context."""
    for position, call in enumerate(calls):
        try:
            call()
        except BaseException:
            _call_all(calls[position + 1 :])
            raise


def enter_all(instruments: Sequence[Any]) -> None:
    """Enters instruments in order. If one raises, those before it exit, in reverse."""
    for position, instrument in enumerate(instruments):
        try:
            if hook := _hook(instrument, "enter_pass_ctx"):
                hook()
        except BaseException:
            exit_all(instruments[:position][::-1])
            raise


def exit_all(instruments: Sequence[Any]) -> None:
    """Exits instruments in order, every one of them."""
    _call_all([hook for each in instruments if (hook := _hook(each, "exit_pass_ctx"))])


class _HookState(threading.local):
    inside = False
    """Whether a hook is among the callers."""
    stopped_at: float | None = None
    lost = 0.0


_state = _HookState()


def inside_hook() -> bool:
    """Whether this thread is running a hook. Runs that a hook starts are not observed."""
    return _state.inside


def pass_clock() -> float:
    """Seconds, on a clock that stands still while hooks run. Only differences have a meaning."""
    now = time.perf_counter() if _state.stopped_at is None else _state.stopped_at
    return now - _state.lost


@contextmanager
def own_clock() -> Iterator[None]:
    """Lets the clock go on for a run that a hook started, and then sets it back."""
    saved, _state.stopped_at = (_state.stopped_at, _state.lost), None
    try:
        yield
    finally:
        _state.stopped_at, _state.lost = saved


class Hooks:
    """The pass hooks of some instruments."""

    def __init__(self, instruments: Sequence[Any]) -> None:
        self._hooks = {
            name: [(each, hook) for each in instruments if (hook := _hook(each, name))]
            for name in PASS_HOOKS
        }

    def __bool__(self) -> bool:
        return any(self._hooks.values())

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        """Stops `pass_clock` for the block."""
        # Ctrl-C can arrive after any call, so none stands between the state and its `try`.
        _state.stopped_at = started = time.perf_counter()
        was_inside, _state.inside = _state.inside, True
        try:
            yield
        finally:
            _state.stopped_at, _state.inside = None, was_inside
            _state.lost += time.perf_counter() - started

    def _calls(
        self, name: str, op: Operation, info: PassInfo, *more: Any
    ) -> list[Callable[[], Any]]:
        def call(instrument: Any, hook: Callable[..., Any]) -> Any:
            try:
                with op.location:
                    result = hook(op, info, *more)
                if result is None and name == "should_run":
                    raise TypeError("should_run returned None, expected True or False")
                return result
            except BaseException as error:
                owner = getattr(instrument, "name", "") or type(instrument).__name__
                add_note(error, f"in {name} of {owner}, for pass {info.label!r} on {describe(op)}")
                raise

        return [partial(call, *pair) for pair in self._hooks[name]]

    def start(self, op: Operation, info: PassInfo, required: bool) -> bool:
        """Asks every `should_run`, and unless one objects, calls every `run_before_pass`."""
        with self.off_the_clock():
            votes = [] if required else [ask() for ask in self._calls("should_run", op, info)]
            if not all(votes):
                return False
            for call in self._calls("run_before_pass", op, info):
                call()
        return True

    def succeeded(self, op: Operation, info: PassInfo) -> None:
        """Calls every `run_after_pass`."""
        with self.off_the_clock():
            for call in self._calls("run_after_pass", op, info):
                call()

    def failed(self, op: Operation, info: PassInfo, error: BaseException) -> None:
        """Calls every `run_after_pass_failed`, even if one raises."""
        with self.off_the_clock():
            _call_all(self._calls("run_after_pass_failed", op, info, error))
