"""The operations that read and write memory."""

from __future__ import annotations

import re

from ...core.memory import MemRef
from ...core.operation import Op, Run, operation, yields
from ...core.values import Value
from ...errors import Undefined
from ...numeric.reductions import reduction

yields("memref.atomic_yield")


@operation("memref.load", elementwise=True)
def load(op: Op) -> Run:
    return lambda memref, *indices: memref.load(indices)


@operation("memref.store")
def store(op: Op) -> Run:
    return lambda value, memref, *indices: memref.store(value, indices)


@operation("memref.copy")
def copy(op: Op) -> Run:
    def run(source: MemRef, target: MemRef) -> None:
        if source.shape != target.shape:
            raise Undefined(f"copies the shape {[*source.shape]} to the shape {[*target.shape]}")
        target.write(source.read(copy=False))

    return run


@operation("memref.atomic_rmw")
def atomic_rmw(op: Op) -> Run:
    kind = re.findall(r"atomic_rmw (\w+)", op.header)[0]
    combine, _ = reduction(kind, op.type.element)

    def run(value: Value, memref: MemRef, *indices: Value) -> Value:
        old = memref.load(indices)
        memref.store(combine(old, value), indices)
        return old

    return run


@operation("memref.generic_atomic_rmw")
def generic_atomic_rmw(op: Op) -> Run:
    def run(memref: MemRef, *indices: Value) -> Value:
        old = memref.load(indices)
        memref.store(op.regions[0].run((old,))[0], indices)
        return old

    return run


@operation("memref.prefetch")
def prefetch(op: Op) -> Run:
    return lambda *operands: None
