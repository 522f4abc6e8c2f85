"""What a module in the LLVM dialect defines, and what it expects from outside."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ....host import host_of
from ....ir.attributes import attribute
from ....ir.structure import has_body, top_level
from ....ir.symbols import make_public, name_of, rename
from ....ir.walk import find
from ....lowering.faults.names import LIBRARY_NAMES
from ....model.errors import did_you_mean, warn
from ....model.ir import IR, Operation
from ...calling.callbacks import DECLARATION, Callback
from ...signatures import C_INTERFACE
from ..lower import Signatures
from .failures import ENDINGS, redirect_assertions

_IN_PYTHON = ".python"


@dataclass
class Symbols:
    """A module's functions and globals."""

    defined: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)
    with_pointers: set[str] = field(default_factory=set)
    """The declared functions that take or return an address."""
    numeric: set[str] = field(default_factory=set)
    """Those that only take and return floats, as libm's do."""
    has_pointer_variable: bool = False
    has_threads: bool = False

    @classmethod
    def of(cls, module: Any) -> Symbols:
        """Those of `module`. A weak declaration is neither defined nor needed."""
        found = cls(has_threads=bool(find(module, "omp.*")))
        for symbol in top_level(module, "llvm.func", "llvm.mlir.global"):
            if _is_defined(symbol):
                found.defined.add(name_of(symbol))
            elif "extern_weak" not in str(attribute(symbol, "linkage")):
                found.declared.add(name_of(symbol))
                kind = str(attribute(symbol, "function_type"))
                if "ptr" in kind:
                    found.with_pointers.add(name_of(symbol))
                elif re.fullmatch(r"!llvm\.func<f\d+ \(f\d+(, f\d+)*\)>", kind):
                    found.numeric.add(name_of(symbol))
            if symbol.name != "llvm.func" and "constant" not in symbol.attributes:
                found.has_pointer_variable |= "ptr" in str(symbol.attributes["global_type"])
        return found


def set_callbacks_apart(
    source: IR, symbols: Mapping[str, Callable[..., Any]]
) -> tuple[IR, Mapping[str, Callable[..., Any]]]:
    """Renames, in a copy, the `symbols` that the lowering of `math.erf` and its like would call."""
    declared = {name_of(f) for f in top_level(source, "func.func", "llvm.func") if not has_body(f)}
    taken = declared & symbols.keys() & LIBRARY_NAMES
    if not taken or not find(source, "math.*", "complex.*"):
        return source, symbols
    host = host_of(source)
    copy = host.clone(source)
    for function in top_level(copy, "func.func", "llvm.func"):
        if (name := name_of(function)) in taken:
            host.ir.SymbolTable.replace_all_symbol_uses(name, name + _IN_PYTHON, copy.operation)
            rename(function, name + _IN_PYTHON)
    return copy, {name + _IN_PYTHON * (name in taken): each for name, each in symbols.items()}


def define_callbacks(
    module: Any, signatures: Signatures, symbols: Mapping[str, Callable[..., Any]]
) -> list[object]:
    """Has Python implement `symbols`, and the ways to fail. The result must outlive the code."""
    functions = {name_of(function): function for function in top_level(module, "llvm.func")}
    externals = {
        name: function
        for name, function in functions.items()
        # With `llvm.emit_c_interface`, a declaration becomes a call of another declaration.
        if not has_body(functions.get(C_INTERFACE + name, function))
    }
    assertions = redirect_assertions(module) if {"abort", "puts"} <= externals.keys() else []
    for name in ("abort", "puts") if assertions else ():
        if name not in symbols and not _is_referred_to(module, name):
            externals.pop(name).erase()
    chosen = {
        name: Callback(name, signature, function)
        for name, (signature, function) in ENDINGS.items()
        if name in externals and signature.describes(externals[name])
    }
    for name, function in symbols.items():
        if name in externals:
            chosen[name] = Callback(
                name.removesuffix(_IN_PYTHON), signatures.of(externals[name]), function
            )
        else:
            advice = "it has a body" if name in functions else did_you_mean(name, externals)
            warn(f"the program has no external function {name!r}{advice and '; '}{advice}")
    for name, callback in chosen.items():
        callback.define(externals[name])
    if chosen:
        module.body.append(host_of(module).ir.Operation.parse(DECLARATION, context=module.context))
    return [*assertions, *chosen.values()]


def _is_referred_to(module: Any, name: str) -> bool:
    users = find(module, "llvm.call", "llvm.invoke", "llvm.mlir.addressof")
    symbols = (attribute(op, "callee") or attribute(op, "global_name") for op in users)
    return any(symbol is not None and symbol.value == name for symbol in symbols)


def take_hooks(module: Any, kind: str) -> list[str]:
    """Removes the module's list of `ctors` or `dtors`, and returns their names by rising priority.

    Some hosts would run them before they know our symbols, and others never.
    """
    hooks: list[tuple[int, str]] = []
    for table in top_level(module, f"llvm.mlir.global_{kind}"):
        pairs = zip(table.attributes["priorities"], table.attributes[kind], strict=True)
        hooks += [(priority.value, function.value) for priority, function in pairs]
        table.erase()
    names = [name for _, name in sorted(hooks, key=lambda hook: hook[0])]
    for function in top_level(module, "llvm.func") if names else ():
        if name_of(function) in names:
            make_public(function)
    return names


def set_apart(module: Any, is_taken: Callable[[str], object]) -> dict[str, str]:
    """Renames what the module defines under a name that is taken, and returns the new names.

    LLVM would take a program's `@exp` for the C library's: fold it, and call it for `math.exp`.
    """
    ir, renamed = host_of(module).ir, {}
    for symbol in top_level(module, "llvm.func", "llvm.mlir.global"):
        if _is_defined(symbol) and is_taken(name := name_of(symbol)):
            renamed[name] = f"mlir_passes.own.{name}"
            ir.SymbolTable.replace_all_symbol_uses(name, renamed[name], module.operation)
            ir.SymbolTable.set_symbol_name(symbol, renamed[name])
    return renamed


def _is_defined(symbol: Operation) -> bool:
    linkage = str(attribute(symbol, "linkage"))
    return has_body(symbol) or "value" in symbol.attributes or "extern" not in linkage
