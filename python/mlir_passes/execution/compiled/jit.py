"""`jit`: from any IR to functions that take NumPy arrays."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from ...host import host_of
from ...host.jit import engine_class
from ...ir.structure import as_module, top_level
from ...ir.symbols import is_public, name_of
from ...ir.walk import op_counts
from ...model.errors import quoted
from ...model.ir import IR
from ...model.items import Item
from ...model.pipeline import as_pipeline
from ...trials.isolation import Isolation
from ..errors import ExecutionError
from ..executable import Executable
from ..signatures import C_INTERFACE, Signature
from .function import CompiledFunction
from .linking.libraries import Libraries
from .linking.program import Program
from .lower import lower
from .sizes import ties_in

_SEARCH_SECONDS = 60

Path = str | os.PathLike[str]


def jit(
    op: IR,
    pipeline: Item | Iterable[Item] | None = None,
    *,
    opt_level: int = 2,
    shared_libs: Iterable[Path] = (),
    symbols: Mapping[str, Callable[..., Any]] | None = None,
) -> Executable:
    """Lowers a copy of a module, and compiles it for this machine.

    Args:
        op: A module, or one function.
        pipeline: What takes it to the LLVM dialect. By default, what `find_lowering` finds.
        opt_level: LLVM's level, from 0 to 3.
        shared_libs: The paths of libraries that have functions which the program declares.
        symbols: Python functions for those that it declares, by name.

    Raises:
        PipelineError: No lowering was found.
        PassFailure: A pass of `pipeline` failed.
        Error: A symbol is missing, or the host has no `ExecutionEngine`.
    """
    return compile_module(
        op, pipeline, opt_level=opt_level, shared_libs=shared_libs, symbols=symbols
    )


def compile_module(
    op: IR,
    pipeline: Item | Iterable[Item] | None = None,
    *,
    opt_level: int = 2,
    shared_libs: Iterable[Path] = (),
    symbols: Mapping[str, Callable[..., Any]] | None = None,
    signatures: Mapping[str, Signature] | None = None,
    isolation: Isolation | None = None,
    checks_sizes: bool = True,
) -> Executable:
    """`jit`, also for IR from the middle of a lowering, whose functions had `signatures` before.

    `isolation` is for the process that searches for a lowering. With `checks_sizes`, a call
    refuses dynamic sizes that do not agree.
    """
    engine_class(host_of(op))
    if opt_level not in range(4):
        raise ValueError(f"opt_level must be 0, 1, 2 or 3, got {quoted(opt_level)}")
    symbols = {} if symbols is None else symbols
    if not isinstance(symbols, Mapping) or not all(map(callable, symbols.values())):
        raise TypeError(f"symbols must map names to Python functions, got {quoted(symbols)}")
    is_one = isinstance(shared_libs, str | os.PathLike)
    libraries = Libraries([shared_libs] if is_one else shared_libs)  # type: ignore[list-item]

    source = as_module(op)
    chosen = (
        _patient(isolation or Isolation(), source) if pipeline is None else as_pipeline(pipeline)
    )
    module, known = lower(source, chosen, symbols, signatures or {})
    ties = ties_in(source) if checks_sizes else {}
    found: dict[str, Signature | str] = {}
    for function in filter(is_public, top_level(module, "llvm.func")):
        if not (name := name_of(function)).startswith(C_INTERFACE):
            try:
                found[name] = known.of(function)
            except ExecutionError as error:
                found[name] = str(error)
    program = Program(module, found, known, int(opt_level), libraries, symbols)
    return Executable(
        {
            name: signature
            if isinstance(signature, str)
            else CompiledFunction(program, name, signature, ties.get(name))
            for name, signature in found.items()
        }
    )


def _patient(isolation: Isolation, module: IR) -> Isolation:
    """Unless there is a time-out, the search gets one that grows with the program."""
    seconds = min(_SEARCH_SECONDS + op_counts(module).total() // 10, 3600)
    return replace(isolation, timeout=isolation.timeout or seconds)
