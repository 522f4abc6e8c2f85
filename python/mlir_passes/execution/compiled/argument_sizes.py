"""Which dynamic sizes of a function's arguments have to agree.

A call compares them before anything is written, and whatever the pipeline is. Only operations that
every call reaches are looked at.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from ...engine.run import run_pipeline
from ...host import host_of
from ...host.changing.links import address
from ...ir.affine import loop_dimensions
from ...ir.queries import constant
from ...ir.structure import operations_of, top_level
from ...ir.symbols import name_of
from ...ir.walk import find
from ...model.errors import PassFailure
from ...model.ir import IR, Operation
from ..signatures import Signature, public_signatures
from ..value_types import Sizes

_TO_GENERIC = "convert-elementwise-to-linalg, linalg-generalize-named-ops"


class Place(NamedTuple):
    """A dimension of an argument."""

    argument: int
    axis: int


class SizeRule(NamedTuple):
    """A size has to equal another or a number, for the sake of the operation at a location."""

    place: Place
    decider: Place | int
    location: str


class SizeRules(NamedTuple):
    """The rules of a function whose arguments have these shapes."""

    shapes: list[Sizes | None]
    rules: list[SizeRule]

    def under(self, signature: Signature) -> list[SizeRule]:
        """The rules, unless a lowering has changed the arguments."""
        shapes = [kind.shape for kind in signature.arguments[: len(self.shapes)]]
        return self.rules if shapes == self.shapes else []


def size_rules(module: IR) -> dict[str, SizeRules]:
    """Those of each public function of a valid module that takes a dynamic shape."""
    signatures = public_signatures(module)
    has_tensors = any(kind.kind == "tensor" for s in signatures.values() for kind in s.arguments)
    shapes = {
        name: [kind.shape for kind in signature.arguments]
        for name, signature in signatures.items()
        if any(None in (kind.shape or ()) for kind in signature.arguments)
    }
    if not shapes:
        return {}
    generic = module
    if has_tensors or find(module, "linalg.*"):
        generic = host_of(module).clone(module)
        try:
            run_pipeline(generic, _TO_GENERIC, private=True)
        except PassFailure:  # The lowering has coped without these passes.
            return {}
    return {
        name: SizeRules(shapes[name], list(_equal_arguments(function)))
        for function in top_level(generic, "func.func")
        if (name := name_of(function)) in shapes
    }


def _equal_arguments(function: Operation) -> Iterator[SizeRule]:
    """Joins the sets of sizes that are equal, and reports where two with a decider become one."""
    block = function.regions[0].blocks[0]
    parents: dict[Hashable, Hashable] = {}
    places = {
        size: Place(number, axis)
        for number, argument in enumerate(block.arguments)
        for axis, size in enumerate(_sizes(argument))
        if not isinstance(size, int)
    }

    def root(size: Hashable) -> Hashable:
        while size in parents:
            size = parents[size]
        return size

    def standing(size: Hashable) -> tuple[int, ...]:
        """A number decides before an argument does, and an earlier one before a later."""
        return (0,) if isinstance(size, int) else (1, *places[size]) if size in places else (2,)

    # After an assertion, the program may be checking the sizes itself.
    for op in itertools.takewhile(lambda op: op.name != "cf.assert", operations_of(block)):
        for pair in _equal_sizes(op):
            decider, other = sorted(map(root, pair), key=standing)
            if decider != other and not isinstance(other, int):
                parents[other] = decider
                if other in places:
                    wanted = decider if isinstance(decider, int) else places[decider]
                    yield SizeRule(places[other], wanted, str(op.location))


def _sizes(value: Any) -> list[Hashable]:
    """For each dimension its number, or else a name for it."""
    shape = value.type.shape if getattr(value.type, "has_rank", False) else ()
    return [(axis, address(value), "?") if n < 0 else n for axis, n in enumerate(shape)]


def _equal_sizes(op: Operation) -> Iterator[tuple[Hashable, Hashable]]:
    """Pairs of what `_sizes` gives, of `index` values and of loops."""
    operands, (dialect, _, name) = list(op.operands), op.name.partition(".")
    if op.name == "linalg.generic":
        sizes = list(map(_sizes, operands))
        for loop, places in enumerate(loop_dimensions(op)):
            yield from ((sizes[n][axis], (loop, address(op))) for n, axis in places if sizes[n])
        for result, output in zip(reversed(list(op.results)), reversed(operands), strict=False):
            yield from zip(_sizes(result), _sizes(output), strict=False)
    elif dialect not in ("tensor", "memref"):
        return
    elif name == "cast":
        yield from zip(_sizes(op.results[0]), _sizes(operands[0]), strict=False)
    elif name == "dim":
        if (axis := constant(operands[1])) in range(len(source := _sizes(operands[0]))):
            yield ("value", address(op.results[0])), source[axis]
    elif name in ("empty", "alloc", "alloca"):
        dynamic = [size for size in _sizes(op.results[0]) if not isinstance(size, int)]
        yield from zip(dynamic, (("value", address(value)) for value in operands), strict=False)
