"""The three ways to run a module: the interpreter, `jit`, and the user's runner."""

from __future__ import annotations

import contextlib
import copy
import io
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from ....execution.compiled.jit import compile_module
from ....execution.errors import AssertionFailed, Crash, ExecutionError
from ....execution.executable import Function
from ....execution.interpreted.core.runtime import Watch
from ....execution.interpreted.entries import callable_signatures
from ....execution.interpreted.errors import LimitExceeded, UndefinedBehavior, Uninterpretable
from ....execution.interpreted.machine import Machine
from ....host import host_of
from ....host.worker.jobs import Death, run_forked
from ....ir.walk import op_counts
from ....trials.isolation import Isolation
from ..inputs.arguments import Arguments
from .conventions import Conventions, Unfit
from .invoking import HANG, UNFIT, Call, Effects, Ending, Fault, Ran, Unrunnable
from .shaking import Shaker

Runner = Callable[[Any, str, Arguments], Any]

STEPS = 2_000_000
"""A call that needs more operations than this is quicker to compile."""
_STEPS_OF_EDGES = 500_000
_STEPS_OF_AN_EDGE = 2000
_LARGE = 1000


class Interpreted:
    """Raises `Uninterpretable` if the interpreter cannot run the module."""

    def __init__(
        self,
        module: Any,
        conventions: Conventions,
        calls: Sequence[Call],
        watch: Watch | None = None,
    ) -> None:
        self._conventions, self._shaker = conventions, Shaker()
        self._signatures = callable_signatures(module)
        names = {each.function for call in calls for each in (call, *call.earlier)}
        if missing := names - set(self._signatures):
            raise Uninterpretable(f"the interpreter cannot call @{min(missing)}")
        # No pass leads from the LLVM dialect to one with a meaning.
        may_lower = not any(name.startswith("llvm.") for name in op_counts(module))
        self._machine = Machine(module, functions=names, lower=may_lower, watch=watch)
        self.module = self._machine.module
        self.trusted = self._machine.trusted
        self._signatures |= callable_signatures(self._machine.module)
        self._names = names

    @cached_property
    def _noisy(self) -> Machine:
        return Machine(self.module, functions=self._names, watch=self._shaker)

    def references(
        self, calls: Sequence[Call], steps: int, seconds: float | None
    ) -> Iterator[Ending]:
        """`run` for each. An edge value may be a loop's bound, so those calls get less."""
        needed: dict[str, int] = {}
        endless: list[set[tuple[str, int, int]]] = []
        left = _STEPS_OF_EDGES
        for call in calls:
            if not call.is_edge:
                yield (ending := self.run(call, steps, seconds))
                if isinstance(ending, Ran) and ending.steps:
                    needed[call.function] = min(needed.get(call.function, steps), ending.steps)
                continue
            numbers = [(n, v) for n, v in enumerate(call.arguments) if isinstance(v, int)]
            large = {(call.function, n, value) for n, value in numbers if abs(value) > _LARGE}
            allowed = _STEPS_OF_AN_EDGE + 4 * needed.get(call.function, 0)
            if left <= 0 or any(known <= large for known in endless):
                yield HANG
                continue
            yield (ending := self.run(call, allowed, seconds))
            if isinstance(ending, Ran):
                left -= ending.steps or 0
            elif ending == HANG:
                left -= allowed
                endless += [large] * bool(large)

    def run(self, call: Call, steps: int | None, seconds: float | None = None) -> Ending:
        """A call that takes more operations or seconds than these counts as hung."""
        machine = self._noisy if call.noise and call.noise.moves_results else self._machine
        began, used = time.monotonic(), []

        def invoke(name: str, arguments: Arguments) -> Effects:
            outcome = machine.call(name, *arguments, steps=steps, seconds=seconds)
            used.append(outcome.steps)
            return Effects(outcome.results, outcome.buffers, outcome.printed)

        machine.reset()
        try:
            for each in (*call.earlier, call):
                name, arguments = each.function, self._shaker.start(call.noise, each.arguments)
                effects = self._conventions.invoke(
                    each._replace(arguments=arguments),
                    self._signatures[name],
                    partial(invoke, name),
                )
        except Unfit:
            return UNFIT
        except LimitExceeded:
            return HANG
        except Uninterpretable:
            raise
        except UndefinedBehavior as error:
            return Fault("has undefined behaviour", str(error))
        except ExecutionError as error:
            return Fault("failed", str(error), isinstance(error, AssertionFailed))
        except SystemExit as error:
            return Fault(f"exited with status {error.code}")
        declared = self._conventions.declared.get(call.function)
        return effects.ran(declared, time.monotonic() - began, sum(used))


class Native:
    """Code that nothing watches. A call that takes too long ends the process."""

    trusted: Sequence[str] = ()

    def __init__(self, conventions: Conventions) -> None:
        self._conventions, self._shaker = conventions, Shaker()

    def _invoke(self, call: Call) -> Effects:
        raise NotImplementedError

    def run(self, call: Call, seconds: float | None) -> Ending:
        """Calls it on copies of the arguments."""
        began = time.monotonic()
        if seconds:
            signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            for each in (*call.earlier, call):
                arguments = self._shaker.start(call.noise, copy.deepcopy(each.arguments))
                effects = self._invoke(each._replace(arguments=arguments))
        except Unfit:
            return UNFIT
        except ExecutionError as error:
            return Fault("crashed" if isinstance(error, Crash) else "failed", str(error))
        except SystemExit as error:
            return Fault(f"exited with status {error.code}")
        finally:
            if seconds:
                signal.setitimer(signal.ITIMER_REAL, 0)
        return effects.ran(self._conventions.declared.get(call.function), time.monotonic() - began)


class Compiled(Native):
    """The module through `jit`. With `has_state`, each call has a process of its own."""

    def __init__(
        self, module: Any, conventions: Conventions, search: Isolation, *, has_state: bool
    ) -> None:
        super().__init__(conventions)
        known = conventions.signatures.known
        self._program = compile_module(module, signatures=known, isolation=search)
        self._has_state = has_state
        self.trusted = [step.name for step in self._program.pipeline]

    def run(self, call: Call, seconds: float | None) -> Ending:
        """Calls it on copies of the arguments."""
        for each in (*call.earlier, call):
            self._function(each.function)
        run = super().run
        if not self._has_state:
            return run(call, seconds)
        ending: Ending | Death = run_forked(lambda emit: run(call, seconds))
        if isinstance(ending, Death):
            return HANG if ending.status == -signal.SIGALRM else Fault.of(ending)
        return ending

    def _function(self, name: str) -> Function:
        try:
            return self._program[name]
        except (KeyError, ExecutionError) as error:
            raise Unrunnable(error.args[0]) from None

    def _invoke(self, call: Call) -> Effects:
        function = self._function(call.function)

        def invoke(arguments: Arguments) -> Effects:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                returned = function(*arguments)
            return Effects.of(returned, arguments, function.signature, printed.getvalue())

        return self._conventions.invoke(call, function.signature, invoke)


class ByRunner(Native):
    """The module through the user's function, which gets a new copy for each call."""

    def __init__(self, module: Any, conventions: Conventions, runner: Runner) -> None:
        super().__init__(conventions)
        self._module, self._runner = module, runner

    def _invoke(self, call: Call) -> Effects:
        module = host_of(self._module).clone(self._module)
        returned = self._runner(module, call.function, call.arguments)
        return Effects.of(returned, call.arguments, self._conventions.declared.get(call.function))
