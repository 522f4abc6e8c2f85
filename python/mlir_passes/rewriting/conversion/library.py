"""The functions of the C library and of MLIR's runner, whose signatures are not ours to change."""

from __future__ import annotations

import re
from typing import Any

from ...host.changing.links import enclosing
from ...ir.editing import recreate
from ...ir.structure import has_body
from ...ir.symbols import functions_of, symbols_used
from ...ir.walk import find
from ...model.ir import Operation
from .casts import cast_number
from .types import Unconvertible, shown
from .values import Values

_RUNNER = re.compile(
    r"(_mlir_ciface_)?(print(B?F\d+|[IU]64|Flops|String|Memref\w+)|verifyMemRef\w+|stdSort[A-Z]\d+"
    r"|rt(clock|s?rand|drand)|shuffle|nanoTime|memrefCopy|mlir(Alloc|AlignedAlloc|Async)\w*)"
)
_CALLS = ("func.call", "llvm.call")


def _is_of_a_library(name: str, function: Operation) -> bool:
    """A declaration with a type of another dialect is the user's own, whatever its name."""
    import ctypes

    if has_body(function) or re.search(r"!(?!llvm\.)", str(function.attributes["function_type"])):
        return False
    return bool(_RUNNER.fullmatch(name)) or (
        name.isidentifier() and hasattr(ctypes.CDLL(None), name)
    )


def keep_library_signatures(root: Operation, values: Values) -> None:
    """Leaves their declarations as they are, and casts the arguments and results of their calls."""
    around = [op for op in enclosing(root) if op.name == "builtin.module"]
    kept = {
        name: function
        for module in [*around, *find(root, "builtin.module")]
        if len(module.regions[0].blocks)
        for name, function in functions_of(module).items()
        if _is_of_a_library(name, function) and not values.is_finished(function)
    }
    if not kept:
        return
    values.finish(*kept.values())
    for op in find(root, *_CALLS, "func.constant"):
        name = next((name for name in symbols_used(op) if name in kept), None)
        try:
            changes = (values.change(value) for value in (*op.operands, *op.results))
            if name and not values.is_finished(op) and any(new is not None for new in changes):
                _cast_around(op, name, values)
        except Unconvertible as error:
            values.refuse(op, error)


def _cast_around(call: Operation, name: str, values: Values) -> None:
    def refusal(old: Any) -> Unconvertible:
        return Unconvertible(
            f"@{name} is a library's function and keeps its {old.type}, which becomes "
            f"{shown(values.types_of(old))} elsewhere, so it needs a pattern"
        )

    def cast(value: Any, target: Any, old: Any) -> Any:
        made = cast_number(value, target, call, values, signed=name != "printU64")
        if made is None:
            raise refusal(old)
        return made

    for old in (*call.operands, *call.results):
        if len(values.types_of(old)) != 1:
            raise refusal(old)
    operands = [cast(values.converted(old)[0], old.type, old) for old in call.operands]
    new = recreate(call, operands, [result.type for result in call.results])
    values.keep(new.results)
    values.finish(new)
    pairs = zip(new.results, call.results, strict=True)
    values.replace(call, [[cast(value, values.types_of(old)[0], old)] for value, old in pairs])
