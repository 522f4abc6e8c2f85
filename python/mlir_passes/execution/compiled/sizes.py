"""Which dynamic sizes of a function's arguments have to agree.

MLIR takes that on trust, and reads out of bounds otherwise. Checking it before a call costs the
compiled code nothing. Only operations that every call reaches are looked at.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from ...engine.run import run_pipeline
from ...host import host_of
from ...host.changing.links import address
from ...ir.queries import constant
from ...ir.structure import top_level
from ...ir.symbols import name_of
from ...model.errors import PassFailure
from ...model.ir import IR, Operation
from ..signatures import Signature, public_signatures
from ..value_types import Sizes, read_type

_TO_GENERIC = "convert-elementwise-to-linalg, linalg-generalize-named-ops"


class Place(NamedTuple):
    """A dimension of an argument."""

    argument: int
    axis: int


class Ties(NamedTuple):
    """For a function with arguments of these shapes, each size that another or a number decides."""

    shapes: list[Sizes | None]
    equal: list[tuple[Place, Place | int]]

    def under(self, signature: Signature) -> list[tuple[Place, Place | int]]:
        """`equal`, unless a lowering has changed the arguments."""
        shapes = [kind.shape for kind in signature.arguments[: len(self.shapes)]]
        return self.equal if shapes == self.shapes else []


def ties_in(module: IR) -> dict[str, Ties]:
    """Those of each public function of a valid module that takes a dynamic shape."""
    shapes = {
        name: [kind.shape for kind in signature.arguments]
        for name, signature in public_signatures(module).items()
        if any(None in (kind.shape or ()) for kind in signature.arguments)
    }
    if not shapes:
        return {}
    generic = host_of(module).clone(module)
    try:
        run_pipeline(generic, _TO_GENERIC, private=True)
    except PassFailure:  # The lowering has coped without these passes.
        return {}
    return {
        name: Ties(shapes[name], list(_equal_arguments(function)))
        for function in top_level(generic, "func.func")
        if (name := name_of(function)) in shapes
    }


def _equal_arguments(function: Operation) -> Iterator[tuple[Place, Place | int]]:
    parents: dict[Hashable, Hashable] = {}

    def root(size: Hashable) -> Hashable:
        while size in parents:
            size = parents[size]
        return size

    block = function.regions[0].blocks[0]
    children = (child.operation for child in block.operations)
    # After an assertion, the program may be checking the sizes itself.
    for op in itertools.takewhile(lambda op: op.name != "cf.assert", children):
        for pair in _equal_sizes(op):
            first, second = sorted(map(root, pair), key=lambda size: isinstance(size, int))
            if first != second and not isinstance(first, int):  # A number stays a root.
                parents[first] = second
    firsts: dict[Hashable, Place] = {}
    for number, argument in enumerate(block.arguments):
        for axis, size in enumerate(_sizes(argument)):
            place, shared = Place(number, axis), root(size)
            decider = shared if isinstance(shared, int) else firsts.setdefault(shared, place)
            if decider not in (place, size):
                yield place, decider


def _sizes(value: Any) -> list[Hashable]:
    """For each dimension its number, or else a name for it."""
    kind = read_type(value.type)
    shape = (kind and kind.shape) or ()
    return [(axis, address(value), "?") if n is None else n for axis, n in enumerate(shape)]


def _equal_sizes(op: Operation) -> Iterator[tuple[Hashable, Hashable]]:
    """Pairs of what `_sizes` gives, of `index` values and of loops."""
    operands, (dialect, _, name) = list(op.operands), op.name.partition(".")
    if op.name == "linalg.generic":
        for operand, indexing in zip(operands, op.attributes["indexing_maps"], strict=True):
            indices = str(indexing).rpartition("-> (")[2].removesuffix(")>").split(", ")
            for size, index in zip(_sizes(operand), indices, strict=False):
                if re.fullmatch(r"d\d+", index):
                    yield size, (index, address(op))
        for result, output in zip(reversed(list(op.results)), reversed(operands), strict=False):
            yield from zip(_sizes(result), _sizes(output), strict=False)
    elif dialect not in ("tensor", "memref"):
        return
    elif name == "cast":
        yield from zip(_sizes(op.results[0]), _sizes(operands[0]), strict=False)
    elif name == "dim":
        if (axis := constant(operands[1])) in range(len(sizes := _sizes(operands[0]))):
            yield ("value", address(op.results[0])), sizes[axis]
    elif name in ("empty", "alloc", "alloca"):
        dynamic = [size for size in _sizes(op.results[0]) if not isinstance(size, int)]
        yield from zip(dynamic, (("value", address(value)) for value in operands), strict=False)
