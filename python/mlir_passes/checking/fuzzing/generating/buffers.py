"""Recipes that read and write memrefs. A new buffer is filled before anything reads it."""

from __future__ import annotations

from functools import partial

from .builder import Builder, Recipe, region
from .shaped import around, held_in, is_scalar, positions, window
from .types import INDEX, Type, Value, joined


def _load(b: Builder, type: Type) -> Value:
    whole = around(b, type, "memref")
    return b.emit(type, f"memref.load {b.value(whole)}{positions(b, whole)} : {whole}")


def _store(b: Builder, type: Type) -> Value:
    element, buffer = b.value(type.scalar), b.value(type)
    b.line(f"memref.store {element}, {buffer}{positions(b, type)} : {type}")
    return buffer


def _allocate(name: str, b: Builder, type: Type) -> Value:
    source = b.value(type)
    buffer = b.emit(type, f"{name}() : {type}")
    b.line(f"memref.copy {source}, {buffer} : {type} to {type}")
    return buffer


def _variable(b: Builder, type: Type) -> Value:
    """Scalars in slots on the stack, as a front end makes them for `sroa` and `mem2reg`."""
    slots = Type(type.element, "memref", b.pick(((), (1,), (2,))))
    places = [f"[{b.index(n)}]" for n in range(slots.size)] if slots.shape else ["[]"]
    buffer = b.emit(slots, f"memref.alloca() : {slots}", is_shared=False)
    for place in (*places, b.pick(places)):
        b.line(f"memref.store {b.value(type)}, {buffer}{place} : {slots}")
    return b.emit(type, f"memref.load {buffer}{b.pick(places)} : {slots}")


def _copy(b: Builder, type: Type) -> Value:
    source, target = b.value(type), b.value(type)
    b.line(f"memref.copy {source}, {target} : {type} to {type}")
    return target


def _subview(b: Builder, type: Type) -> Value:
    """Copies from a view or into it, since no other recipe takes a type with a layout."""
    whole, offsets, steps = window(b, type)
    rows = [whole.shaped(*whole.shape[axis + 1 :]).size for axis in range(len(steps))]
    strides = [row * step for row, step in zip(rows, steps, strict=True)]
    offset = sum(row * first for row, first in zip(rows, offsets, strict=True))
    laid_out = Type(f"{str(type)[:-1]}, strided<{strides}, offset: {offset}>>")
    place = f"{b.value(whole)}{offsets} {[*type.shape]} {steps}"
    view, other = b.emit(laid_out, f"memref.subview {place} : {whole} to {laid_out}"), b.value(type)
    source, target = b.random.sample((view, other), 2)
    b.line(f"memref.copy {source}, {target} : {source.type} to {target.type}")
    return other


def _expand(b: Builder, type: Type) -> Value:
    flat, groups = type.shaped(type.size), [[*range(len(type.shape))]]
    operands = f"{b.value(flat)} {groups} output_shape {[*type.shape]}"
    return b.emit(type, f"memref.expand_shape {operands} : {flat} into {type}")


def _global(b: Builder, type: Type) -> Value:
    name = f"@{b.name}_{b.fresh(type).name[1:]}"
    contents = b.attribute(type._replace(container="tensor")).partition(" : ")[0]
    b.symbols.append(f'memref.global "private" constant {name} : {type} = {contents}')
    constant = b.emit(type, f"memref.get_global {name} : {type}", is_shared=False)
    target = b.value(type)
    b.line(f"memref.copy {constant}, {target} : {type} to {type}")
    return target


def _loops(dialect: str, b: Builder, type: Type) -> Value:
    """A nest that computes each element of one buffer from those of others."""
    target, counters = b.value(type), [b.fresh(INDEX) for _ in type.shape]
    sources = [b.value(type) for _ in range(b.random.randint(1, 2))]
    access = "affine" if dialect == "affine" else "memref"
    heads = [
        f"affine.for {counter} = 0 to {size}"
        if dialect == "affine"
        else f"scf.for {counter} = {b.index(0)} to {b.index(size)} step {b.index(1)}"
        for counter, size in zip(counters, type.shape, strict=True)
    ]
    with b.block(*counters) as lines:
        for source in sources:
            indices: list[object] = [*counters]
            if dialect == "affine" and b.chance(0.4):
                last, size = counters[-1], type.shape[-1]
                indices[-1] = b.pick((0, f"{size - 1} - {last}", f"({last} + 1) mod {size}"))
            b.emit(type.scalar, f"{access}.load {source}[{joined(indices)}] : {type}")
        b.line(f"{access}.store {b.result(type.scalar)}, {target}[{joined(counters)}] : {type}")
    for head in reversed(heads):
        lines = [f"{head} {region(lines)}"]
    b.line(lines[0])
    return target


def _transfer_read(b: Builder, type: Type) -> Value:
    whole = Type(type.element, "memref", tuple(b.random.randint(1, 5) for _ in type.shape))
    operands = f"{b.value(whole)}{positions(b, whole)}, {b.value(type.scalar)}"
    return b.emit(type, f"vector.transfer_read {operands} : {whole}, {type}")


def _transfer_write(b: Builder, type: Type) -> Value:
    vector, whole = b.value(type), type._replace(container="memref")
    operands = f"{vector}, {b.value(whole)}{positions(b, whole)}"
    b.line(f"vector.transfer_write {operands} : {type}, {whole}")
    return vector


def _is_transferable(type: Type) -> bool:
    """A vector of bits is laid out otherwise than a memref of them."""
    return held_in("vector", ranks=range(1, 3))(type) and type.bits >= 8


_buffer = held_in("memref", ranks=range(1, 4))
RECIPES = (
    Recipe("memref.load", is_scalar, _load),
    Recipe("memref.store", _buffer, _store),
    Recipe("memref.alloc", _buffer, partial(_allocate, "memref.alloc")),
    Recipe("memref.alloca", _buffer, partial(_allocate, "memref.alloca")),
    Recipe("memref.alloca", is_scalar, _variable),
    Recipe("memref.copy", _buffer, _copy),
    Recipe("memref.subview", _buffer, _subview),
    Recipe("memref.expand_shape", held_in("memref", ranks=range(2, 4)), _expand),
    Recipe("memref.get_global", _buffer, _global),
    Recipe("scf.for", _buffer, partial(_loops, "scf")),
    Recipe("affine.load", _buffer, partial(_loops, "affine")),
    Recipe("affine.store", _buffer, partial(_loops, "affine")),
    Recipe("vector.transfer_read", _is_transferable, _transfer_read),
    Recipe("vector.transfer_write", _is_transferable, _transfer_write),
)
