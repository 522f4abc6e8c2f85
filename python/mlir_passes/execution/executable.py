"""`jit`: from any IR to functions that take NumPy arrays."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..engine.walk import op_counts
from ..host import host_of
from ..host.jit import engine_class
from ..model.errors import did_you_mean, listing, quoted
from ..model.ir import IR
from ..model.items import Item
from ..model.pipeline import as_pipeline
from ..trials.isolation import Isolation
from .errors import ExecutionError
from .function import Function
from .linking.libraries import Libraries
from .linking.program import Program
from .lower import lower
from .signatures import C_INTERFACE, Signature, is_public, name_of, top_level
from .sizes import ties_in

_SEARCH_SECONDS = 60

Path = str | os.PathLike[str]


class Executable:
    """A compiled module. `executable.name` and `executable["name"]` are its public functions.

    A function takes NumPy arrays and Python numbers, and returns `None`, one result or a tuple.
    Iterating gives their names.
    """

    __module__ = "mlir_passes"

    def __init__(self, functions: Mapping[str, Function | str]) -> None:
        """Use `jit`. In place of a function that cannot be called, there is the reason."""
        self._functions = functions

    def __getitem__(self, name: str) -> Function:
        """The function of this name."""
        if name not in self._functions:
            raise KeyError(self._no_such(name))
        function = self._functions[name]
        if isinstance(function, str):
            raise ExecutionError(function)
        return function

    def __getattr__(self, name: str) -> Function:
        if name == "_functions":  # While it is being copied.
            raise AttributeError(name)
        if name not in self._functions:
            raise AttributeError(self._no_such(name))
        return vars(self).setdefault(name, self[name])  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[str]:
        """The names of the public functions."""
        return iter(self._functions)

    def __dir__(self) -> list[str]:
        return list(self._functions)

    def __repr__(self) -> str:
        return f"<Executable with {listing([f'@{name}' for name in self], 10) or 'no function'}>"

    def __reduce__(self) -> Any:
        raise TypeError("an Executable cannot be pickled or copied; call jit() on the module again")

    def _no_such(self, name: object) -> str:
        advice = did_you_mean(str(name), self) or f"it has {listing(list(self), 10) or 'none'}"
        return f"the program has no public function {quoted(name)}; {advice}"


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
            else Function(program, name, signature, ties.get(name))
            for name, signature in found.items()
        }
    )


def _patient(isolation: Isolation, module: IR) -> Isolation:
    """Unless there is a time-out, the search gets one that grows with the program."""
    seconds = min(_SEARCH_SECONDS + op_counts(module).total() // 10, 3600)
    return replace(isolation, timeout=isolation.timeout or seconds)


def as_module(op: IR) -> IR:
    """A module as it is, and anything else copied into one."""
    host = host_of(op)
    root = host.operation(op)
    if root.name == "builtin.module":
        return op
    module: Any = host.ir.Module.create(root.location)
    root.clone(ip=host.ir.InsertionPoint(module.body))
    try:
        module.operation.verify()
    except host.ir.MLIRError as error:
        error.add_note(f"If this {root.name!r} refers to others, give the module around it.")
        raise
    return module  # type: ignore[no-any-return]
