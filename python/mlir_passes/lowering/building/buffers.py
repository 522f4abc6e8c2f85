"""Following a buffer through the operations that use it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...host import host_of
from ...ir.types import is_memref
from ...ir.walk import matches

_DIALECTS = "affine arith cf complex func index linalg math memref scf ub vector"
_PLAIN = "bufferization.clone", *(f"{dialect}.*" for dialect in _DIALECTS.split())

_OPAQUE = (
    "affine.dma_*",
    "affine.prefetch",
    "func.call_indirect",
    "memref.alloca_scope",
    "memref.dma_*",
    "memref.extract_aligned_pointer_as_index",
    "memref.generic_atomic_rmw",
    "memref.prefetch",
)

_HANDING_ON = (
    "affine.yield",
    "cf.*",
    "func.return",
    "memref.alloca_scope.return",
    "scf.condition",
    "scf.reduce*",
    "scf.yield",
)


def is_plain(name: str) -> bool:
    """Whether MLIR knows all that an operation of this name does to memory."""
    return matches(name, _PLAIN) and not matches(name, _OPAQUE)


def has_layout(kind: Any) -> bool:
    """Whether it is a memref type whose elements need not follow each other, row by row."""
    ir = host_of(kind).ir
    if not isinstance(kind, ir.MemRefType):
        return False
    return bool(kind.layout != ir.AffineMapAttr.get(ir.AffineMap.get_identity(kind.rank)))


def users_of(buffer: Any) -> Iterator[Any]:
    """The operations that use `buffer`, or any buffer that such an operation gives or binds."""
    pending, seen = [buffer], set()
    while pending:
        for use in pending.pop().uses:
            if (user := use.owner.operation) not in seen:
                seen.add(user)
                inner = (a for region in user.regions for block in region for a in block.arguments)
                pending += [value for value in (*user.results, *inner) if is_memref(value.type)]
                yield user


def hands_on(user: Any) -> bool:
    """Whether a buffer may live on, out of the sight of `users_of`, because `user` has it."""
    if user.name in ("memref.store", "affine.store"):
        return is_memref(user.operands[0].type)
    is_known = is_plain(user.name) or user.name.endswith(".prefetch")
    return not is_known or matches(user.name, _HANDING_ON)
