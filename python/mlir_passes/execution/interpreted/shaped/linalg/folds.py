"""Recognising a body that folds a term, or a product, into its one output."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...core.blocks import Block, run_block, step_for
from ...core.operation import Call, Op
from ..indexing import Access
from ..reductions import has_matrix_product

_KINDS = {
    "complex.add": "add",
    **{f"arith.{kind}f": kind for kind in ("add", "mul")},
    **{f"arith.{kind}i": kind for kind in ("add", "mul", "and", "or", "xor")},
    **{f"arith.{kind}": kind for kind in ("maxsi", "maxui", "minsi", "minui")},
    **{f"arith.{kind}": kind for kind in ("maximumf", "minimumf", "maxnumf", "minnumf")},
}


class Fold(NamedTuple):
    """A body of the form `out = kind(out, term)`, or `out = out + factor * factor`."""

    kind: str
    is_contraction: bool
    terms: Call
    """From the body's arguments to the one term, or the two factors."""
    loops: list[frozenset[int]]
    """For each value that `terms` computes, the loops that it depends on."""
    must_be_finite: bool
    """Whether flags make poison of NaNs or infinities, which only the body itself tracks."""


def _is_plain(op: Op) -> bool:
    """Whether it wraps or rounds as NumPy does."""
    return op.flags.isdisjoint({"nsw", "nuw"}) and not op.get("roundingmode")


def fold_of(op: Op, accesses: Sequence[Access]) -> Fold | None:
    """What the elementwise body of a structured operation does, if it is a fold."""
    body = op.regions[0]
    *operations, end = body.operations
    makers = {result: each for each in operations for result in each.results}
    uses = [number for each in body.operations for number in each.operands]
    if any(each.regions for each in operations):
        return None
    if len(end.operands) != 1 or (last := makers.get(end.operands[0])) is None:
        return None
    total, kind = body.arguments[-1], _KINDS.get(last.name)
    if not kind or total not in last.operands or not _is_plain(last):
        return None
    if uses.count(total) != 1 or uses.count(last.results[0]) != 1:
        return None
    terms = [number for number in last.operands if number != total]
    folded, product = [last], makers.get(terms[0])
    if (
        kind == "add"
        and product is not None
        and product.name in ("arith.mulf", "arith.muli", "complex.mul")
        and _is_plain(product)
        and uses.count(terms[0]) == 1
        and has_matrix_product(last.type.element)
    ):
        terms, folded = product.operands, [last, product]

    block = Block(slice(body.arguments[0], total + 1), yielded=terms)
    loops = {number: each.loops for number, each in zip(body.arguments, accesses, strict=True)}
    for each in operations:
        if each.run is not None and each not in folded:
            block.steps.append(step_for(each.run, each.operands, each.results, body.slots))
            block.owners.append(each)
            own = frozenset([each.get("dim")] if each.name == "linalg.index" else [])
            needed = own.union(*(loops.get(number, ()) for number in each.operands))
            loops.update(dict.fromkeys(each.results, needed))
    run = run_block(block, body.slots, op.runtime)
    must_be_finite = any(each.flags & {"nnan", "ninf"} for each in folded)
    return Fold(kind, len(folded) == 2, run, list({*loops.values()}), must_be_finite)
