"""The blocks around an access: which are loops, and what has been checked in each."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable
from typing import Any, NamedTuple

from ...host.changing.links import address
from ...ir.attributes import attribute
from ...ir.structure import ancestors, has_body, listed
from ...ir.symbols import name_of
from ...ir.walk import find, matches
from .polynomials import Polynomial, Unknown

_OPEN = "scf.*", "affine.*", "linalg.*", "memref.*"
"""The operations whose regions are known to see the values around them."""

_STOPPING = "cf.assert", "func.call_indirect", "llvm.*", "ub.unreachable", "vector.print"


class Range(NamedTuple):
    """The values of a loop's variable."""

    variable: Unknown
    start: Polynomial
    stop: Polynomial
    step: Polynomial


class Scope:
    """A block. What is noted in it holds for all that follows there, in nested blocks too."""

    def __init__(self, owner: Any, parent: Scope | None) -> None:
        self.owner, self.parent = owner, parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.ranges: list[Range] = []
        """Not empty if the block is run once for each point of these."""
        self.is_in_order = all(len(region.blocks) < 2 for region in listed(owner.regions))
        """Whether its operations are met before any that use their results."""
        sees = parent if parent and matches(owner.name, _OPEN) else None
        self.equal: ChainMap[Unknown, Polynomial] = sees.equal.new_child() if sees else ChainMap()
        self.values: ChainMap[Polynomial, Any] = sees.values.new_child() if sees else ChainMap()
        self.checked: ChainMap[Hashable, bool] = sees.checked.new_child() if sees else ChainMap()


def may_stop_early(module: Any) -> set[int]:
    """The addresses of the operations that hold an assertion, an output or a call to outside.

    A check stays inside these, since the program may never reach the access that would fail it.
    """
    defined = {name_of(function) for function in find(module, "func.func") if has_body(function)}
    callers: dict[str, list[Any]] = {}
    for call in find(module, "func.call"):
        callers.setdefault(attribute(call, "callee").value, []).append(call)
    pending = list(find(module, *_STOPPING))
    pending += [call for name, calls in callers.items() if name not in defined for call in calls]
    found: set[int] = set()
    while pending:
        for outer in ancestors(pending.pop()):
            if address(outer) in found:
                break
            found.add(address(outer))
            if outer.name == "func.func":
                pending += callers.get(name_of(outer), ())
    return found
