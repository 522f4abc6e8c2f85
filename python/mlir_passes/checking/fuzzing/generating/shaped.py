"""Recipes for `vector` and `tensor`. Every position is within bounds."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from .builder import Builder, Recipe, Unfit, region
from .scalars import Fits, is_number
from .types import INDEX, Type, Value, joined

_LARGEST_WINDOW = 256
"""Windows of windows would grow beyond what is compared."""


def held_in(*containers: str, ranks: range = range(4)) -> Fits:
    """Accepts numbers in these containers. `""` stands for a scalar."""
    return lambda type: (
        type.container in containers and is_number(type.scalar) and len(type.shape) in ranks
    )


is_scalar = held_in("")


def around(b: Builder, scalar: Type, container: str) -> Type:
    """A container of these elements, of a shape that the function has if there is one."""
    shapes = [each.shape for each in b.types if each.shape] or [(4,), (2, 3)]
    return Type(scalar.element, container, b.pick(shapes))


def positions(b: Builder, type: Type) -> str:
    """The indices of some element."""
    return b.again(type.shape, lambda: f"[{joined([b.below(size) for size in type.shape])}]")


def permuted(b: Builder, type: Type) -> tuple[Type, list[int]]:
    """A type, and the permutation that transposes it to `type`."""
    order = b.random.sample(range(len(type.shape)), len(type.shape))
    return type.shaped(*(type.shape[order.index(axis)] for axis in sorted(order))), order


def window(b: Builder, small: Type, *, most_stride: int = 2) -> tuple[Type, list[int], list[int]]:
    """A type that holds `small`, and at which offsets and strides."""
    if small.size > _LARGEST_WINDOW:
        raise Unfit
    offsets = [b.random.randrange(3) for _ in small.shape]
    strides = [b.random.randint(1, most_stride) for _ in small.shape]
    parts = zip(offsets, strides, small.shape, strict=True)
    sizes = [first + step * (size - 1) + b.random.randint(1, 2) for first, step, size in parts]
    return small.shaped(*sizes), offsets, strides


def _part(b: Builder, whole: Type) -> tuple[Type, list[int]]:
    sizes = [b.random.randint(1, size) for size in whole.shape]
    offsets = [b.random.randint(0, old - new) for old, new in zip(whole.shape, sizes, strict=True)]
    return whole.shaped(*sizes), offsets


def _static(b: Builder, type: Type) -> str:
    return str([b.random.randrange(size) for size in type.shape])


def _combining(b: Builder, type: Type) -> str:
    if type.kind == "float":
        return b.pick(("add", "mul", "maximumf", "minimumf", "maxnumf"))
    return b.pick(("add", "mul", "and", "or", "xor", "minsi", "maxui"))


def _broadcast(b: Builder, type: Type) -> Value:
    stretched = type.shaped(*(b.pick((1, size)) for size in type.shape))
    source = b.value(b.pick((type.scalar, type.scalar, type.shaped(type.shape[-1]), stretched)))
    return b.emit(type, f"vector.broadcast {source} : {source.type} to {type}")


def _vector_extract(b: Builder, type: Type) -> Value:
    whole = type.shaped(2, *type.shape) if type.shape else around(b, type, "vector")
    at = _static(b, whole.shaped(2) if type.shape else whole)
    return b.emit(type, f"vector.extract {b.value(whole)}{at} : {type} from {whole}")


def _vector_insert(b: Builder, type: Type) -> Value:
    operands = f"{b.value(type.scalar)}, {b.value(type)} {_static(b, type)}"
    return b.emit(type, f"vector.insert {operands} : {type.scalar} into {type}")


def _shuffle(b: Builder, type: Type) -> Value:
    mask = [b.random.randrange(2 * type.shape[0]) for _ in range(type.shape[0])]
    return b.emit(type, f"vector.shuffle {b.value(type)}, {b.value(type)} {mask} : {type}, {type}")


def _vector_transpose(b: Builder, type: Type) -> Value:
    source, order = permuted(b, type)
    return b.emit(type, f"vector.transpose {b.value(source)}, {order} : {source} to {type}")


def _shape_cast(b: Builder, type: Type) -> Value:
    source = type.shaped(type.size) if len(type.shape) > 1 else type.shaped(1, type.size)
    return b.emit(type, f"vector.shape_cast {b.value(source)} : {source} to {type}")


def _reduction(b: Builder, type: Type) -> Value:
    source = b.value(Type(type.element, "vector", (around(b, type, "vector").shape[-1],)))
    operands = joined([source, *([b.value(type)] if b.chance(0.4) else [])])
    kind = _combining(b, type)
    return b.emit(type, f"vector.reduction <{kind}>, {operands} : {source.type} into {type}")


def _multi_reduction(b: Builder, type: Type) -> Value:
    axis = b.random.randint(0, len(type.shape))
    source = type.shaped(*type.shape[:axis], b.random.randint(1, 3), *type.shape[axis:])
    operands = f"<{_combining(b, type)}>, {b.value(source)}, {b.value(type)} [{axis}]"
    return b.emit(type, f"vector.multi_reduction {operands} : {source} to {type}")


def _strided_extract(b: Builder, type: Type) -> Value:
    whole, offsets, strides = window(b, type, most_stride=1)
    place = f"{{offsets = {offsets}, sizes = {[*type.shape]}, strides = {strides}}}"
    text = f"vector.extract_strided_slice {b.value(whole)} {place} : {whole} to {type}"
    return b.emit(type, text)


def _strided_insert(b: Builder, type: Type) -> Value:
    part, offsets = _part(b, type)
    place = f"{{offsets = {offsets}, strides = {[1] * len(offsets)}}}"
    operands = f"{b.value(part)}, {b.value(type)} {place}"
    return b.emit(type, f"vector.insert_strided_slice {operands} : {part} into {type}")


def _fma(b: Builder, type: Type) -> Value:
    return b.emit(type, f"vector.fma {joined([b.value(type) for _ in range(3)])} : {type}")


def _outer_product(b: Builder, type: Type) -> Value:
    lhs, rhs = (b.value(type.shaped(size)) for size in type.shape)
    return b.emit(type, f"vector.outerproduct {lhs}, {rhs} : {lhs.type}, {rhs.type}")


def _mask(b: Builder, type: Type) -> Value:
    sizes = joined([b.below(size + 2) for size in type.shape])
    return b.emit(type, f"vector.create_mask {sizes} : {type}")


def _from_elements(dialect: str, b: Builder, type: Type) -> Value:
    if type.size > 6:
        raise Unfit
    elements = joined([b.value(type.scalar) for _ in range(type.size)])
    return b.emit(type, f"{dialect}.from_elements {elements} : {type}")


def _extract(b: Builder, type: Type) -> Value:
    whole = around(b, type, "tensor")
    return b.emit(type, f"tensor.extract {b.value(whole)}{positions(b, whole)} : {whole}")


def _insert(b: Builder, type: Type) -> Value:
    operands = f"{b.value(type.scalar)} into {b.value(type)}{positions(b, type)}"
    return b.emit(type, f"tensor.insert {operands} : {type}")


def _splat(b: Builder, type: Type) -> Value:
    return b.emit(type, f"tensor.splat {b.value(type.scalar)} : {type}")


def _extract_slice(b: Builder, type: Type) -> Value:
    whole, offsets, strides = window(b, type)
    source = b.value(whole)
    place = f"[{joined([b.pick((n, b.below(n + 1))) for n in offsets])}] {[*type.shape]} {strides}"
    return b.emit(type, f"tensor.extract_slice {source}{place} : {whole} to {type}")


def _insert_slice(b: Builder, type: Type) -> Value:
    part, offsets = _part(b, type)
    operands = f"{b.value(part)} into {b.value(type)}{offsets} {[*part.shape]} {[1] * len(offsets)}"
    return b.emit(type, f"tensor.insert_slice {operands} : {part} into {type}")


def _indexed_body(b: Builder, type: Type, element: Callable[[Type], Value]) -> str:
    indices = [b.fresh(INDEX) for _ in type.shape]
    with b.block(*indices) as lines:
        b.line(f"^bb0({joined([f'{each}: index' for each in indices])}):")
        b.line(f"tensor.yield {element(type.scalar)} : {type.scalar}")
    return region(lines)


def _generate(b: Builder, type: Type) -> Value:
    return b.emit(type, f"tensor.generate {_indexed_body(b, type, b.result)} : {type}")


def _pad(b: Builder, type: Type) -> Value:
    part, low = _part(b, type)
    high = [a - b - c for a, b, c in zip(type.shape, part.shape, low, strict=True)]
    source, padding = b.value(part), b.value(type.scalar)
    body = _indexed_body(b, type, lambda _: padding)
    return b.emit(type, f"tensor.pad {source} low{low} high{high} {body} : {part} to {type}")


def _concat(b: Builder, type: Type) -> Value:
    axis = b.pick([axis for axis, size in enumerate(type.shape) if size > 1])
    first = b.random.randrange(1, type.shape[axis])
    sizes = first, type.shape[axis] - first
    parts = [type.shaped(*type.shape[:axis], size, *type.shape[axis + 1 :]) for size in sizes]
    operands = joined([b.value(each) for each in parts])
    return b.emit(type, f"tensor.concat dim({axis}) {operands} : ({joined(parts)}) -> {type}")


def _expand(b: Builder, type: Type) -> Value:
    flat, groups = type.shaped(type.size), [[*range(len(type.shape))]]
    operands = f"{b.value(flat)} {groups} output_shape {[*type.shape]}"
    return b.emit(type, f"tensor.expand_shape {operands} : {flat} into {type}")


def _collapse(b: Builder, type: Type) -> Value:
    first, *rest = type.shape
    factor = b.pick([each for each in range(1, first + 1) if first % each == 0])
    source = type.shaped(factor, first // factor, *rest)
    groups = [[0, 1], *([axis + 2] for axis in range(len(rest)))]
    return b.emit(type, f"tensor.collapse_shape {b.value(source)} {groups} : {source} into {type}")


def forgotten(b: Builder, value: Value) -> Value:
    """The tensor with a dynamic first size, which no other recipe will take."""
    _, *rest = value.type.shape
    dynamic = Type(f"tensor<{joined(['?', *rest, value.type.element], 'x')}>")
    return b.emit(dynamic, f"tensor.cast {value} : {value.type} to {dynamic}")


def _cast(b: Builder, type: Type) -> Value:
    dynamic = forgotten(b, b.value(type))
    return b.emit(type, f"tensor.cast {dynamic} : {dynamic.type} to {type}")


def _dim(b: Builder, type: Type) -> Value:
    whole = around(b, Type(b.element(is_number)), "tensor")
    dynamic, axis = forgotten(b, b.value(whole)), b.below(len(whole.shape))
    return b.emit(type, f"tensor.dim {dynamic}, {axis} : {dynamic.type}")


_vector, _tensor = held_in("vector", ranks=range(1, 4)), held_in("tensor", ranks=range(1, 4))
_line, _plane = held_in("vector", ranks=range(1, 2)), held_in("vector", ranks=range(2, 3))
RECIPES = (
    Recipe("vector.broadcast", _vector, _broadcast),
    Recipe("vector.extract", held_in("", "vector", ranks=range(3)), _vector_extract),
    Recipe("vector.insert", _vector, _vector_insert),
    Recipe("vector.shuffle", _vector, _shuffle),
    Recipe("vector.transpose", _vector, _vector_transpose),
    Recipe("vector.shape_cast", _vector, _shape_cast),
    Recipe("vector.reduction", is_scalar, _reduction),
    Recipe("vector.multi_reduction", held_in("vector", ranks=range(1, 3)), _multi_reduction),
    Recipe("vector.extract_strided_slice", _vector, _strided_extract),
    Recipe("vector.insert_strided_slice", _vector, _strided_insert),
    Recipe("vector.fma", lambda type: _vector(type) and type.kind == "float", _fma),
    Recipe("vector.outerproduct", _plane, _outer_product),
    Recipe("vector.create_mask", lambda type: _vector(type) and type.element == "i1", _mask),
    Recipe("vector.from_elements", _line, partial(_from_elements, "vector")),
    Recipe("tensor.from_elements", _tensor, partial(_from_elements, "tensor")),
    Recipe("tensor.extract", is_scalar, _extract),
    Recipe("tensor.insert", _tensor, _insert),
    Recipe("tensor.splat", _tensor, _splat),
    Recipe("tensor.extract_slice", _tensor, _extract_slice),
    Recipe("tensor.insert_slice", _tensor, _insert_slice),
    Recipe("tensor.generate", _tensor, _generate),
    Recipe("tensor.pad", _tensor, _pad),
    Recipe("tensor.concat", _tensor, _concat),
    Recipe("tensor.expand_shape", held_in("tensor", ranks=range(2, 4)), _expand),
    Recipe("tensor.collapse_shape", _tensor, _collapse),
    Recipe("tensor.cast", _tensor, _cast),
    Recipe("tensor.dim", INDEX.__eq__, _dim),
)
