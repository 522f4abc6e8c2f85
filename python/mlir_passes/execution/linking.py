"""From a module in the LLVM dialect to machine code."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..engine.running.diagnostics import deliver, render
from ..engine.walk import find, op_counts
from ..host import host_of
from ..host.jit import new_engine
from ..model.diagnostic import Diagnostic
from ..model.errors import did_you_mean, listing, warn
from ..model.ir import Operation
from .callbacks import DECLARATION, Callback
from .errors import ExecutionError
from .failures import ENDINGS, redirect_assertions
from .libraries import Libraries
from .lower import Signatures
from .signatures import attribute, has_body, name_of, top_level

C_INTERFACE = "_mlir_ciface_"
_SYMBOLS = "llvm.func", "llvm.mlir.global"


class Program:
    """Machine code, and all that must live as long as it does. It refers to no IR.

    Attributes:
        entries: The address of each function's packed form, which takes a list of pointers.
        prints: Whether the code may print.
        may_keep_pointers: Whether memory that a failed call allocated may still be in use.
    """

    def __init__(
        self,
        module: Any,
        entries: Iterable[str],
        signatures: Signatures,
        opt_level: int,
        libraries: Libraries,
        symbols: Mapping[str, Callable[..., Any]],
    ) -> None:
        """Compiles `module`, and changes it in doing so."""
        self._callbacks = _define_callbacks(module, signatures, symbols)
        defined, declared = set(), []
        self.may_keep_pointers = bool(libraries.paths)
        for symbol in top_level(module, *_SYMBOLS):
            if has_body(symbol) or "value" in symbol.attributes or _is_local(symbol):
                defined.add(name_of(symbol))
            elif "extern_weak" not in str(attribute(symbol, "linkage")):
                declared.append(name_of(symbol))
            if symbol.name != "llvm.func" and "constant" not in symbol.attributes:
                self.may_keep_pointers |= "ptr" in str(symbol.attributes["global_type"])
        self.prints = bool(libraries.paths) or any(
            re.search("print|put|verify", n) for n in declared
        )

        given = {name: at for name, at in libraries.built_in().items() if name not in defined}
        missing = {name for name in declared if name not in given and not libraries.provide(name)}
        _refuse_uses(module, missing, given)
        self._engine = _translate(module, opt_level, libraries, given)
        self.entries = {name: self._engine.raw_lookup(name) for name in entries}
        if not all(self.entries.values()):
            raise ExecutionError(
                "LLVM could not compile or link the program, and said why on standard error. "
                "A library that is missing, such as libomp for OpenMP, goes in shared_libs"
            )


def _is_local(symbol: Operation) -> bool:
    return "extern" not in str(attribute(symbol, "linkage"))


def _define_callbacks(
    module: Any, signatures: Signatures, symbols: Mapping[str, Callable[..., Any]]
) -> list[Callback]:
    functions = {name_of(function): function for function in top_level(module, "llvm.func")}
    externals = {
        name: function
        for name, function in functions.items()
        # With `llvm.emit_c_interface`, a declaration becomes a call of another declaration.
        if not has_body(functions.get(C_INTERFACE + name, function))
    }
    callbacks = []
    if "abort" in externals and "puts" in externals:
        callbacks.append(redirect_assertions(module))
    chosen = {
        name: Callback(name, *ending)
        for name, ending in ENDINGS.items()
        if name in externals and ending[0].describes(externals[name])
    }
    for name, function in symbols.items():
        if name in externals:
            chosen[name] = Callback(name, signatures.of(externals[name]), function)
        else:
            advice = "it defines it" if name in functions else did_you_mean(name, externals)
            warn(f"the program calls no external function {name!r}{advice and '; '}{advice}")
    for name, callback in chosen.items():
        callback.define(externals[name])
    callbacks += chosen.values()
    if callbacks:
        module.body.append(host_of(module).ir.Operation.parse(DECLARATION, context=module.context))
    return callbacks


def _translate(module: Any, opt_level: int, libraries: Libraries, given: Mapping[str, int]) -> Any:
    """An engine that has the module's LLVM IR. It compiles at the first look-up."""
    host = host_of(module)
    capture = host.backend.capture(module.context, this_thread_only=True)
    try:
        engine = new_engine(host, module, opt_level, libraries.paths, given)
    except RuntimeError:
        left = sorted(name for name in op_counts(module) if not name.startswith(("llvm.", "omp.")))
        advice = ""
        if left:
            advice = f"\nThe pipeline left {listing(left, 10)}. Leave it out, and jit() finds one"
        raise ExecutionError(
            f"cannot translate the program to LLVM IR\n{render(capture.take())}{advice}"
        ) from None
    finally:
        diagnostics = capture.close()
    deliver(diagnostics, None)
    return engine


def _refuse_uses(module: Any, missing: set[str], known: Iterable[str]) -> None:
    """Raises if the program uses a missing symbol. One that is only declared does no harm."""
    uses: dict[str, Diagnostic] = {}
    for use in find(module, "llvm.call", "llvm.invoke", "llvm.mlir.addressof") if missing else ():
        symbol = attribute(use, "callee") or attribute(use, "global_name")
        if symbol is not None and symbol.value in missing:
            name = symbol.value.removeprefix(C_INTERFACE)
            advice = did_you_mean(name, known)
            message = f"nothing defines @{name}{advice and '; '}{advice}"
            uses.setdefault(name, Diagnostic("error", use.location, message))
    if uses:
        raise ExecutionError(
            f"missing symbol{'s' * (len(uses) > 1)}: {listing(list(uses), 10)}\n"
            f"{render(list(uses.values())[:10])}\n"
            "Give a library that has it in shared_libs, or a Python function in symbols"
        )
