"""`linalg.generic` and the named operations, which give what their loops would, run in order.

A body that is elementwise runs on whole arrays. Any other runs once for each iteration, and so
does one that may read what an earlier iteration wrote through another operand.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .....ir.structure import is_used, listed
from ...core.memory import MemRef
from ...core.operation import Op, Run, operation, returning, yields
from ...core.types import Type
from ...core.values import Value, split
from ...errors import Unsupported
from ..elements import Shape, element_at, grid, shape_of
from ..indexing import access_of, loop_sizes
from .folds import fold_of
from .named import STRUCTURED, indexing_maps, output_count
from .reducing import Reduction

yields("linalg.yield")

_FEWEST_ELEMENTS_IN_A_STEP = 4
"""For fewer, Python's scalars are faster than NumPy's arrays."""


@operation("linalg.index", elementwise=True)
def index(op: Op) -> Run:
    assert op.parent
    shared, loop = op.parent.shared, op.get("dim")
    return lambda: shared["indices"][loop]


@operation(*STRUCTURED)
def structured(op: Op) -> Run:
    return returning(op, _LoopNest(op).run)


def _is_shaped(type: Type) -> bool:
    return type.kind in ("tensor", "memref")


def _may_overlap(a: MemRef, b: MemRef) -> bool:
    first, second = (split(each.read(copy=False), each.buffer.element)[0] for each in (a, b))
    most_work: Any = 1000  # NumPy takes any bound, though its stubs list two.
    return np.may_share_memory(first, second, max_work=most_work)


def _is_same(a: MemRef, b: MemRef) -> bool:
    return a.buffer is b.buffer and (a.offset, a.shape, a.strides) == (b.offset, b.shape, b.strides)


class _LoopNest:
    def __init__(self, op: Op) -> None:
        if any("#sparse_tensor" in type.text for type in op.operand_types):
            raise Unsupported("it has a sparse operand")
        self._op, self._body, self._types = op, op.regions[0], op.operand_types
        self._accesses = list(map(access_of, indexing_maps(op)))
        self._outputs = range(len(op.operands) - output_count(op), len(op.operands))
        self._has_memrefs = any(type.kind == "memref" for type in self._types)
        arguments = listed(op.ir.regions[0].blocks[0].arguments)
        self._is_read = [*map(is_used, arguments), False]  # An output may have no argument.
        self._loaded = [e.operands[0] for e in self._body.operations if e.name.endswith(".load")]
        self._has_indices = any(each.name == "linalg.index" for each in self._body.operations)
        self._axes = [
            loop
            for loop in range(self._accesses[0].map.dimensions if self._accesses else 0)
            if not all(loop in self._accesses[n].loops for n in self._outputs)
        ]
        self._takes_arrays = (
            self._body.is_elementwise
            and bool(self._outputs)
            and not any(type.lanes or type.kind == "vector" for type in self._types)
            and all(type.kind == "scalar" for type in self._body.argument_types)
        )
        is_fold = self._takes_arrays and self._axes and self._is_read[self._outputs[0]]
        self._fold = fold_of(op, self._accesses) if is_fold else None

    def run(self, *operands: Value) -> Sequence[Value]:
        pairs = zip(operands, self._types, strict=True)
        shapes = [shape_of(value, type) if _is_shaped(type) else () for value, type in pairs]
        sizes, shared = loop_sizes(self._accesses, shapes), self._op.shared
        outer = shared.get("indices")  # The body may call this function again.
        if 0 in sizes:
            results = [operands[n] for n in self._outputs]
        elif self._suits_arrays(operands, sizes):
            results = self._on_arrays(operands, sizes)
        else:
            results = self._on_scalars(operands, sizes)
        shared["indices"] = outer
        return [each for each in results if not isinstance(each, MemRef)]

    def _suits_arrays(self, operands: Sequence[Value], sizes: Shape) -> bool:
        step = math.prod(size for loop, size in enumerate(sizes) if loop not in self._axes)
        return (
            self._takes_arrays
            and (self._fold is not None or step >= _FEWEST_ELEMENTS_IN_A_STEP)
            and all(self._accesses[n].is_injective(sizes, operands[n].shape) for n in self._outputs)
            and not (self._has_memrefs and self._has_hazard(operands))
        )

    def _has_hazard(self, operands: Sequence[Value]) -> bool:
        """Whether an element of an output may be reached in another way too."""
        memrefs = [*operands, *(self._body.slots[number] for number in self._loaded)]
        for n in self._outputs:
            for m, other in enumerate(memrefs):
                if m == n or not (isinstance(other, MemRef) and isinstance(operands[n], MemRef)):
                    continue
                is_in_step = m < len(operands) and self._accesses[m] is self._accesses[n]
                if is_in_step and not self._axes and _is_same(other, operands[n]):
                    continue
                if _may_overlap(other, operands[n]):
                    return True
        return False

    def _on_arrays(self, operands: Sequence[Value], sizes: Shape) -> list[Value]:
        op, accesses, types, body = self._op, self._accesses, self._types, self._body
        # A result may be a view of an operand, and must not change with a later write.
        copy = len(self._outputs) > 1 or bool(op.results)
        values = [each.read(copy=copy) if isinstance(each, MemRef) else each for each in operands]
        views = [
            access.view(value, sizes, type.element)
            if _is_shaped(type) and (is_read or self._axes)
            else value
            for access, value, type, is_read in zip(
                accesses, values, types, self._is_read, strict=False
            )
        ]
        yielded: Sequence[Value]
        if self._axes:
            yielded = Reduction(op, views, len(self._outputs), sizes, self._axes).results(
                self._fold
            )
        else:
            op.shared["indices"] = grid(sizes) if self._has_indices else None
            yielded = body.run(views[: len(body.arguments)])
        results = []
        for n, new in zip(self._outputs, yielded, strict=True):
            result = accesses[n].placed(new, values[n], sizes, types[n].element)
            if isinstance(operands[n], MemRef):
                operands[n].write(result)
            else:
                results.append(result)
        return results

    def _on_scalars(self, operands: Sequence[Value], sizes: Shape) -> list[Value]:
        op, types, values = self._op, self._types, list(operands)
        copied = [n for n in self._outputs if types[n].kind == "tensor"]
        for n in copied:
            values[n] = op.runtime.allocate(types[n], shape_of(operands[n], types[n]))
            values[n].write(operands[n])
        maps = [access.map.evaluate for access in self._accesses]
        arguments = values[: len(self._body.arguments)]
        loaded = [n for n in range(len(arguments)) if self._is_read[n] and _is_shaped(types[n])]
        for point in np.ndindex(sizes):
            op.shared["indices"] = point
            for n in loaded:
                value, at = values[n], maps[n](*point)
                is_memref = isinstance(value, MemRef)
                arguments[n] = value.load(at) if is_memref else element_at(value, at, types[n])
            for n, result in zip(self._outputs, self._body.run(arguments), strict=True):
                values[n].store(result, maps[n](*point))
        return [values[n].read(copy=False) for n in copied]
