"""Refusing what LLVM would only report on standard error, or die of."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from ....engine.running.diagnostics import render
from ....host.internals.forking import llvm_error_in
from ....ir.attributes import attribute
from ....ir.walk import find
from ....model.diagnostic import Diagnostic
from ....model.errors import did_you_mean, listing
from ...errors import ExecutionError
from ...signatures import C_INTERFACE

_LIBRARIES = {
    "__kmpc_|omp_": "libomp",
    "(?i).*sparse|lexInsert|endLexInsert|expInsert|getTensorFilename": "libmlir_c_runner_utils",
    "apfloat": "libmlir_apfloat_wrappers",
    "mgpu": "libmlir_cuda_runtime or its like",
}

# What only some processors, or only some of LLVM's settings, can compile.
_SPECIAL = re.compile(
    r"vector<(?:\d+x)*\[|vec<\? x|@llvm\.|llvm\.func .*vector<1xi1>"
    r"|\bllvm\.(?:inline_asm|call_intrinsic|intr\.(?:matrix|vscale|vp|experimental))"
    r"|\b(?:arm_\w+|x86\w*|amx|nvvm|rocdl)\.[a-z]"
)


def check_instructions(module: Any, compile: Callable[[], object]) -> None:
    """Raises if `compile` would fail for want of an instruction."""
    text = module.operation.get_asm(
        large_elements_limit=1, assume_verified=True, use_local_scope=True
    )
    if _SPECIAL.search(text) and (error := llvm_error_in(compile)) is not None:
        raise ExecutionError(
            "LLVM cannot compile the program for this processor. It may be written for another, "
            "with scalable vectors, intrinsics or assembly\n" + "\n".join(error.splitlines()[:3])
        )


def check_symbols(module: Any, missing: Collection[str], known: Iterable[str]) -> None:
    """Raises if the program uses a missing symbol. One that is only declared does no harm."""
    uses: dict[str, Diagnostic] = {}
    users = "llvm.call", "llvm.invoke", "llvm.mlir.addressof", "omp.parallel"
    for use in find(module, *users) if missing else ():
        symbol = attribute(use, "callee") or attribute(use, "global_name")
        name = "__kmpc_fork_call" if use.name == "omp.parallel" else symbol and symbol.value
        if name in missing and (name := name.removeprefix(C_INTERFACE)) not in uses:
            home = next((home for start, home in _LIBRARIES.items() if re.match(start, name)), "")
            advice = f"it is in {home}" if home else did_you_mean(name, known, cutoff=0.8)
            message = f"nothing defines @{name}{advice and '; '}{advice}"
            uses[name] = Diagnostic("error", use.location, message)
    if uses:
        raise ExecutionError(
            f"missing symbol{'s' * (len(uses) > 1)}: {listing(list(uses), 10)}\n"
            f"{render(list(uses.values())[:10])}\n"
            "Name a library that has it in shared_libs (--shared-libs), "
            "or give a Python function in symbols"
        )
