"""Functions, symbols and their visibility."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..host import host_of
from ..model.ir import IR, Operation
from .attributes import attribute, attributes_of
from .structure import has_body, top_level

_VISIBILITY = "sym_visibility"


def symbol_of(op: Operation) -> str | None:
    """The name of the symbol that `op` defines, if it defines one."""
    name = attribute(op, "sym_name")
    return name.value if isinstance(name, host_of(op).ir.StringAttr) else None


def name_of(symbol: Operation) -> str:
    """The name of a function or a global."""
    return str(symbol.attributes["sym_name"].value)


def rename(symbol: Operation, name: str) -> None:
    """Changes a symbol's name, and none of its uses."""
    symbol.attributes["sym_name"] = host_of(symbol).ir.StringAttr.get(name, symbol.context)


def symbols_used(op: Operation) -> Iterator[str]:
    """Each part of each symbol reference in its attributes."""
    ir = host_of(op).ir
    pending = list(attributes_of(op).values())
    for each in pending:
        if isinstance(each, ir.FlatSymbolRefAttr):
            yield each.value
        elif isinstance(each, ir.SymbolRefAttr):
            yield from each.value
        # Some hosts cannot read an array of locations.
        elif isinstance(each, ir.ArrayAttr) and "@" in str(each):
            pending.extend(each)


def visibility_of(symbol: Operation) -> str:
    """`"public"`, `"private"` or `"nested"`. The LLVM dialect's local linkages are private."""
    if re.search("internal|private", str(attribute(symbol, "linkage"))):
        return "private"
    visibility = attribute(symbol, _VISIBILITY)
    return "public" if visibility is None else str(visibility.value)


def set_visibility(symbol: Operation, visibility: str) -> None:
    """Sets MLIR's visibility, and leaves a linkage as it is."""
    if visibility != "public":
        symbol.attributes[_VISIBILITY] = host_of(symbol).ir.StringAttr.get(
            visibility, symbol.context
        )
    elif _VISIBILITY in symbol.attributes:
        del symbol.attributes[_VISIBILITY]


def make_public(symbol: Operation) -> None:
    """Makes a symbol visible outside its module, by its linkage too if it has one."""
    set_visibility(symbol, "public")
    if symbol.name.startswith("llvm."):
        linkage = host_of(symbol).ir.Attribute.parse("#llvm.linkage<external>", symbol.context)
        symbol.attributes["linkage"] = linkage


def is_public(function: Operation) -> bool:
    """Whether a function is defined here, and can be called from outside its module."""
    return has_body(function) and visibility_of(function) == "public"


def functions_of(module: IR) -> dict[str, Any]:
    """The functions that stand directly in a module, of whatever dialect, by name."""
    return {
        name: child
        for child in top_level(module)
        if "function_type" in child.attributes and (name := symbol_of(child)) is not None
    }


def public_functions(module: IR) -> dict[str, Any]:
    """Those of `functions_of` that can be called from outside."""
    return {name: each for name, each in functions_of(module).items() if is_public(each)}
