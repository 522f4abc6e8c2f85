"""The combinational part of CIRCT's `hw` dialect.

An array or a struct is a tuple, with the most significant part first: an array's last element, and
a struct's first field.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..core.operation import Constant, Op, Run, operation, returning, yields
from ..core.types import Element, element_named
from ..core.values import Poison, Value
from ..errors import Unsupported

Layout = Element | tuple["Layout", ...]

yields("hw.output")


@operation("hw.module", graph=True)
def module(op: Op) -> Run:
    raise Unsupported("it is not at the top level")


@operation("hw.instance")
def instance(op: Op) -> Run:
    if op.get("parameters"):
        raise Unsupported("it has parameters")
    callee = op.callee("moduleName")
    return returning(op, lambda *inputs: callee(inputs))


@operation("hw.wire")
def wire(op: Op) -> Run:
    return lambda value: value


def _layout(text: str) -> Layout:
    """The integers of a type, nested as in its values."""
    tokens = iter(re.findall(r"\w+: |\d+x|[\w.]+<?|>", text))

    def parts() -> Iterator[Layout]:
        for token in tokens:
            kind = token.removeprefix("hw.")
            if kind == ">":
                return
            if kind == "array<":
                count = int(next(tokens)[:-1])
                yield tuple(parts()) * count
            elif kind == "struct<":
                yield tuple(parts())
            elif element_named(kind).is_integer:
                yield element_named(kind)
            elif not kind.endswith(": "):
                raise Unsupported(f"the bits of {text} are not known")

    return next(parts())


def _leaves(layout: Layout, value: Value) -> Iterator[tuple[Element, Value]]:
    if isinstance(layout, Element):
        yield layout, value
    else:
        for position, part in enumerate(layout):
            yield from _leaves(part, _part(value, position))


def _built(layout: Layout, leaves: Iterator[int]) -> Value:
    if isinstance(layout, Element):
        return layout.wrap(next(leaves))
    return tuple(_built(part, leaves) for part in layout)


def _part(aggregate: Value, position: int) -> Value:
    return aggregate[position] if isinstance(aggregate, tuple) else aggregate


def _flat(fields: Any) -> Iterator[int]:
    for each in fields:
        yield from _flat(each) if isinstance(each, list) else [each]


@operation("hw.constant", "hw.aggregate_constant")
def constant(op: Op) -> Constant:
    return Constant(_built(_layout(op.type.text), _flat([op.get("value", op.get("fields"))])))


@operation("hw.bitcast")
def bitcast(op: Op) -> Run:
    source, target = _layout(op.operand_types[0].text), _layout(op.type.text)
    widths = [element.width for element, _ in _leaves(target, None)]

    def run(value: Value) -> Value:
        bits = 0
        for element, leaf in _leaves(source, value):
            if type(leaf) is Poison:
                return leaf
            bits = bits << element.width | leaf % (1 << element.width)
        return _built(target, (bits >> sum(widths[n + 1 :]) for n in range(len(widths))))

    return run


def _size(op: Op, position: int | None = None) -> int:
    """How many parts an operand has, or else the result."""
    layout = _layout((op.type if position is None else op.operand_types[position]).text)
    assert isinstance(layout, tuple)
    return len(layout)


def _parts(aggregate: Value, size: int) -> tuple[Value, ...]:
    return tuple(_part(aggregate, position) for position in range(size))


@operation("hw.array_create", "hw.struct_create")
def create(op: Op) -> Run:
    return lambda *parts: parts


@operation("hw.array_concat")
def array_concat(op: Op) -> Run:
    sizes = [_size(op, position) for position in range(len(op.operands))]
    return lambda *arrays: sum(map(_parts, arrays, sizes), ())


def _indexed(op: Op, length: int, pick: Run) -> Run:
    """Calls `pick` with an array and the position in it of `length` elements."""
    size, modulus = _size(op, 0), 1 << op.operand_types[1].element.width
    outside = Poison(op.origin("had an index out of bounds"))

    def run(array: Value, index: Value, *rest: Value) -> Value:
        if type(index) is Poison:
            return index
        start = size - index % modulus - length
        return outside if start < 0 else pick(_parts(array, size), start, *rest)

    return run


@operation("hw.array_get")
def array_get(op: Op) -> Run:
    return _indexed(op, 1, lambda array, at: array[at])


@operation("hw.array_slice")
def array_slice(op: Op) -> Run:
    length = _size(op)
    return _indexed(op, length, lambda array, at: array[at : at + length])


@operation("hw.array_inject")
def array_inject(op: Op) -> Run:
    return _indexed(op, 1, lambda array, at, new: (*array[:at], new, *array[at + 1 :]))


@operation("hw.struct_extract")
def struct_extract(op: Op) -> Run:
    at = op.get("fieldIndex")
    return lambda struct: _part(struct, at)


@operation("hw.struct_inject")
def struct_inject(op: Op) -> Run:
    at, size = op.get("fieldIndex"), _size(op)
    return lambda struct, new: tuple(new if n == at else _part(struct, n) for n in range(size))


@operation("hw.struct_explode")
def struct_explode(op: Op) -> Run:
    return returning(op, lambda struct: _parts(struct, len(op.results)))
