"""The passes that a search may try, the most promising first."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ..model.registered import registry
from ..model.registered.definition import Definition
from .building.text import FOLD
from .builtin import LOWER_TO_LLVM
from .goal import Goal

_LOWERS = {"bufferize", "convert", "decompose", "expand", "legalize", "lower", "lowering", "to"}
"""A host's pass is tried only if its name has one of these words."""

_ALTERS = {
    *("test", "strip", "remove", "drop", "erase", "narrow", "emulate", "apfloat", "refback"),
    *("params", "std", "stack", "promote", "uplift", "downgrade", "version", "layout", "features"),
    *("parallel", "qdq", "vhlo", "binary", "library"),
}
"""Words of passes that change what a program means, how it is called or what it needs to run."""

_FAULTY = {"math-expand-ops", "arith-expand", "convert-index-to-llvm", "convert-scf-to-cf"}
"""Passes that give wrong numbers, unless the known order has prepared the program for them."""

_PLATFORM_DIALECTS = (
    *("acc", "amdgpu", "amx", "async", "emitc", "flow", "gpu", "hal", "llvm", "mpi", "nvgpu"),
    *("nvvm", "rocdl", "sparse", "spirv", "stablehlo", "stream", "tosa", "vm", "xegpu", "xevm"),
)
_PLATFORMS = {
    **{word: word for word in _PLATFORM_DIALECTS},
    "openacc": "acc",
    "openmp": "omp",
    "spv": "spirv",
    "libm": "llvm",
    "neon": "arm_neon",
    "sme": "arm_sme",
    "sve": "arm_sve",
    "arm": "arm_neon",
}
"""A pass with such a word is tried only if that dialect is the target, or is in the program."""


def users_passes() -> list[str]:
    """The text of each pass or pipeline that the user registered, with those its rules name."""
    found = []
    for name in sorted(registry.names()):
        entry = registry.lookup(name)
        if not isinstance(entry, Definition):
            found += [name] if name != LOWER_TO_LLVM else []
        elif not entry.origin.startswith(f"{__package__}."):
            names = *entry.requires, name, *entry.followed_by
            found.append(",".join(each for each in names if isinstance(each, str)))
    # A pipeline may hold more than is needed, so single passes come first.
    return sorted(found, key=lambda text: callable(registry.lookup(text)))


def candidates(
    stuck: Collection[str], goal: Goal, own: Iterable[str], native: Iterable[str]
) -> list[str]:
    """Pipeline texts that may rid a program of the dialects `stuck`.

    The user's `own` come first, then the host's: those that name a stuck dialect
    before those that do not, and those that name the target before the others.
    """
    ranked = []
    for name in native:
        words = name.split("-")
        platforms = {_PLATFORMS[word] for word in words if word in _PLATFORMS}
        if name in _FAULTY or _LOWERS.isdisjoint(words) or not _ALTERS.isdisjoint(words):
            continue
        if platforms <= {*stuck, *goal.dialects}:
            named = platforms.union(words)
            ranked.append((named.isdisjoint(stuck), named.isdisjoint(goal.dialects), name))
    hosts = [name for *_, name in sorted(ranked)]
    return [*own, *hosts, FOLD, "canonicalize", "inline{default-pipeline=}", "symbol-dce"]
