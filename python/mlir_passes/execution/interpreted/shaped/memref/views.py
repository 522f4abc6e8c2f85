"""The operations that ask about a memref, or make another one of the same memory."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ....calling.arrays import dense_strides
from ...core.memory import Buffer, MemRef
from ...core.operation import Op, Run, operation, returning
from ...core.types import Type
from ...core.values import Value, defined
from ...errors import Mismatch, Undefined, Unsupported


def _of_type(type: Type, buffer: Buffer, offset: int, shape: Value, strides: Value) -> MemRef:
    """A memref that has to be what its type says."""
    if min(shape, default=0) < 0 or not type.allows(tuple(shape)):
        raise Mismatch(f"makes a {type.text} of the shape {list(shape)}")
    if type.shape is None:
        return MemRef(buffer, offset, shape, strides)
    wanted = dense_strides(shape) if type.strides is None else type.strides
    stated = [actual if w is None else w for w, actual in zip(wanted, strides, strict=True)]
    differs = any(n > 1 and a != b for n, a, b in zip(shape, stated, strides, strict=True))
    if all(shape) and (differs or type.offset not in (None, offset)):
        raise Mismatch(f"makes a {type.text} with offset {offset} and strides {list(strides)}")
    return MemRef(buffer, offset, shape, stated)


@operation("memref.cast", "memref.memory_space_cast")
def cast(op: Op) -> Run:
    return lambda m: _of_type(op.type, m.buffer, m.offset, m.shape, m.strides)


@operation("memref.assume_alignment", "memref.distinct_objects")
def assume(op: Op) -> Run:
    return returning(op, lambda *memrefs: memrefs)


@operation("memref.dim")
def dim(op: Op) -> Run:
    def run(memref: MemRef, axis: int) -> int:
        if not 0 <= axis < len(memref.shape):
            raise Undefined(f"asks for dimension {axis} of a memref of rank {len(memref.shape)}")
        return memref.shape[axis]

    return run


@operation("memref.rank")
def rank(op: Op) -> Run:
    return lambda memref: len(memref.shape)


@operation("memref.extract_strided_metadata")
def extract_strided_metadata(op: Op) -> Run:
    return lambda m: (MemRef(m.buffer, 0, (), ()), m.offset, *m.shape, *m.strides)


@operation("memref.extract_aligned_pointer_as_index")
def extract_aligned_pointer_as_index(op: Op) -> Run:
    return lambda memref: op.runtime.address(memref.buffer.allocation) + memref.buffer.start


def _layout(op: Op) -> Run:
    """From all operands to the offsets, the sizes and the strides."""
    names = "static_offsets", "static_sizes", "static_strides"
    lists = [op.mixed(name, segment) for name, segment in zip(names, op.segments[1:], strict=True)]
    return lambda operands: [each(operands) for each in lists]


@operation("memref.reinterpret_cast")
def reinterpret_cast(op: Op) -> Run:
    layout = _layout(op)

    def run(*operands: Value) -> MemRef:
        (offset,), sizes, strides = layout(operands)
        if min(sizes, default=0) < 0:
            raise Undefined(f"has a negative size, in the shape {sizes}")
        return MemRef(operands[0].buffer, offset, sizes, strides)

    return run


@operation("memref.subview")
def subview(op: Op) -> Run:
    layout, wanted = _layout(op), op.type.shape or ()
    kept: list[int] = []
    for axis, size in enumerate(op.get("static_sizes")):
        if len(kept) < len(wanted) and (size != 1 or wanted[len(kept)] == 1):
            kept.append(axis)

    def run(*operands: Value) -> MemRef:
        source, (offsets, sizes, steps) = operands[0], layout(operands)
        for first, size, step, end in zip(offsets, sizes, steps, source.shape, strict=True):
            if size < 0 or (all(sizes) and not (0 <= first < end > first + (size - 1) * step >= 0)):
                raise Undefined(
                    f"is out of bounds: it has offsets {offsets}, sizes {sizes} and strides "
                    f"{steps}, and the shape is {list(source.shape)}"
                )
        offset = source.offset + sum(a * b for a, b in zip(offsets, source.strides, strict=True))
        strides = [source.strides[axis] * steps[axis] for axis in kept]
        return _of_type(op.type, source.buffer, offset, [sizes[axis] for axis in kept], strides)

    return run


@operation("memref.transpose")
def transpose(op: Op) -> Run:
    axes = op.get("permutation").positions
    return lambda m: MemRef(
        m.buffer, m.offset, *([row[a] for a in axes] for row in (m.shape, m.strides))
    )


@operation("memref.expand_shape")
def expand_shape(op: Op) -> Run:
    groups, shape_of = op.get("reassociation"), op.mixed("static_output_shape", slice(1, None))

    def run(*operands: Value) -> MemRef:
        source, shape = operands[0], shape_of(operands)
        strides = [1] * len(shape)
        for group, size, stride in zip(groups, source.shape, source.strides, strict=True):
            sizes = [shape[axis] for axis in group]
            if math.prod(sizes) != size:
                raise Mismatch(f"expands the size {size} to the sizes {sizes}")
            strides[group[0] : group[-1] + 1] = [stride * each for each in dense_strides(sizes)]
        return _of_type(op.type, source.buffer, source.offset, shape, strides)

    return run


@operation("memref.collapse_shape")
def collapse_shape(op: Op) -> Run:
    groups = op.get("reassociation")

    def stride_of(source: MemRef, group: Sequence[int]) -> int:
        axes = [axis for axis in group if source.shape[axis] != 1] or group[-1:]
        strides = [source.strides[axis] for axis in axes]
        dense = dense_strides([source.shape[axis] for axis in axes])
        if all(source.shape) and strides != [each * strides[-1] for each in dense]:
            raise Undefined(f"collapses the dimensions {group}, which are not contiguous")
        return strides[-1]

    def run(source: MemRef) -> MemRef:
        shape = [math.prod(source.shape[axis] for axis in group) for group in groups]
        strides = [stride_of(source, group) for group in groups]
        return _of_type(op.type, source.buffer, source.offset, shape, strides)

    return run


@operation("memref.reshape")
def reshape(op: Op) -> Run:
    def run(source: MemRef, sizes: MemRef) -> MemRef:
        shape = defined(sizes.read()).tolist()
        if math.prod(shape) != math.prod(source.shape):
            raise Mismatch(f"reshapes {list(source.shape)} to {shape}")
        return _of_type(op.type, source.buffer, source.offset, shape, dense_strides(shape))

    return run


@operation("memref.view")
def view(op: Op) -> Run:
    element, lanes = op.type.element, op.type.lanes
    if element.dtype.hasobject or (element.is_integer and element.width not in (1, 8, 16, 32, 64)):
        raise Unsupported(f"the bytes of {element} are not known")

    def run(source: MemRef, shift: int, *sizes: Value) -> MemRef:
        shape, whole, item = op.type.with_sizes(sizes), source.buffer, element.dtype.itemsize
        op.runtime.reserve(shape)
        row = (math.prod(shape), *lanes)
        part = slice(shift, shift + math.prod(row) * item)
        if shift < 0 or part.stop > source.shape[0]:
            raise Undefined(f"needs the bytes from {shift} to {part.stop}, of {source.shape[0]}")
        data = whole.data[part].view(element.dtype).reshape(row)
        origins = whole.tracked()[part].reshape(*row, item)
        buffer = Buffer(whole.allocation, element, data, origins, whole.start + shift)
        return MemRef(buffer, 0, shape, dense_strides(shape))

    return run
