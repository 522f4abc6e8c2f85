"""The `bufferization` dialect. A tensor and a memref that is made of it share no memory."""

from __future__ import annotations

from ..core.memory import MemRef
from ..core.operation import Op, Run, operation, returning
from ..core.values import Value, defined
from .elements import check_same_shapes, check_shape, contents, delivered, shape_of
from .tensor.basics import empty


@operation("bufferization.alloc_tensor")
def alloc_tensor(op: Op) -> Run:
    sizes, copy, _ = op.segments
    make = empty(op)
    return lambda *operands: operands[copy][0] if operands[copy] else make(*operands[sizes])


@operation("bufferization.dealloc_tensor")
def dealloc_tensor(op: Op) -> Run:
    return lambda tensor: None


@operation("bufferization.to_tensor")
def to_tensor(op: Op) -> Run:
    return lambda memref: defined(memref).read()


@operation("bufferization.to_buffer", "bufferization.to_memref", "bufferization.clone")
def to_buffer(op: Op) -> Run:
    def run(source: Value) -> MemRef:
        shape = shape_of(source, op.operand_types[0])
        check_shape(shape, op.type)
        memref = op.runtime.allocate(op.type, shape)
        memref.write(contents(source))
        return memref

    return run


@operation("bufferization.materialize_in_destination")
def materialize_in_destination(op: Op) -> Run:
    def run(source: Value, destination: Value) -> Value:
        check_same_shapes(*map(shape_of, (source, destination), op.operand_types))
        return delivered(source, destination)

    return run


@operation("bufferization.dealloc")
def dealloc(op: Op) -> Run:
    memrefs, conditions, retained = op.segments

    def run(*operands: Value) -> list[int]:
        pairs = zip(operands[memrefs], operands[conditions], strict=True)
        owned = [defined(memref).buffer.allocation for memref, condition in pairs if condition]
        kept = [m.buffer.allocation if isinstance(m, MemRef) else None for m in operands[retained]]
        for allocation in dict.fromkeys(owned):
            if allocation not in kept:
                allocation.free(op)
        return [int(allocation in owned) for allocation in kept]

    return returning(op, run)
