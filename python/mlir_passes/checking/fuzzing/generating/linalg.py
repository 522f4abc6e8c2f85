"""Recipes for `linalg`, on tensors and on memrefs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from .builder import Builder, Recipe, region
from .scalars import Fits, is_number
from .shaped import held_in, permuted
from .types import INDEX, Type, Value, joined


def _output(b: Builder, type: Type, *, is_read: bool = False) -> Value:
    """A buffer is a new one, since it must not overlap an input."""
    if type.container == "memref":
        source = b.value(type)
        buffer = b.emit(type, f"memref.alloc() : {type}", is_shared=False)
        b.line(f"memref.copy {source}, {buffer} : {type} to {type}")
        return buffer
    if is_read or b.chance(0.3):
        return b.value(type)
    return b.emit(type, f"tensor.empty() : {type}", is_shared=False)


def _structured(
    b: Builder,
    head: str,
    inputs: Sequence[Value],
    output: Value,
    tail: str = "",
    arrow: bool = True,
) -> Value:
    type = output.type
    ins = f"ins({joined(inputs)} : {joined([each.type for each in inputs])})"
    text = f"{head} {ins} outs({output} : {type}) {tail}"
    if type.container == "tensor":
        return b.emit(type, f"{text} -> {type}" if arrow else text)
    b.line(text)
    kept = b.value(type)
    b.line(f"memref.copy {output}, {kept} : {type} to {type}")
    return kept


def _fill(b: Builder, type: Type) -> Value:
    return _structured(b, "linalg.fill", [b.value(type.scalar)], _output(b, type))


def _elementwise(name: str, count: int, b: Builder, type: Type) -> Value:
    return _structured(b, name, [b.value(type) for _ in range(count)], _output(b, type))


def _product(name: str, layout: str, b: Builder, type: Type) -> Value:
    """`layout` has the letters of the two inputs' axes and of the output's."""
    *inputs, output = layout.split()
    sizes = dict(zip(output, type.shape, strict=True)) | {"k": b.random.randint(1, 3)}
    operands = [b.value(type.shaped(*(sizes[axis] for axis in each))) for each in inputs]
    return _structured(b, name, operands, _output(b, type, is_read=True))


def _transpose(b: Builder, type: Type) -> Value:
    source, order = permuted(b, type)
    operands = [b.value(source)], _output(b, type)
    return _structured(b, "linalg.transpose", *operands, f"permutation = {order}", arrow=False)


def _broadcast(b: Builder, type: Type) -> Value:
    axis = b.random.randrange(len(type.shape))
    operands = [b.value(type.shaped(*type.shape[:axis], *type.shape[axis + 1 :]))], _output(b, type)
    return _structured(b, "linalg.broadcast", *operands, f"dimensions = [{axis}]", arrow=False)


def _accumulate(b: Builder, lhs: Value, rhs: Value) -> Value:
    """By an operation for which the order does not matter."""
    is_float = lhs.type.kind == "float"
    name = b.pick(("addf", "maximumf") if is_float else ("addi", "muli", "xori", "minsi", "maxui"))
    return b.emit(lhs.type, f"arith.{name} {lhs}, {rhs} : {lhs.type}")


def _reduce(b: Builder, type: Type) -> Value:
    axis, scalar = b.random.randint(0, len(type.shape)), type.scalar
    source = type.shaped(*type.shape[:axis], b.random.randint(1, 3), *type.shape[axis:])
    operands = [b.value(source)], _output(b, type, is_read=True)
    element, total = b.fresh(scalar), b.fresh(scalar)
    with b.block() as lines:
        b.line(f"linalg.yield {_accumulate(b, element, total)} : {scalar}")
    tail = f"dimensions = [{axis}] ({element}: {scalar}, {total}: {scalar}) {region(lines)}"
    return _structured(b, "linalg.reduce", *operands, tail, arrow=False)


def _generic(b: Builder, type: Type) -> Value:
    reduces = b.chance(0.3)
    sizes = [*type.shape, *[b.random.randint(1, 3)] * reduces]
    loops = range(len(sizes))
    layouts = [b.random.sample(loops, len(loops)) if b.chance(0.4) else [*loops]]
    if b.chance(0.6):
        layouts.append([axis for axis in loops if b.chance(0.7)] or [0])
    elements = [type.element, b.element(is_number)]
    inputs = [
        b.value(Type(element, type.container, tuple(sizes[axis] for axis in layout)))
        for element, layout in zip(elements, layouts, strict=False)
    ]
    is_read = reduces or b.chance(0.3)
    output = _output(b, type, is_read=is_read)
    *given, old = arguments = [b.fresh(each.type.scalar) for each in (*inputs, output)]
    with b.block(*given, *[old] * (is_read and not reduces)) as lines:
        b.line(f"^bb0({joined([f'{each}: {each.type}' for each in arguments])}):")
        if b.chance(0.3):
            b.emit(INDEX, f"linalg.index {b.pick(loops)} : index")
        new = b.result(type.scalar)
        b.line(f"linalg.yield {_accumulate(b, new, old) if reduces else new} : {type.scalar}")
    names = [f"d{axis}" for axis in loops]
    maps = [
        f"affine_map<({joined(names)}) -> ({joined([names[axis] for axis in layout])})>"
        for layout in (*layouts, range(len(type.shape)))
    ]
    kinds = ['"parallel"'] * len(type.shape) + ['"reduction"'] * reduces
    traits = f"{{indexing_maps = [{joined(maps)}], iterator_types = [{joined(kinds)}]}}"
    return _structured(b, f"linalg.generic {traits}", inputs, output, region(lines))


def _arrays(least: int = 1, most: int = 3, kinds: str = "int index float") -> Fits:
    fits = held_in("tensor", "memref", ranks=range(least, most + 1))
    return lambda type: fits(type) and type.kind in kinds.split()


def _named(names: str, count: int, kinds: str) -> list[Recipe]:
    def fits(type: Type) -> bool:
        return _arrays(kinds=kinds)(type) and type.bits > 1

    full = [f"linalg.{name}" for name in names.split()]
    return [Recipe(name, fits, partial(_elementwise, name, count)) for name in full]


_PRODUCTS = {"matvec": "mk k m", "matmul": "mk kn mn", "batch_matmul": "bmk bkn bmn"}
RECIPES = (
    *[Recipe("linalg.generic", _arrays(), _generic)] * 6,  # Most passes are about it.
    Recipe("linalg.fill", _arrays(), _fill),
    Recipe("linalg.transpose", _arrays(), _transpose),
    Recipe("linalg.broadcast", _arrays(least=2), _broadcast),
    Recipe("linalg.reduce", _arrays(most=2), _reduce),
    *_named("add sub mul max", 2, "int float"),
    *_named("copy", 1, "int float"),
    *_named("negf abs exp", 1, "float"),
    *(
        Recipe(
            f"linalg.{name}", _arrays(n, n, "int float"), partial(_product, f"linalg.{name}", axes)
        )
        for n, (name, axes) in enumerate(_PRODUCTS.items(), 1)
    ),
)
