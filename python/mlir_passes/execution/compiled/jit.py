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
from ...ir.walk import find, op_counts
from ...lowering.faults.names import original_name
from ...model.errors import quoted
from ...model.ir import IR
from ...model.items import Item
from ...model.pipeline import as_pipeline
from ...trials.isolation import Isolation
from ..errors import ExecutionError
from ..executable import Executable, Function
from ..signatures import C_INTERFACE, Signature
from ..value_types import POINTER
from .argument_sizes import size_rules
from .function import CompiledFunction
from .linking.libraries import Libraries
from .linking.program import Options, Program, object_code
from .linking.symbols import set_callbacks_apart
from .lower import CHECK_ACCESSES, lower

_SEARCH_SECONDS = 60

Path = str | os.PathLike[str]


def jit(
    op: IR,
    pipeline: Item | Iterable[Item] | None = None,
    *,
    opt_level: int = 2,
    shared_libs: Iterable[Path] = (),
    symbols: Mapping[str, Callable[..., Any]] | None = None,
    checks: bool = True,
) -> Executable:
    """Lowers a copy of a module, and compiles it for this machine.

    Args:
        op: A module, or one function.
        pipeline: What takes it to the LLVM dialect. By default, what `find_lowering` finds.
        opt_level: LLVM's level, from 0 to 3.
        shared_libs: The paths of libraries that have functions which the program declares.
        symbols: Python functions for those that it declares, by name.
        checks: Whether the compiled code checks its sizes and indices. Of a `pipeline` that
            lacks `lower-to-llvm`, only the sizes of the arguments are checked.

    Raises:
        PipelineError: No lowering was found.
        PassFailure: A pass of `pipeline` failed.
        Error: A symbol is missing, or the host has no `ExecutionEngine`.
    """
    return compile_module(
        op, pipeline, opt_level=opt_level, shared_libs=shared_libs, symbols=symbols, checks=checks
    )


def compile_module(
    op: IR,
    pipeline: Item | Iterable[Item] | None = None,
    *,
    opt_level: int = 2,
    shared_libs: Iterable[Path] = (),
    symbols: Mapping[str, Callable[..., Any]] | None = None,
    checks: bool = True,
    signatures: Mapping[str, Signature] | None = None,
    isolation: Isolation | None = None,
    take_object_code: Callable[[bytes], object] | None = None,
) -> Executable:
    """`jit`, also for IR from the middle of a lowering, whose functions had `signatures` before.

    `isolation` is for the process that searches for a lowering.
    """
    engine_class(host := host_of(op))
    if opt_level not in range(4):
        raise ValueError(f"opt_level must be 0, 1, 2 or 3, got {quoted(opt_level)}")
    if not isinstance(checks, bool):
        raise TypeError(f"checks must be True or False, got {quoted(checks)}")
    symbols = {} if symbols is None else symbols
    if not isinstance(symbols, Mapping) or not all(map(callable, symbols.values())):
        raise TypeError(f"symbols must map names to Python functions, got {quoted(symbols)}")
    is_one = isinstance(shared_libs, str | os.PathLike)
    libraries = Libraries([shared_libs] if is_one else shared_libs)  # type: ignore[list-item]

    source, symbols = set_callbacks_apart(as_module(op), symbols)
    chosen = (
        _patient(isolation or Isolation(), source) if pipeline is None else as_pipeline(pipeline)
    )
    module, known, passes = lower(source, chosen, symbols, signatures or {}, checks=checks)
    entries: dict[str, str] = {}
    found: dict[str, Signature | str] = {}
    for function in filter(is_public, top_level(module, "llvm.func")):
        if not name_of(function).startswith(C_INTERFACE):
            name = original_name(function)
            entries[name] = name_of(function)
            try:
                found[name] = known.of(function)
            except ExecutionError as error:
                found[name] = str(error)

    is_checked = (checks and pipeline is None) or CHECK_ACCESSES in passes.labels
    hides_addresses = not _shows_addresses(source, found.values())
    options = Options(int(opt_level), libraries, symbols, is_checked, hides_addresses)
    untouched = host.clone(module) if take_object_code else None
    program = Program(module, entries, known, options)
    if take_object_code:
        take_object_code(object_code(untouched, entries.values(), options))
    rules = size_rules(source) if checks else {}
    functions: dict[str, Function | str] = {
        name: signature
        if isinstance(signature, str)
        else CompiledFunction(program, name, signature, rules.get(name))
        for name, signature in found.items()
    }
    return Executable(functions, passes)


def _shows_addresses(source: IR, signatures: Iterable[Signature | str]) -> bool:
    """Whether the program could hand an address to its caller, or get one, as a number."""
    scalars = (
        kind.element
        for signature in signatures
        if not isinstance(signature, str)
        for kind in (*signature.arguments, *signature.results)
    )
    makers = "llvm.*", "ptr.*", "memref.extract_aligned_pointer_as_index"
    return POINTER in scalars or bool(find(source, *makers))


def _patient(isolation: Isolation, module: IR) -> Isolation:
    """Unless there is a time-out, the search gets one that grows with the program."""
    seconds = min(_SEARCH_SECONDS + op_counts(module).total() // 10, 3600)
    return replace(isolation, timeout=isolation.timeout or seconds)
