"""Following a buffer through the operations that use it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

from ...host import host_of
from ...ir.types import is_memref
from ...ir.walk import matches
from .text import emit

_DIALECTS = """affine arith bufferization cf complex func index linalg math memref ml_program scf
    sparse_tensor tensor ub vector"""
_PLAIN = tuple(f"{dialect}.*" for dialect in _DIALECTS.split())

_OPAQUE = (
    "affine.dma_*",
    "affine.prefetch",
    "func.call_indirect",
    "memref.alloca_scope",
    "memref.dma_*",
    "memref.extract_aligned_pointer_as_index",
    "memref.generic_atomic_rmw",
    "memref.prefetch",
    "memref.view",
)

_TRANSPARENT = "affine.prefetch", "memref.prefetch", "memref.generic_atomic_rmw", "memref.view"

_HANDING_ON = (
    "affine.yield",
    "cf.*",
    "func.return",
    "memref.alloca_scope.return",
    "scf.condition",
    "scf.reduce*",
    "scf.yield",
)


@functools.cache
def is_plain(name: str) -> bool:
    """Whether MLIR knows all that an operation of this name does to memory."""
    return matches(name, _PLAIN) and not matches(name, _OPAQUE)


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
    is_known = is_plain(user.name) or user.name in _TRANSPARENT
    return not is_known or matches(user.name, _HANDING_ON)


def is_sparse(type: Any) -> bool:
    """Whether a type is, or holds, a sparse tensor."""
    return "#sparse_tensor." in str(type)


def is_dense(type: Any) -> bool:
    """Whether a type is a ranked tensor that is not sparse."""
    return isinstance(type, host_of(type).ir.RankedTensorType) and not is_sparse(type)


def copy_of(tensor: Any) -> Any:
    """The same tensor in a new buffer."""
    text = f"%result = bufferization.alloc_tensor() copy(%tensor) : {tensor.type}"
    return emit(text, tensor.type, tensor=tensor)


def is_copied(value: Any) -> bool:
    """Whether all that is done with a value is to copy it."""
    return all(use.owner.operation.name == "bufferization.alloc_tensor" for use in value.uses)


def interpose(value: Any, make: Callable[[Any], Any]) -> Any:
    """Gives the users that a value has now `make(value)` instead, and returns that."""
    uses = [(use.owner, use.operand_number) for use in value.uses]
    new = make(value)
    for user, position in uses:
        user.operands[position] = new
    return new


def copy_at_once(result: Any) -> None:
    """Gives all users of a result one copy of it."""
    interpose(result, copy_of).owner.move_after(result.owner)
