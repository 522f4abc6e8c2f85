"""Keeping a loop from growing the stack with each iteration."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...host.changing.links import address
from ...ir.editing import inline_block
from ...ir.structure import ancestors, block_of, parent_of, terminator
from ...ir.types import is_memref
from ...ir.walk import find
from ...rewriting.replace import replace
from ..building.buffers import hands_on, users_of

_LOOPS = "scf.for", "scf.while", "scf.parallel", "scf.forall", "omp.loop_nest"
# One thread runs these, one iteration after the other, so all iterations can share a buffer.
_BRANCHES = "scf.if", "scf.index_switch", "scf.execute_region"
_SEQUENTIAL = "scf.for", "scf.while", "memref.alloca_scope", *_BRANCHES


_PASSING = "scf.yield", "scf.condition", "memref.alloca_scope.return"


def _may_be_stored(buffer: Any, calls_may_store: bool) -> bool:
    """Whether a buffer may be put into another, through which a later iteration finds it."""
    for user in users_of(buffer):
        if user.name in ("memref.store", "affine.store") and hands_on(user):
            return True
        if user.name == "func.call" and calls_may_store:
            return True
    return False


def _outlives(buffer: Any, loop: Any, calls_may_store: bool) -> bool:
    """Whether a buffer on the stack may be used after its iteration of `loop`."""
    if _may_be_stored(buffer, calls_may_store):
        return True
    for user in users_of(buffer):
        if user.name in _PASSING:
            holder = parent_of(user)
            results = (each for each in holder.results if is_memref(each.type))
            if holder == loop or any(_outlives(each, loop, calls_may_store) for each in results):
                return True
        elif hands_on(user) and loop.name == "scf.while":  # Other loops end an alloca's life.
            return True
    return False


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
    stores = find(op, "memref.store", "affine.store")
    calls_may_store = any(map(hands_on, stores))
    for alloca in find(op, "memref.alloca"):
        is_local = not any(map(hands_on, users_of(alloca.result)))
        is_local &= not _may_be_stored(alloca.result, calls_may_store)
        if is_local and not len(alloca.operands):
            _hoist(alloca)
    # The descriptor of an unranked buffer is on the stack too.
    makers = find(op, "memref.cast", "memref.reshape", "func.call")
    unranked = [
        m for m in makers if any(isinstance(r.type, ir.UnrankedMemRefType) for r in m.results)
    ]
    bodies, outlived = {}, set()
    for maker in (*find(op, "memref.alloca"), *unranked):
        inner, buffers = maker, [each for each in maker.results if is_memref(each.type)]
        for outer in ancestors(maker):
            is_scope = outer.name == "memref.alloca_scope"
            if outer.name in _LOOPS and any(_outlives(b, outer, calls_may_store) for b in buffers):
                outlived.add(address(outer))
            elif is_scope or outer.name in _LOOPS:
                bodies[address(terminator(block_of(inner)))] = outer, block_of(inner)
            if is_scope:
                break
            inner = outer
    for outer, block in bodies.values():
        if address(outer) not in outlived:
            _release_at_end(block, terminator(block).location)
    for scope in reversed(find(op, "memref.alloca_scope")):
        with ir.InsertionPoint(scope):
            replace(scope, inline_block(scope.regions[0].blocks[0], []))
