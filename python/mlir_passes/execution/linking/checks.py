"""Refusing what LLVM would only report on standard error, or die of."""

from __future__ import annotations

import contextlib
import platform
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from ...engine.running.diagnostics import render
from ...engine.walk import find
from ...model.diagnostic import Diagnostic
from ...model.errors import did_you_mean, listing
from ..errors import ExecutionError
from ..signatures import C_INTERFACE, attribute

# What to look for in the IR, what it is, and the feature that Linux lists for it.
_INSTRUCTIONS = [
    (r"vector<(?:\d+x)*\[|vec<\? x|llvm\.intr\.vscale|arm_sve\.", "scalable vectors", "sve"),
    (r"arm_sme\.", "Arm's SME", "sme"),
    (r"arm_neon\.", "Arm's Neon", "asimd"),
    (r"(?:x86|x86vector)\.avx512\.", "AVX-512", "avx512f"),
    (r"(?:x86|x86vector)\.avx\.", "AVX", "avx"),
    (r"amx\.t|x86\.t(?:ile|dp)", "AMX", "amx_tile"),
    (r"(?:nvvm|rocdl)\.[a-z]", "a GPU's instructions", None),
]
_LIBRARIES = {
    "__kmpc_|omp_": "libomp",
    "(?i).*sparse|lexInsert|endLexInsert|expInsert|getTensorFilename": "libmlir_c_runner_utils",
    "apfloat": "libmlir_apfloat_wrappers",
    "mgpu": "libmlir_cuda_runtime or its like",
}


def _features() -> Collection[str]:
    with contextlib.suppress(OSError):
        return Path("/proc/cpuinfo").read_text().split()
    return ["asimd" if platform.machine() == "arm64" else "avx"]


def check_instructions(module: Any) -> None:
    """Raises if the program needs another processor. LLVM would end the process."""
    text = module.operation.get_asm(
        large_elements_limit=1, assume_verified=True, use_local_scope=True
    )
    for pattern, what, feature in _INSTRUCTIONS:
        if re.search(rf'[ (<"](?:llvm\.)?(?:{pattern})', text) and feature not in _features():
            raise ExecutionError(f"the program uses {what}, which this processor does not have")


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
