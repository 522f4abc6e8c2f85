"""What counts as having arrived at a target."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..ir.walk import find, op_counts
from ..model.errors import quoted

_WHOLE = "llvm", "emitc", "spirv"
"""Dialects that have functions of their own."""

_SCALAR = "arith", "cf", "complex", "index", "math", "ub"
_LOOPS = *_SCALAR, "memref", "scf", "vector"
_TENSORS = *_LOOPS, "affine", "bufferization", "ml_program", "tensor"
_COMPANIONS = {
    "llvm": ("omp",),
    "linalg": _TENSORS,
    "tensor": (*_TENSORS, "linalg"),
    "affine": _LOOPS,
    "scf": _LOOPS,
    "memref": _LOOPS,
    "vector": _LOOPS,
    "cf": (*_SCALAR, "memref", "vector"),
    "arith": _SCALAR,
}


def dialect_of(name: str) -> str:
    """The dialect of an operation's name."""
    return name.partition(".")[0]


@dataclass(frozen=True)
class Goal:
    """The dialects that were asked for, and all that the result may hold."""

    asked: tuple[str, ...]
    dialects: frozenset[str]
    is_checked: bool = False
    """Whether the program is to check its sizes and indices as it runs."""

    @classmethod
    def of(cls, target: str | Iterable[str]) -> Goal:
        """Reads `target`. One dialect brings its companions, and a list of several is exact."""
        given = list(target) if isinstance(target, Iterable) else [target]
        if not all(isinstance(each, str) for each in given):
            raise TypeError(f"the target is a dialect's name or a list of them: {quoted(target)}")
        text = target if isinstance(target, str) else ",".join(given)
        names = tuple(dict.fromkeys(text.replace(",", " ").split()))
        if not names:
            raise ValueError("the target is empty: name a dialect, such as 'llvm'")
        dialects = {*names, *(_COMPANIONS.get(names[0], ()) if len(names) == 1 else ())}
        return cls(names, frozenset(dialects if dialects & {*_WHOLE} else dialects | {"func"}))

    def __str__(self) -> str:
        return ", ".join(self.asked)

    def outside(self, counts: Counter[str]) -> Counter[str]:
        """Those of the counted operations that are not in the target."""
        is_in = {"builtin.module"}.union(n for n in counts if dialect_of(n) in self.dialects)
        return Counter({name: count for name, count in counts.items() if name not in is_in})

    def left_in(self, op: Any) -> Counter[str]:
        """`outside` for all under `op`. A type in a function's signature counts as `torch.type`."""
        left = self.outside(op_counts(op))
        for signature in {each.attributes["function_type"] for each in find(op, "func.func")}:
            named = set(re.findall(r"!(\w+)[.<]", str(signature))) - self.dialects - {"llvm"}
            left.update(f"{dialect}.type" for dialect in sorted(named))
        return left
