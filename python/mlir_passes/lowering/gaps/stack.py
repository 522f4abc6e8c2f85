"""Keeping a loop from growing the stack with each iteration."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.editing import inline_block
from ...ir.structure import ancestors, block_of, terminator
from ...ir.types import is_memref
from ...ir.walk import find
from ...rewriting.replace import replace
from ..building.buffers import hands_on, users_of

_LOOPS = "scf.for", "scf.while", "scf.parallel", "scf.forall", "omp.loop_nest"
# One thread runs these, one iteration after the other, so all iterations can share a buffer.
_BRANCHES = "scf.if", "scf.index_switch", "scf.execute_region"
_SEQUENTIAL = "scf.for", "scf.while", "memref.alloca_scope", *_BRANCHES


def _is_local(buffer: Any) -> bool:
    return not any(map(hands_on, users_of(buffer)))


def _hoist(alloca: Any) -> None:
    """Moves it to the start of the outermost operation that one thread runs in order."""
    inner, repeats = alloca, False
    for outer in ancestors(alloca):
        if outer.name not in _SEQUENTIAL:
            break
        inner, repeats = outer, repeats or outer.name in _LOOPS
    if len(outer.regions) == 1 and outer.name != "builtin.module":
        blocks = outer.regions[0].blocks
        if repeats or (len(blocks) > 1 and block_of(inner) != blocks[0]):
            alloca.move_before(blocks[0].operations[0])


def _release_at_end(block: Any, location: Any) -> None:
    ir = host_of(location).ir
    with location:
        pointer = ir.Type.parse("!llvm.ptr")
        start, end = ir.InsertionPoint.at_block_begin(block), ir.InsertionPoint(terminator(block))
        top = ir.Operation.create("llvm.intr.stacksave", [pointer], ip=start).result
        ir.Operation.create("llvm.intr.stackrestore", operands=[top], ip=end)


def bound_the_stack(op: Any) -> None:
    """Moves each `memref.alloca` out of its loops, or else releases it with each iteration.

    It also lowers `memref.alloca_scope`, inside which MLIR cannot turn loops into branches.
    """
    ir = host_of(op).ir
    for alloca in find(op, "memref.alloca"):
        if not len(alloca.operands) and _is_local(alloca.result):
            _hoist(alloca)
    # The descriptor of an unranked buffer is on the stack too.
    makers = find(op, "memref.cast", "memref.reshape", "func.call")
    unranked = [
        m for m in makers if any(isinstance(r.type, ir.UnrankedMemRefType) for r in m.results)
    ]
    bodies = {}
    for maker in (*find(op, "memref.alloca"), *unranked):
        inner = maker
        for outer in ancestors(maker):
            if outer.name in _LOOPS or outer.name == "memref.alloca_scope":
                bodies[terminator(block_of(inner))] = block_of(inner)
                break
            inner = outer
    for end, block in bodies.items():
        if end.name == "memref.alloca_scope.return" or not any(
            is_memref(value.type) for value in end.operands
        ):
            _release_at_end(block, end.location)
    for scope in reversed(find(op, "memref.alloca_scope")):
        with ir.InsertionPoint(scope):
            replace(scope, inline_block(scope.regions[0].blocks[0], []))
