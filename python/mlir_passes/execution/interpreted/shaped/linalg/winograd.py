"""The three transforms of a Winograd convolution F(m, r).

The documentation leaves the matrices open. These are the ones that MLIR's decomposition uses.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.operation import Op, Run, operation
from ...core.types import Array
from ...core.values import Value, join, rearranged, split
from ...errors import Undefined, Unsupported
from ..elements import Shape, reshaped, transposed
from ..reductions import combined


class _Matrices(NamedTuple):
    filter: Array
    """G"""
    input: Array
    """The transpose of B."""
    output: Array
    """The transpose of A."""


def _matrix(rows: str, divisor: int = 1) -> Array:
    return np.array([row.split() for row in rows.split(";")], np.float64) / divisor


_MATRICES = {
    (2, 3): _Matrices(
        _matrix("-2 0 0; 1 -1 1; 1 1 1; 0 0 2", 2),
        _matrix("-1 0 1 0; 0 -1 1 0; 0 1 1 0; 0 -1 0 1"),
        _matrix("1 1 1 0; 0 -1 1 1"),
    ),
    (4, 3): _Matrices(
        _matrix("12 0 0; -4 4 -4; -4 -4 -4; 1 -2 4; 1 2 4; 0 0 12", 12),
        _matrix(
            "4 0 -5 0 1 0; 0 4 -4 -1 1 0; 0 -4 -4 1 1 0;0 4 -2 -4 2 0; 0 -4 -2 4 2 0; 0 4 0 -5 0 1",
            16,
        ),
        _matrix("4 8 8 4 4 0; 0 -8 8 -8 8 0; 0 8 8 16 16 0; 0 -8 8 -32 32 16"),
    ),
    (2, 5): _Matrices(
        _matrix(
            "60 0 0 0 0; 10 -10 10 -10 10; -10 -10 -10 -10 -10;"
            "-16 8 -4 2 -1; 1 2 4 8 16; 0 0 0 0 60",
            60,
        ),
        _matrix(
            "2 3 -4 -3 2 0; 0 2 1 -5 2 0; 0 -2 -5 -1 2 0;"
            "0 4 -2 -4 2 0; 0 -2 -4 2 4 0; 0 2 3 -4 -3 2",
            16,
        ),
        _matrix("8 16 16 32 16 0; 0 -16 16 -16 32 8"),
    ),
}


def _algorithm(op: Op) -> tuple[int, _Matrices]:
    """The size of an output tile, and the matrices."""
    choice = op.get("fmr")
    m, r = (op.get("m"), op.get("r")) if choice is None else list(_MATRICES)[choice]
    if (m, r) not in _MATRICES or not all(type.element.is_float for type in op.operand_types):
        raise Unsupported("MLIR has matrices only for F(2, 3), F(4, 3) and F(2, 5), on floats")
    return m, _MATRICES[m, r]


def _transformed(op: Op, tiles: Value, matrix: Array) -> Value:
    """Multiplies each of the first two dimensions by the matrix, unless it has size 1."""
    data, origins = split(tiles, op.operand_types[0].element)
    data = data.astype(np.float64)
    for axis in (0, 1):
        if data.shape[axis] not in (1, matrix.shape[1]):
            raise Undefined(f"has tiles of size {data.shape[axis]}, and needs {matrix.shape[1]}")
        if data.shape[axis] > 1:
            data = np.moveaxis(np.tensordot(matrix, data, (1, axis)), 0, axis)
    poison = None if origins is None else origins.max((0, 1), keepdims=True)
    return join(op.type.element.cast(data), poison)


def _checked(result: Value, shape: Shape) -> Value:
    if result.shape != shape:
        raise Undefined(f"gives the shape {[*result.shape]}, and has an output of {[*shape]}")
    return result


@operation("linalg.winograd_filter_transform")
def filter_transform(op: Op) -> Run:
    _, matrices = _algorithm(op)

    def run(filter: Value, output: Value) -> Value:
        tiles = transposed(filter, (1, 2, 3, 0), op.operand_types[0].element)
        return _checked(_transformed(op, tiles, matrices.filter), output.shape)

    return run


@operation("linalg.winograd_input_transform")
def input_transform(op: Op) -> Run:
    step, matrices = _algorithm(op)

    def run(image: Value, output: Value) -> Value:
        height, width, down, across = output.shape[:4]
        rows = np.arange(height)[:, None] + step * np.arange(down)
        columns = np.arange(width)[:, None] + step * np.arange(across)
        if rows.max(initial=-1) >= image.shape[1] or columns.max(initial=-1) >= image.shape[2]:
            raise Undefined(f"needs more tiles than fit in the shape {list(image.shape)}")
        index = rows[:, None, :, None], columns[None, :, None, :]
        element = op.operand_types[0].element
        tiles = rearranged(lambda array: array.transpose(1, 2, 0, 3)[index], element, image)
        return _checked(_transformed(op, tiles, matrices.input), output.shape)

    return run


@operation("linalg.winograd_output_transform")
def output_transform(op: Op) -> Run:
    (_, matrices), element = _algorithm(op), op.type.element
    accumulates = "fmr" in op.ir.attributes  # In the older spelling it overwrites its output.

    def run(tiles: Value, output: Value) -> Value:
        image = transposed(_transformed(op, tiles, matrices.output), (4, 2, 0, 3, 1, 5), element)
        batch, down, height, across, width, filters = image.shape
        image = reshaped(image, (batch, down * height, across * width, filters), element)
        _checked(image, output.shape)
        return combined("add", element, output, image) if accumulates else image

    return run
