"""The interpreter as the checkers use it. `interpret` is its public face."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...engine.guard.wording import located
from ...host import host_of
from ...ir.structure import as_module, has_body, top_level
from ...ir.symbols import is_public
from ...model.interrupts import InterruptSafeLock
from ...model.ir import IR
from ...model.pipeline import Pipeline
from ...model.steps.nesting import MODULE
from .core.blocks import FAULTS, blamed
from .core.exchange import Observed, from_numpy, observed
from .core.operation import Call, function_types
from .core.runtime import Runtime, Watch
from .core.types import Type
from .core.values import Value
from .entries import callable_signatures as callable_signatures
from .entries import functions_in, returns_struct
from .errors import NoRoom, Uninterpretable
from .translation import Translator


class Outcome(NamedTuple):
    """All that a call did. Arrays may be read-only, and shared with arguments and constants."""

    results: list[Observed]
    buffers: dict[int, Observed]
    """What each memref argument holds afterwards, by its position."""
    printed: str
    steps: int


class Entry(NamedTuple):
    """A function that can be called from outside."""

    function: Any
    arguments: list[Type]
    results: list[Type]
    call: Call


def _unpacking(call: Call, count: int, arguments: Sequence[Value]) -> Sequence[Value]:
    (struct,) = call(arguments)
    return struct if isinstance(struct, tuple) else [struct] * count


class Machine:
    """A private copy of a module, ready to run. Its globals last from call to call.

    Args:
        op: A valid module, or one function.
        functions: Those that will be called, by default the public ones. What they do not reach
            need have no meaning.
        symbols: Python functions for those that the module declares.
        lower: Whether passes may lower what has no meaning. `trusted` names those that did.
        watch: Called as `watch(op, results)` after each operation that has results, with an
            `ir.Operation` of the copy and a list of NumPy scalars and arrays. What has poison is a
            masked array, and a memref is `None`. It returns `None`, or the values to go on with.

    Raises:
        Uninterpretable: An operation has no meaning, even after lowering.
    """

    def __init__(
        self,
        op: IR,
        *,
        functions: Iterable[str] | None = None,
        symbols: Mapping[str, Callable[..., Any]] | None = None,
        lower: bool = True,
        watch: Watch | None = None,
    ) -> None:
        self.module = host_of(op).clone(as_module(op))
        if functions is None:
            functions = (name for name, f in functions_in(self.module).items() if is_public(f))
        self._names = list(functions)
        self._symbols, self._watch = symbols or {}, watch
        self.lock = InterruptSafeLock()
        self.pipeline = Pipeline(anchor=MODULE)
        """The passes that lowered the copy."""
        if refusals := self._translate(self.module):
            if not lower:
                raise refusals.pop(0)  # Kept in the list, it would hold this frame in a cycle.
            from .fallback import lower_until  # It brings all of the lowering with it.

            self.module, self.pipeline = lower_until(self.module, refusals, self._translate)

    @property
    def trusted(self) -> list[str]:
        """The names of the passes that lowered the copy."""
        return [step.name for step in self.pipeline]

    def _translate(self, module: IR) -> list[Uninterpretable]:
        self.runtime = Runtime(self._symbols, self._watch, module)
        translator, functions = Translator(self.runtime), functions_in(module)
        self.entries: dict[str, Entry] = {}
        for name in self._names:
            if name not in functions or not has_body(functions[name]):
                raise Uninterpretable(f"the module defines no function @{name}")
            function = functions[name]
            call, (arguments, results) = translator.function(function), function_types(function)
            if returns_struct(function):
                call = functools.partial(_unpacking, call, len(results))
            self.entries[name] = Entry(function, arguments, results, call)
        for hook in top_level(module, "llvm.mlir.global_ctors", "llvm.mlir.global_dtors"):
            message = f"cannot interpret {located(hook)}: nothing runs when a module is loaded"
            translator.refusals.append(Uninterpretable(message, hook.name))
        return translator.refusals

    def reset(self) -> None:
        """Gives the globals their initial values again."""
        self.runtime.globals.clear()
        self.runtime.exposed.clear()

    def call(
        self, name: str, *arguments: Any, seconds: float | None = None, steps: int | None = None
    ) -> Outcome:
        """Calls a function with numbers and arrays, which it leaves as they are.

        One array that is given for two memrefs is one buffer. A step is an operation.

        Raises:
            UndefinedBehavior: But not for poison that is returned, or left in a buffer.
            LimitExceeded: It took more than `seconds` or `steps`, or too much memory.
            ExecutionError: An assertion in the program failed. The other two are such errors too.
        """
        entry, runtime = self.entries[name], self.runtime
        if len(arguments) != len(entry.arguments):
            raise TypeError(f"@{name} takes {len(entry.arguments)} arguments, got {len(arguments)}")
        with self.lock, np.errstate(all="ignore"):
            printed = runtime.printed = []
            runtime.limit(seconds, steps)
            made: dict[tuple[int, str], Value] = {}
            values = []
            for given, type in zip(arguments, entry.arguments, strict=True):
                if (key := (id(given), type.text)) not in made:
                    made[key] = from_numpy(given, type, runtime, "an argument")
                values.append(made[key])
            results, buffers = self.run(entry, values)
            return Outcome(results, buffers, "".join(printed), runtime.steps)

    def run(
        self, entry: Entry, values: Sequence[Value]
    ) -> tuple[list[Observed], dict[int, Observed]]:
        """The results and the buffers of a call with the interpreter's own values."""
        runtime = self.runtime
        try:
            returned = zip(entry.call(values), entry.results, strict=True)
            results = [observed(value, type, runtime) for value, type in returned]
            return results, {
                n: observed(values[n], type, runtime)
                for n, type in enumerate(entry.arguments)
                if type.kind == "memref" and values[n].buffer.allocation.end is None
            }
        except FAULTS as fault:
            raise blamed(fault, f"the caller of {located(entry.function)}", runtime) from None
        except MemoryError as error:
            raise NoRoom(f"the program ran out of memory: {error}") from None
