"""Machine code for a module in the LLVM dialect."""

from __future__ import annotations

import copy
import re
import signal
import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from .... import _native
from ....engine.running.diagnostics import deliver, render
from ....host import host_of
from ....host.internals import scratch
from ....host.jit import new_engine
from ....ir.structure import top_level
from ....ir.walk import op_counts
from ....model.errors import listing
from ...calling.printing import hand_over_streams
from ...calling.storage import ALIGNMENT
from ...errors import ExecutionError
from ..lower import Signatures
from .failures import error_for
from .libraries import Libraries, in_process
from .refusals import check_instructions, check_symbols
from .shielding import (
    has_only_parallel_loops,
    inline_what_passes_one_bit,
    mark_library_calls,
    probe_the_stack,
)
from .symbols import Symbols, define_callbacks, set_apart, take_hooks
from .weights import take_weights

# These take care of signals themselves, or hold no lock.
_NEED_NO_MARK = re.compile(r"(?i).*(alloc|free)|memrefCopy|mlir_passes\..*|llvm\..*")


@dataclass(frozen=True)
class Options:
    """How a module is compiled."""

    opt_level: int
    libraries: Libraries
    symbols: Mapping[str, Callable[..., Any]]
    is_checked: bool
    """Whether the code stays in its buffers, so that the heap is sound after any fault."""
    hides_addresses: bool
    """Whether the source had no way to see an address, other than as a memref."""


class Program:
    """Machine code, and all that must live as long as it does. It refers to no IR."""

    def __init__(
        self, module: Any, entries: Mapping[str, str], signatures: Signatures, options: Options
    ) -> None:
        """Compiles `module`, which it changes, and runs its constructors.

        `entries` has the symbol of each function that is to be called, by the user's name for it.
        """
        libraries, built_in = options.libraries, options.libraries.built_in()
        callbacks = define_callbacks(module, signatures, options.symbols)
        constructors, destructors = take_hooks(module, "ctors"), take_hooks(module, "dtors")
        renamed = set_apart(module, lambda name: name in built_in or in_process(name))
        found = Symbols.of(module)
        self._may_print = bool(libraries) or any(
            re.search("(?i)print|put|verify", n) for n in found.declared
        )
        is_shared_out = found.has_threads and has_only_parallel_loops(module)
        lends = (
            found.has_threads and not is_shared_out
        ) or not found.with_pointers <= built_in.keys()
        self._may_keep_pointers = found.has_pointer_variable or (lends and bool(libraries))
        self._owns_its_heap = options.hides_addresses and not (
            found.has_pointer_variable or found.has_threads or lends
        )
        self._is_checked = options.is_checked
        self._checks_frees = self._owns_its_heap and self._is_checked

        # Translating OpenMP declares its runtime's functions.
        needed = {*found.declared, "__kmpc_fork_call"} - built_in.keys()
        check_symbols(module, {name for name in needed if not libraries.resolve(name)}, built_in)
        unmarked = {name for name in built_in if _NEED_NO_MARK.fullmatch(name)}
        unmarked.update(
            name for name in found.numeric - built_in.keys() if not libraries.export(name)
        )
        mark_library_calls(module, found.declared - unmarked)
        probe_the_stack(module)
        weights = take_weights(module)
        given = {**built_in, **{name: values.ctypes.data for name, values in weights.items()}}
        if is_shared_out and libraries.resolve("__kmpc_fork_call"):
            given |= _native.openmp_symbols()
        engine = _translate(module, options, given)
        names = {**entries, **{name: name for name in (*constructors, *destructors)}}
        names = {name: renamed.get(symbol, symbol) for name, symbol in names.items()}
        check_instructions(module, lambda: list(map(engine.raw_lookup, names.values())))
        self._entries = {name: engine.raw_lookup(symbol) for name, symbol in names.items()}
        if not all(self._entries.values()):
            raise ExecutionError(
                "LLVM could not link the program, and said why on standard error. "
                "Name a library that has what is missing in shared_libs (--shared-libs)"
            )
        self._keep = engine, callbacks, weights, libraries
        _native.look_for_openmp()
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
        result, allocations, failure = _native.call(
            self._entries[name], frame, slot, result_size, self._checks_frees
        )
        if failure is None:
            return result, allocations
        may_be_damaged = failure in (signal.SIGSEGV, signal.SIGBUS) and not self._is_checked
        for address in () if self._may_keep_pointers or may_be_damaged else allocations:
            _native.free(address)
        if isinstance(failure, int | str):
            raise error_for(name, failure)
        try:
            raise cast(BaseException, failure)
        finally:
            del failure  # Its traceback holds this frame.

    def free_leftovers(self, allocations: Iterable[int]) -> None:
        """Frees what a call has neither freed nor returned, if nothing can refer to it."""
        for address in allocations if self._owns_its_heap else ():
            _native.free(address)

    def _call_each(self, names: Iterable[str]) -> None:
        for name in names:
            self.call(name)


def object_code(module: Any, entries: Iterable[str], options: Options) -> bytes:
    """An object file for a lowered module as it stands, which needs nothing of this process."""
    if top_level(module, "llvm.mlir.global_ctors"):
        raise ExecutionError("cannot write the object file of a module that has constructors")
    defined = Symbols.of(module).defined
    given = {name: at for name, at in options.libraries.built_in().items() if name not in defined}
    engine = _translate(module, options, given, keeps_object=True)
    if not all(map(engine.raw_lookup, entries)):  # Only that compiles it.
        raise ExecutionError("LLVM could not link the object file, and said why on standard error")
    with scratch.folder() as folder:
        path = Path(folder, "program.o")
        engine.dump_to_object_file(str(path))
        return path.read_bytes()


def _translate(
    module: Any, options: Options, given: Mapping[str, int], *, keeps_object: bool = False
) -> Any:
    """An engine that has the module's LLVM IR. It compiles at the first look-up."""
    host, paths = host_of(module), options.libraries.paths
    inline_what_passes_one_bit(module)
    capture = host.backend.capture(module.context, this_thread_only=True)
    try:
        engine = new_engine(
            host, module, options.opt_level, paths, given, keeps_object=keeps_object
        )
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
