"""The `memref` dialect."""

from __future__ import annotations

from ..core.memory import MemRef
from ..core.operation import Op, Run, operation
from ..core.values import Value, defined
from ..errors import Undefined


@operation("memref.alloc", "memref.alloca")
def alloc(op: Op) -> Run:
    source = "heap" if op.name == "memref.alloc" else "stack"
    origin = op.origin("gave memory that was never written")
    return lambda *sizes: op.runtime.allocate(op.type, op.type.with_sizes(sizes), source, origin)


@operation("memref.dealloc")
def dealloc(op: Op) -> Run:
    def run(memref: MemRef) -> None:
        allocation = memref.buffer.allocation
        allocation.check()
        allocation.end = op

    return run


@operation("memref.load", elementwise=True)
def load(op: Op) -> Run:
    return lambda memref, *indices: memref.load(indices)


@operation("memref.store")
def store(op: Op) -> Run:
    return lambda value, memref, *indices: memref.store(value, indices)


@operation("memref.dim", elementwise=False)
def dim(op: Op) -> Run:
    def run(memref: MemRef, axis: Value) -> int:
        if not 0 <= defined(axis) < len(memref.shape):
            raise Undefined(f"asks for dimension {axis} of a memref of rank {len(memref.shape)}")
        return memref.shape[axis]

    return run
