"""`memref`, and the operations of `bufferization` that stand between tensors and memrefs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .....engine.guard.wording import located
from .....ir.attributes import as_elements, attribute
from ...formulas.terms import Unsupported
from ...running.attributes import constant_of, get
from ...running.machine import Machine, operation
from ...running.memory import Buffer, MemRef, Owner, has_identity_layout
from ...running.values import Array, Scalar, array_of, element_of, sizes_of
from ..control.scf import body_of


def _new(machine: Machine, type: Any, shape: Sequence[int], owner: Owner) -> MemRef:
    if owner != "tensor" and not has_identity_layout(type):
        raise Unsupported(f"makes a {type}, which has a layout")
    element = element_of(type)
    poison = element.poison(machine.terms)
    cells = array_of([math.prod(shape)], lambda _: poison)
    return MemRef.whole(Buffer("", owner, element, cells, machine.terms.false), shape)


def _only_buffer(memref: MemRef) -> Buffer:
    return next(iter(memref.buffers))


@operation("memref.alloc", "memref.alloca")
def _allocate(machine: Machine, op: Any, *sizes: Scalar) -> MemRef:
    type, is_heap = op.results[0].type, op.name == "memref.alloc"
    memref = _new(machine, type, sizes_of(type, sizes), "heap" if is_heap else "stack")
    if not is_heap:
        machine.stack.append(_only_buffer(memref))
    return memref


@operation("memref.alloca_scope")
def _scope(machine: Machine, op: Any) -> list[Any]:
    with machine.stack_frame():
        return machine.run_block(body_of(op))


@operation("memref.dealloc")
def _free(machine: Machine, op: Any, memref: MemRef) -> None:
    for buffer, is_it in memref.buffers.items():
        if buffer.owner != "heap" or buffer.is_shared:
            machine.give_up_if(is_it, f"{located(op)} frees what the program may not own")
        machine.undefined_if(is_it & buffer.is_freed)
        buffer.is_freed |= machine.guard & is_it


@operation("memref.load")
def _load(machine: Machine, op: Any, memref: MemRef, *index: Scalar) -> Scalar:
    return machine.load(memref, machine.index(index))


@operation("memref.store")
def _store(machine: Machine, op: Any, value: Scalar, memref: MemRef, *index: Scalar) -> None:
    machine.store(memref, machine.index(index), value)


@operation("memref.copy")
def _copy(machine: Machine, op: Any, source: MemRef, target: MemRef) -> None:
    if source.shape != target.shape:
        machine.undefined_if(machine.terms.true)
        return
    with machine.parallel(op) as begin:
        for at in np.ndindex(*source.shape):
            begin(at)
            index = machine.constants(at)
            machine.store(target, index, machine.load(source, index))


@operation("memref.get_global")
def _get_global(machine: Machine, op: Any) -> MemRef:
    name, type = get(op, "name"), op.results[0].type
    if name not in machine.symbols:
        raise Unsupported("names a global that is not in this module")
    if name not in machine.globals:
        definition = machine.symbols[name]
        buffer = _only_buffer(_new(machine, type, sizes_of(type, ()), "global"))
        buffer.name, buffer.is_constant = f"@{name}", "constant" in definition.attributes
        value = attribute(definition, "initial_value")
        if value is None:
            raise Unsupported("names a global that is defined elsewhere")
        if as_elements(value) is not None:
            buffer.cells = constant_of(machine, value, as_elements(value).type).flatten()
        if not buffer.is_constant:
            buffer.cells = machine.setting.initial_state(buffer)
        machine.globals[name] = buffer
    return MemRef.whole(machine.globals[name], sizes_of(type, ()))


@operation("bufferization.to_buffer", "bufferization.to_memref")
def _to_buffer(machine: Machine, op: Any, tensor: Array) -> MemRef:
    type = op.results[0].type
    memref = _new(machine, type, tensor.shape, "tensor")
    buffer = _only_buffer(memref)
    buffer.cells, buffer.is_shared = tensor.flatten(), True
    buffer.has_known_layout = has_identity_layout(type)
    return memref


@operation("bufferization.to_tensor")
def _to_tensor(machine: Machine, op: Any, memref: MemRef) -> Array:
    for buffer in memref.buffers:
        for each in (buffer, *buffer.overlapping):
            each.is_shared = True
    return machine.load_all(memref)
