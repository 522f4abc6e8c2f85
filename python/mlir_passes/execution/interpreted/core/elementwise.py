"""Operations on single elements: one formula serves scalars, vectors, tensors and poison."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ..errors import Mismatch, Unsupported
from .operation import Op, Run
from .types import Array, Element
from .values import ORIGIN, Poison, Value, compact, is_array, join, merged, split

Formula = Callable[..., Any]
Reading = Literal["signed", "unsigned", "stored"]
"""How a formula gets integers.

`signed` and `unsigned` give exact ones, whose sums and products do not wrap. `stored` gives them as
they are, for a formula that is right in wrapping arithmetic too.
"""


class PoisonIf(NamedTuple):
    """When a result is poison. `test` takes the operands, and `reason` goes on from "which"."""

    reason: str
    test: Formula
    reading: Reading = "signed"


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """`np.where`, which leaves scalars as they are."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def exact(array: Array, element: Element, reading: Reading = "signed") -> Array:
    """Integers as `int64` if even their products fit that, or else as Python's."""
    if not array.dtype.hasobject:
        wide = array.astype(np.int64, copy=False)
        if element.width < 32 or -(1 << 31) < wide.min(initial=0) <= wide.max(initial=0) < 1 << 31:
            if element.width < 32:
                return _reader(element, reading)(wide)  # type: ignore[no-any-return]
            if (reading == "signed" and element.is_signed) or wide.min(initial=0) >= 0:
                return wide
        array = array.astype(object)
    return _reader(element, reading)(array)  # type: ignore[no-any-return]


def _same(value: Any) -> Any:
    return value


def _reader(element: Element, reading: Reading) -> Formula:
    if not element.is_integer or reading == "stored" or (reading == "signed") == element.is_signed:
        return _same
    mask, half = (1 << element.width) - 1, (1 << element.width) >> 1
    if reading == "unsigned":
        return lambda number: number & mask
    return lambda number: (number ^ half) - half


def _on_scalars(formula: Formula, elements: Sequence[Element], reading: Reading) -> Formula:
    readers = [_reader(element, reading) for element in elements]
    if all(reader is _same for reader in readers):
        return formula
    if len(readers) == 2:
        left, right = readers
        return lambda a, b: formula(left(a), right(b))
    return lambda *scalars: formula(*[read(x) for read, x in zip(readers, scalars, strict=True)])


def _read_array(array: Array, element: Element, reading: Reading) -> Array:
    if not element.is_integer:
        return array
    if reading != "stored":
        return exact(array, element, reading)
    return array if array.dtype.kind in "iuO" else array.astype(np.int8)


def elementwise(
    op: Op,
    formula: Formula,
    reading: Reading = "signed",
    poison: Sequence[PoisonIf] = (),
    result: int = 0,
) -> Run:
    """Computes a result of `op` by a formula that works on numbers and on arrays alike.

    What that gives is wrapped or rounded to the result's type. An element is poison if it is in any
    operand. The formula must not raise, whatever numbers lie under poison.
    """
    elements, target = [type.element for type in op.operand_types], op.result_types[result].element
    for element in (*elements, target):
        if element.dtype.hasobject and not element.is_integer:
            raise Unsupported(f"NumPy has no type for {element}")
    compute, wrap = _on_scalars(formula, elements, reading), target.wrap
    origins = [op.origin(rule.reason) for rule in poison]
    tests = [_on_scalars(rule.test, elements, rule.reading) for rule in poison]
    must_agree = len(elements) > 1 and not op.type.is_static

    def on_arrays(operands: Sequence[Value]) -> Value:
        parts = [split(value, element) for value, element in zip(operands, elements, strict=True)]
        shape = common_shape([data for data, _ in parts], must_agree)
        # NumPy would make scalars of arrays without dimensions.
        arrays = [np.atleast_1d(compact(data)) for data, _ in parts]

        def apply(function: Formula, reading: Reading) -> Array:
            read = [_read_array(a, e, reading) for a, e in zip(arrays, elements, strict=True)]
            return np.asarray(function(*read))

        found = [each for _, each in parts]
        for rule, origin in zip(poison, origins, strict=True):
            if (failed := apply(rule.test, rule.reading).astype(bool)).any():
                fresh = np.where(failed, ORIGIN.type(origin), ORIGIN.type(0))
                found.append(fresh if shape else fresh.reshape(()))
        data = target.cast(apply(formula, reading))
        if data.shape != shape:
            data = np.broadcast_to(data, shape) if shape else data.reshape(())
        return join(data, merged(found))

    def general(*operands: Value) -> Value:
        for value, element in zip(operands, elements):  # noqa: B905
            if type(value) is not element.scalar:
                if any(map(is_array, operands)):
                    return on_arrays(operands)
                return next(each for each in operands if type(each) is Poison)
        for test, origin in zip(tests, origins):  # noqa: B905
            if test(*operands):
                return Poison(origin)
        return wrap(compute(*operands))

    if poison or len(elements) not in (1, 2):
        return general
    left, right = elements[0].scalar, elements[-1].scalar
    if len(elements) == 1:
        return lambda a: wrap(compute(a)) if type(a) is left else general(a)
    return lambda a, b: (
        wrap(compute(a, b)) if type(a) is left and type(b) is right else general(a, b)
    )


def common_shape(arrays: Sequence[Array], must_agree: bool = False) -> tuple[int, ...]:
    """The shape that arrays broadcast to. If they `must_agree`, they have it already."""
    shapes: list[tuple[int, ...]] = list(dict.fromkeys(array.shape for array in arrays))
    if must_agree and len(shapes) > 1:
        raise Mismatch(f"has operands of the shapes {' and '.join(str([*s]) for s in shapes)}")
    return shapes[0] if len(shapes) == 1 else np.broadcast_shapes(*shapes)


def each_element(function: Formula) -> Formula:
    """A formula from a function that only takes numbers."""

    def formula(*operands: Any) -> Any:
        if isinstance(operands[0], np.ndarray):
            return np.frompyfunc(function, len(operands), 1)(*operands)
        return function(*operands)

    return formula


def select(op: Op) -> Run:
    """The second operand or the third, by the first. Only the chosen one's poison counts."""
    condition_type, element = op.operand_types[0], op.type.element
    must_agree = not condition_type.is_static

    def run(condition: Value, if_true: Value, if_false: Value) -> Value:
        if type(condition) is int:
            return if_true if condition else if_false
        if not any(map(is_array, (condition, if_true, if_false))):
            return condition
        chosen, undecided = split(condition, condition_type.element)
        (a, a_origins), (b, b_origins) = split(if_true, element), split(if_false, element)
        common_shape([chosen, a, b], must_agree)
        origins = None
        if a_origins is not None or b_origins is not None:
            sides = [ORIGIN.type(0) if each is None else each for each in (a_origins, b_origins)]
            origins = np.where(chosen, *sides)
        return join(np.where(chosen, a, b), merged([origins, undecided]))

    return run
