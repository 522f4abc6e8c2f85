"""Machine code for a module in the LLVM dialect."""

from __future__ import annotations

import copy
import re
import signal
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .... import _native
from ....engine.running.diagnostics import deliver, render
from ....host import host_of
from ....host.jit import new_engine
from ....ir.walk import op_counts
from ....model.errors import listing
from ...calling.printing import hand_over_streams
from ...calling.storage import ALIGNMENT
from ...errors import ExecutionError
from ..lower import Signatures
from .checks import check_instructions, check_symbols
from .libraries import Libraries, in_process
from .symbols import Symbols, define_callbacks, set_apart, take_hooks
from .weights import take_weights

_BAD_ADDRESS = "it read or wrote out of bounds, or overflowed the stack"
_TRAP = "it reached a trap, or an instruction that this processor does not have"
_FAULTS = {
    signal.SIGSEGV: _BAD_ADDRESS,
    signal.SIGBUS: _BAD_ADDRESS,
    signal.SIGFPE: "it divided an integer by zero, or the smallest one by -1",
    signal.SIGILL: _TRAP,
    signal.SIGTRAP: _TRAP,
}


class Program:
    """Machine code, and all that must live as long as it does. It refers to no IR."""

    def __init__(
        self,
        module: Any,
        entries: Iterable[str],
        signatures: Signatures,
        opt_level: int,
        libraries: Libraries,
        symbols: Mapping[str, Callable[..., Any]],
    ) -> None:
        """Compiles `module`, which it changes, and runs its constructors."""
        callbacks = define_callbacks(module, signatures, symbols)
        constructors, destructors = take_hooks(module, "ctors"), take_hooks(module, "dtors")
        renamed = set_apart(module, in_process)
        found = Symbols.of(module)
        has_libraries = bool(libraries)
        self._may_print = has_libraries or any(
            re.search("(?i)print|put|verify", n) for n in found.declared
        )
        self._may_keep_pointers = has_libraries or found.has_pointer_variable

        given = {name: at for name, at in libraries.built_in().items() if name not in found.defined}
        # Translating OpenMP declares its runtime's functions.
        needed = {*found.declared, "__kmpc_fork_call"} - given.keys()
        check_symbols(module, {name for name in needed if not libraries.resolve(name)}, given)
        weights = take_weights(module)
        given |= {name: values.ctypes.data for name, values in weights.items()}
        engine = _translate(module, opt_level, libraries, given)
        names = {name: renamed.get(name, name) for name in (*entries, *constructors, *destructors)}
        check_instructions(module, lambda: list(map(engine.raw_lookup, names.values())))
        self._entries = {name: engine.raw_lookup(symbol) for name, symbol in names.items()}
        if not all(self._entries.values()):
            raise ExecutionError(
                "LLVM could not link the program, and said why on standard error. "
                "Name a library that has what is missing in shared_libs (--shared-libs)"
            )
        self._keep = engine, callbacks, weights, libraries
        _native.catch_faults()
        for name in constructors:
            self.call(name)
        if destructors:  # A copy keeps the code alive for them.
            weakref.finalize(self, copy.copy(self)._call_each, destructors[::-1])

    def call(
        self, name: str, frame: bytes = b"", slot: int = ALIGNMENT, result_size: int = 0
    ) -> tuple[bytes, list[int]]:
        """Returns a function's result, and the memory that it allocated and did not free."""
        if self._may_print:
            hand_over_streams()
        result, allocations, failure = _native.call(self._entries[name], frame, slot, result_size)
        if isinstance(failure, int):  # The heap may be damaged, so nothing is freed.
            fault = signal.Signals(failure)
            raise ExecutionError(f"@{name} crashed with {fault.name}: {_FAULTS[fault]}")
        if isinstance(failure, BaseException):
            for address in () if self._may_keep_pointers else allocations:
                _native.free(address)
            try:
                raise failure
            finally:
                del failure  # Its traceback holds this frame.
        return result, allocations

    def _call_each(self, names: Iterable[str]) -> None:
        for name in names:
            self.call(name)


def _translate(module: Any, opt_level: int, libraries: Libraries, given: Mapping[str, int]) -> Any:
    """An engine that has the module's LLVM IR. It compiles at the first look-up."""
    host = host_of(module)
    capture = host.backend.capture(module.context, this_thread_only=True)
    try:
        engine = new_engine(host, module, opt_level, libraries.paths, given)
    except RuntimeError:
        left = sorted(name for name in op_counts(module) if not name.startswith(("llvm.", "omp.")))
        why = render(capture.take())
        if left:
            why = (
                f"{''.join(why.splitlines()[:1])}\nThe pipeline left {listing(left, 10)}. "
                "Without a pipeline, jit() finds one"
            )
        raise ExecutionError(f"cannot translate the program to LLVM IR\n{why}") from None
    finally:
        diagnostics = capture.close()
    deliver(diagnostics, None)
    return engine
