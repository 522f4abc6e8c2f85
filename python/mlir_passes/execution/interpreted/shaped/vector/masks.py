"""The operations that make masks, and `vector.mask`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...core.operation import Constant, Op, Run, operation, returning, yields
from ...core.types import VSCALE, Array, Element, element_named
from ...core.values import Poison, Value, join, merged, poison_of, rearranged, split

yields("vector.yield")

I1 = element_named("i1")


def _box(shape: Sequence[int], ends: Sequence[int]) -> Array:
    mask = np.zeros(shape or 1, bool)
    mask[tuple(slice(max(end, 0)) for end in ends)] = True
    return mask.reshape(shape)


@operation("vector.constant_mask")
def constant_mask(op: Op) -> Constant:
    ends = op.get("mask_dim_sizes")
    for axis, is_scalable in enumerate(op.ir.result.type.scalable_dims):
        ends[axis] *= VSCALE if is_scalable else 1
    return Constant(_box(op.type.sizes, ends))


@operation("vector.create_mask")
def create_mask(op: Op) -> Run:
    def run(*ends: Value) -> Value:
        for end in ends:
            if isinstance(end, Poison):
                return poison_of(end.origin, op.type)
        return _box(op.type.sizes, ends)

    return run


def selected(mask: Value, if_true: Value, if_false: Value, element: Element) -> Value:
    """Lane by lane, the first value or the second. Only the chosen one's poison counts."""
    chosen, undecided = split(mask, I1)
    mixed = rearranged(lambda a, b: np.where(chosen, a, b), element, if_true, if_false)
    data, origins = split(mixed, element)
    return join(data, merged([origins, undecided]))


def outer_mask(op: Op) -> Callable[[], Value | None]:
    """Gives the mask of the `vector.mask` around an operation while that runs, or else `None`."""
    shared = op.parent.shared if op.parent and op.parent.name == "vector.mask" else {}
    return lambda: shared.get("mask")


@operation("vector.mask")
def mask(op: Op) -> Run:
    def run(mask: Value, *pass_through: Value) -> Sequence[Value]:
        op.shared["mask"] = mask
        results = op.regions[0].run(())
        if pass_through:
            return [selected(mask, results[0], pass_through[0], op.type.element)]
        return results

    return returning(op, run)
