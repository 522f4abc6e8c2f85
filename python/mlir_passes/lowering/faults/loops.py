"""Loops in which bufferization overwrites a constant, or what a later round reads."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...host.changing.links import Use, address, enclosing, links_of, source_of
from ...ir.editing import create_like
from ...ir.queries import producer
from ...ir.structure import ancestors, blocks_of, terminator
from ...ir.types import is_tensor
from ...ir.walk import find, matches
from ...rewriting.pattern import pattern
from ..building.buffers import copy_at_once, copy_of, is_copied

UNKNOWN_LOOPS = (
    *("affine.for", "affine.parallel", "scf.parallel", "tensor.generate", "tensor.pad"),
    *("linalg.generic", "linalg.map", "linalg.reduce"),
)
"""The operations that repeat a region, although bufferization does not know it."""
_READERS = (
    *("bufferization.alloc_tensor", "bufferization.to_buffer", "bufferization.to_memref"),
    *("tensor.dim", "tensor.extract", "tensor.rank", "vector.gather", "vector.transfer_read"),
)
_WRITERS = "bufferization.alloc_tensor", "linalg.*", "tensor.insert*", "vector.transfer_write"


@pattern("arith.constant", "ml_program.global_load", "bufferization.to_tensor")
def constant_in_a_loop(op: Any) -> Any:
    """Hoists or copies a read-only tensor. If its loop yielded it, the result would be written."""
    result = op.results[0]
    if not is_tensor(result.type) or "writable" in op.attributes or is_copied(result):
        return None
    loops = [each for each in ancestors(op.operation) if each.name in ("scf.for", "scf.while")]
    if not loops:
        return None
    if op.operation.name == "arith.constant":
        op.operation.move_before(loops[-1])
        return op
    if not any(is_tensor(each.type) for loop in loops for each in loop.results):
        return None
    return copy_of(create_like(op, list(op.operands), [result.type]).result)


def overwriting_uses(op: Any) -> list[Use]:
    """The uses inside `op` by which a tensor from outside it might be overwritten."""
    uses = []
    for user, position in links_of(host_of(op)).captures(op):
        value = user.operands[position] if position < len(user.operands) else None
        if user == op or value is None or not is_tensor(value.type) or user.name in _READERS:
            continue
        first_output = len(user.operands) - len(user.results)
        is_input = user.name.startswith("linalg.") and position < first_output
        is_harmless_view = user.name == "tensor.extract_slice" and is_copied(user.result)
        if not (is_input or is_harmless_view):
            uses.append((user, position))
    return uses


@pattern(*UNKNOWN_LOOPS)
def tensor_from_outside_a_loop(op: Any) -> Any:
    """Copies it in each round. Bufferization takes these regions to run once."""
    uses = overwriting_uses(op.operation)
    for user, position in uses:
        if user.name == "tensor.extract_slice":
            copy_at_once(user.result)
        else:
            with host_of(op).ir.InsertionPoint(user):
                user.operands[position] = copy_of(user.operands[position])
    return op if uses else None


def _may_come_from_outside(value: Any, loop: Any) -> bool:
    """Whether it may share the buffer of a tensor from outside the loop."""
    pending, seen = [value], set()
    for each in pending:
        if not is_tensor(each.type) or address(each) in seen:
            continue
        seen.add(address(each))
        if loop not in enclosing(source_of(host_of(loop), each)):
            return True
        if (source := producer(each)) and not matches(source.operation.name, _WRITERS):
            pending += source.operands
            pending += (v for b in blocks_of(source.operation) for v in terminator(b).operands)
    return False


@pattern("scf.while")
def tensor_yielded_by_a_while(op: Any) -> Any:
    """Copies one from outside, which the next round would overwrite as its own."""
    end = terminator(op.regions[1].blocks[0])
    shared = [
        n for n, each in enumerate(end.operands) if _may_come_from_outside(each, op.operation)
    ]
    with host_of(op).ir.InsertionPoint(end):
        for position in shared:
            end.operands[position] = copy_of(end.operands[position])
    return op if shared else None


def has_loops_on_tensors(op: Any) -> bool:
    """Whether a loop under `op` carries a tensor, or may overwrite one from outside."""
    values = (
        v for loop in find(op, "scf.for", "scf.while") for v in (*loop.operands, *loop.results)
    )
    carries = any(is_tensor(each.type) for each in values)
    return carries or any(map(overwriting_uses, find(op, *UNKNOWN_LOOPS)))


PATTERNS = constant_in_a_loop, tensor_from_outside_a_loop, tensor_yielded_by_a_while
