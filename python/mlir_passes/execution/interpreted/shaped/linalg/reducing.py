"""Running a body on whole arrays, when some loops lead to the same element of an output."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...core.operation import Op
from ...core.types import Element
from ...core.values import ORIGIN, Value, is_array, join, split
from ..elements import Shape, grid, part
from ..reductions import contracted, reduced
from .folds import Fold

Box = tuple[slice, ...]
"""A part of the iteration space."""

_MOST_ELEMENTS = 1 << 22
"""A fold takes the space in parts, such that no array that it makes is larger."""


def _within(box: Box, shape: Shape) -> Box:
    return tuple(each if size > 1 else slice(None) for each, size in zip(box, shape, strict=True))


def _sizes(box: Box) -> Shape:
    return tuple(each.stop - each.start for each in box)


class _Totals:
    """An output over the iteration space, which is updated in place."""

    def __init__(self, value: Value, element: Element) -> None:
        data, origins = split(value, element)
        self._element, self._data = element, data.copy()
        self._origins = None if origins is None else origins.copy()

    def read(self, box: Box) -> Value:
        index = _within(box, self._data.shape)
        origins = None if self._origins is None else self._origins[index].copy()
        return join(self._data[index].copy(), origins)

    def write(self, box: Box, value: Value) -> None:
        index = _within(box, self._data.shape)
        self._data[index], origins = split(value, self._element)
        if self._origins is None and origins is not None:
            self._origins = np.zeros(self._data.shape, ORIGIN)
        if self._origins is not None:
            self._origins[index] = 0 if origins is None else origins


class Reduction:
    """One run of a structured operation. `axes` are the loops that some output does not use."""

    def __init__(
        self, op: Op, views: Sequence[Value], outputs: int, sizes: Shape, axes: list[int]
    ) -> None:
        self._op, self._axes = op, axes
        elements = [type.element for type in op.operand_types]
        self._element, self._inputs = (
            elements[-1],
            list(zip(views[:-outputs], elements, strict=False)),
        )
        self._totals = list(map(_Totals, views[-outputs:], elements[-outputs:]))
        self._whole: Box = tuple(slice(0, size) for size in sizes)
        self._indices = grid(sizes)

    def results(self, fold: Fold | None) -> list[Value]:
        """The outputs over the iteration space."""
        if fold is None:
            self._step_through(self._whole)
        else:
            for box in self._parts(self._whole, fold):
                self._op.runtime.refuel()
                self._fold(box, fold)
        return [each.read(self._whole) for each in self._totals]

    def _arguments(self, box: Box) -> list[Value]:
        self._op.shared["indices"] = [each[_within(box, each.shape)] for each in self._indices]
        inputs = [
            part(view, _within(box, view.shape), element) if is_array(view) else view
            for view, element in self._inputs
        ]
        return inputs + [each.read(box) for each in self._totals]

    def _step_through(self, box: Box) -> None:
        """Runs the body for each iteration of the reduction, in order."""
        body, step = self._op.regions[0], list(box)
        for point in np.ndindex(*(_sizes(box)[axis] for axis in self._axes)):
            for axis, index in zip(self._axes, point, strict=True):
                step[axis] = slice(box[axis].start + index, box[axis].start + index + 1)
            yielded = body.run(self._arguments(tuple(step))[: len(body.arguments)])
            for totals, value in zip(self._totals, yielded, strict=True):
                totals.write(tuple(step), value)

    def _parts(self, box: Box, fold: Fold) -> Iterator[Box]:
        """Halves a box until it is small. Each output element gets its terms in their order."""
        sizes = _sizes(box)
        needs = fold.loops if fold.is_contraction else [frozenset(range(len(sizes)))]
        largest = max(needs, key=lambda loops: math.prod(sizes[loop] for loop in loops))
        if math.prod(sizes[loop] for loop in largest) <= _MOST_ELEMENTS:
            yield box
            return
        parallel = [loop for loop in largest if loop not in self._axes and sizes[loop] > 1]
        first_reduced = [loop for loop in self._axes if sizes[loop] > 1][:1]
        loop = max(parallel or first_reduced, key=sizes.__getitem__)
        middle = box[loop].start + sizes[loop] // 2
        for half in (slice(box[loop].start, middle), slice(middle, box[loop].stop)):
            yield from self._parts((*box[:loop], half, *box[loop + 1 :]), fold)

    def _fold(self, box: Box, fold: Fold) -> None:
        arguments, element = self._arguments(box), self._element
        start, terms = arguments[-1], fold.terms(arguments)
        if fold.is_contraction:
            total = contracted(element, start, terms[0], terms[1], self._axes, _sizes(box))
        else:
            total = reduced(fold.kind, element, start, terms[0], self._axes, _sizes(box))
        if fold.must_be_finite and not all(
            np.isfinite(split(each, element)[0]).all() for each in (start, *terms, total)
        ):
            self._step_through(box)
        else:
            self._totals[0].write(box, total)
