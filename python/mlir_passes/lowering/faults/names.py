"""Functions of the program that have the name of one of the C library.

MLIR lowers `math.erf` to a call of whatever is named `@erf`, and LLVM takes a call of any `@sqrt`
for a square root.
"""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.attributes import attribute
from ...ir.structure import has_body, top_level
from ...ir.symbols import is_public, name_of, rename, symbol_of, symbols_used
from ...ir.walk import find, op_counts

_ORIGINAL = "mlir_passes.name"
_WRAPPER = "_mlir_ciface_"

_MATH = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10
    exp2 expm1 fabs fdim floor fma fmax fmaximum fmin fminimum fmod frexp hypot ilogb ldexp lgamma
    llrint llround log log10 log1p log2 logb lrint lround modf nearbyint nextafter pow remainder
    remquo rint round roundeven scalbn sin sincos sinh sqrt tan tanh tgamma trunc cabs"""
_OTHERS = """abort abs aligned_alloc bcmp bcopy bzero calloc exit ffs ffsl ffsll free isascii
    isdigit labs llabs malloc memchr memcmp memcpy memmove memset printf putchar puts realloc strlen
    toascii memrefCopy printNewline printOpen printClose printComma printString printI64 printU64
    printF16 printBF16 printF32 printF64"""
LIBRARY_NAMES = frozenset(
    [name + suffix for name in _MATH.split() for suffix in ("", "f", "l")] + _OTHERS.split()
)
"""What MLIR or LLVM may call by themselves, or believe that they know."""


def original_name(function: Any) -> str:
    """The name that a function had before `mp-rename-library-names`."""
    name = attribute(function, _ORIGINAL)
    return name_of(function) if name is None else str(name.value)


def _functions(op: Any) -> list[Any]:
    return list(filter(has_body, top_level(op, "func.func", "llvm.func")))


def defines_library_names(op: Any) -> bool:
    """Whether the module defines a function that has such a name."""
    return any(name_of(function) in LIBRARY_NAMES for function in _functions(op))


def _may_be_called(name: str, operations: set[str]) -> bool:
    """Whether the lowering of one of these operations may call this function of the library."""
    callers = ["math.", "complex.", "arith.remf"]
    if name in _OTHERS.split():
        callers = ["memref.", "vector.print", "cf.assert"]
    return any(each.startswith((*callers, "llvm.intr.")) for each in operations)


def rename_library_names(op: Any) -> None:
    """Appends `.mp` to the name of each function that could be taken for the C library's.

    A public one keeps its name if nothing else in the module could need it, and it is never called.
    """
    table, operations = host_of(op).ir.SymbolTable, set(op_counts(op))
    taken = set(map(symbol_of, top_level(op)))
    used = {name for user in find(op, "func.call", "llvm.call") for name in symbols_used(user)}
    for function in _functions(op):
        name = new = name_of(function)
        if name not in LIBRARY_NAMES:
            continue
        if is_public(function) and name not in used and not _may_be_called(name, operations):
            continue
        while new in taken:
            new += ".mp"
        table.replace_all_symbol_uses(name, new, op)
        function.attributes[_ORIGINAL] = function.attributes["sym_name"]
        rename(function, new)


def has_renamed_wrappers(op: Any) -> bool:
    """Whether a function that was renamed has a C interface."""
    return bool(_renamed_wrappers(op))


def _renamed_wrappers(op: Any) -> list[Any]:
    renamed = (each for each in _functions(op) if _ORIGINAL in each.attributes)
    return [each for each in renamed if name_of(each).startswith(_WRAPPER)]


def name_c_interfaces(op: Any) -> None:
    """Names each `_mlir_ciface_` function after the original name of the function that it calls."""
    for wrapper in _renamed_wrappers(op):
        rename(wrapper, _WRAPPER + original_name(wrapper))
        del wrapper.attributes[_ORIGINAL]
