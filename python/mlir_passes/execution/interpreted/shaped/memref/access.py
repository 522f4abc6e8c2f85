"""The operations that read and write memory."""

from __future__ import annotations

import re
from collections.abc import Callable

from ...core.memory import MemRef
from ...core.operation import Op, Run, operation, read_attribute, yields
from ...core.values import Value
from ...errors import Mismatch, Undefined, Unsupported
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
            raise Mismatch(f"copies the shape {[*source.shape]} to the shape {[*target.shape]}")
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


def transfer(op: Op, source_at: int, target_at: int) -> Callable[..., None]:
    """A DMA between the memrefs at two positions among the operands. It ends at once.

    It takes each memref with its indices, the number of elements, and perhaps a stride with the
    elements per stride. The stride is for the slower memory, which has the lower number.
    """
    spaces = [op.ir.operands[n].type.memory_space for n in (source_at, target_at)]
    source_space, target_space = (0 if each is None else read_attribute(each) for each in spaces)
    if not (isinstance(source_space, int) and isinstance(target_space, int)):
        raise Unsupported("its memory spaces are not numbers")

    def run(source: Value, target: Value, count: int, stride: int = 1, each: int = 1) -> None:
        if count < 0 or each <= 0 or count % each:
            raise Undefined(f"transfers {count} elements, {each} at a time")
        steps = (stride, each) if source_space < target_space else (each, stride)
        old, new = (
            MemRef(memref.buffer, memref.position(indices), (count // each, each), (step, 1))
            for (memref, indices), step in zip((source, target), steps, strict=True)
        )
        new.write(old.read(copy=False))

    return run


@operation("memref.dma_start")
def dma_start(op: Op) -> Run:
    def after(position: int) -> int:
        return position + 1 + len(op.operand_types[position].shape or ())

    target, count = after(0), after(after(0))
    run, strides = transfer(op, 0, target), after(count + 1)
    return lambda *all: run(
        (all[0], all[1:target]), (all[target], all[target + 1 : count]), all[count], *all[strides:]
    )


@operation("memref.prefetch", "memref.dma_wait")
def hint(op: Op) -> Run:
    return lambda *operands: None
