"""`linalg.softmax`, in the four steps of its documentation."""

from __future__ import annotations

import numpy as np

from ...core.operation import Op, Run, operation
from ...core.values import Value, join, split
from ...errors import Unsupported
from ..elements import check_same_shapes, contents, delivered
from ..reductions import reduced


@operation("linalg.softmax")
def softmax(op: Op) -> Run:
    axis, element = op.get("dimension"), op.operand_types[0].element
    if not element.is_float or op.operand_types[1].element is not element:
        raise Unsupported("its operands are not of one float type")

    def run(source: Value, destination: Value) -> Value:
        check_same_shapes(source.shape, destination.shape)
        data, origins = split(contents(source), element)
        if not data.size:
            return delivered(data, destination)
        greatest = data.max(axis, keepdims=True)
        powers = element.cast(np.exp((data - greatest).astype(np.float64)))
        terms = join(powers, origins)
        total = reduced("add", element, np.zeros_like(greatest), terms, [axis], data.shape)
        sums, origins = split(total, element)
        return delivered(join(powers / sums, origins), destination)

    return run
