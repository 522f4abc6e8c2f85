"""What the operations that read, write and make memrefs require."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..building.text import emit_all
from .checker import Checker, Rule
from .layouts import rank_of, with_rank
from .polynomials import Polynomial


def _element(check: Checker, buffer: Any, indices: Sequence[Polynomial]) -> None:
    for axis, index in enumerate(indices):
        check.index(index, check.read.size(buffer, axis), f"dimension {axis}")


def _load(check: Checker, op: Any) -> None:
    buffer, *indices = op.operands
    _element(check, buffer, check.read.values(indices))


def _store(check: Checker, op: Any) -> None:
    _, buffer, *indices = op.operands
    _element(check, buffer, check.read.values(indices))


def _affine_access(check: Checker, op: Any) -> None:
    buffer, *inputs = list(op.operands)[op.name == "affine.store" :]
    _element(check, buffer, check.read.applied(op.attributes["map"], check.read.values(inputs)))


def _dim(check: Checker, op: Any) -> None:
    buffer, axis = op.operands[0], check.read.value(op.operands[1])
    check.index(axis, rank_of(check, buffer), "the list of dimensions")


def _allocation(check: Checker, op: Any) -> None:
    if op.name == "memref.realloc":
        check.count(check.read.values(list(op.operands)[1:]))
    elif len(op.operands):
        check.count(check.read.sizes(op.results[0]))


def _copy(check: Checker, op: Any) -> None:
    source, target = op.operands
    check.equal(rank_of(check, target), rank_of(check, source), "the rank of the copy's target")
    ranked = next((each.type for each in op.operands if each.type.has_rank), None)
    if ranked is None:
        with check.here():
            sizes = [check.read.value(size) for size in _unequal_sizes(target, source)]
        check.equal(sizes[0], sizes[1], "a dimension of the copy's target")
        return
    pairs = zip(*(_sizes(check, each, ranked.rank) for each in (target, source)), strict=True)
    for axis, (got, needed) in enumerate(pairs):
        check.equal(got, needed, f"dimension {axis} of the copy's target")


def _unequal_sizes(a: Any, b: Any) -> list[Any]:
    """For two unranked memrefs of one rank, the sizes in a dimension where they differ, or 0."""
    text = f"""
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        %rank = memref.rank %a : {a.type}
        %found:2 = scf.for %axis = %zero to %rank step %one
            iter_args(%x = %zero, %y = %zero) -> (index, index) {{
          %in_a = memref.dim %a, %axis : {a.type}
          %in_b = memref.dim %b, %axis : {b.type}
          %same = arith.cmpi eq, %in_a, %in_b : index
          %next_x = arith.select %same, %x, %in_a : index
          %next_y = arith.select %same, %y, %in_b : index
          scf.yield %next_x, %next_y : index, index
        }}"""
    return emit_all(text, {"found#0": "index", "found#1": "index"}, {"a": a, "b": b})


def _sizes(check: Checker, buffer: Any, rank: int) -> list[Polynomial]:
    return check.read.sizes(with_rank(check, buffer, rank))


RULES: dict[str, Rule] = {
    "affine.load": _affine_access,
    "affine.store": _affine_access,
    "memref.alloc": _allocation,
    "memref.alloca": _allocation,
    "memref.atomic_rmw": _store,
    "memref.copy": _copy,
    "memref.dim": _dim,
    "memref.generic_atomic_rmw": _load,
    "memref.load": _load,
    "memref.realloc": _allocation,
    "memref.store": _store,
}
