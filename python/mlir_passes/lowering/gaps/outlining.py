"""Moving loops into functions of their own, for the sake of a later pass."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

from ...host import host_of
from ...host.changing.links import address
from ...ir.queries import producer
from ...ir.structure import ancestors, blocks_of, operations_of, top_level
from ...ir.symbols import name_of, rename, set_visibility, symbol_of
from ...ir.types import is_memref
from ...ir.walk import find
from ..building.buffers import hands_on, users_of

_LOOPS = "scf.for", "scf.parallel", "scf.forall", "scf.while", "affine.for", "affine.parallel"
_SERIAL = "scf.for", "scf.forall", "scf.while", "scf.if", "scf.index_switch", "scf.execute_region"
_PASSTHROUGH = "passthrough", "llvm.passthrough"
"""The spellings of the attribute that holds LLVM's own."""
_MOST_NESTS = 24
_FEWEST_ELEMENTS = 64
"""Inside a loop, an operation on fewer is not worth a call."""


def _is_worth_a_call(op: Any) -> bool:
    kinds = [each.type for each in op.operands if is_memref(each.type)]
    sizes = [math.prod(kind.shape) if kind.has_static_shape else math.inf for kind in kinds]
    is_repeated = any(outer.name in _LOOPS for outer in ancestors(op))
    return max(sizes, default=0) >= (_FEWEST_ELEMENTS if is_repeated else 2)


def _needs_its_frame(op: Any) -> bool:
    """Whether it holds something that may not work in another function."""
    if find(op, "omp.*", "llvm.intr.coro.*"):
        return True
    return any(hands_on(user) for a in find(op, "memref.alloca") for user in users_of(a.result))


def _nests(function: Any) -> list[Any]:
    """Its linalg operations, and its outermost loops that hold none."""
    nests = [op for op in find(function, "linalg.*") if len(op.regions) and _is_worth_a_call(op)]
    for block in blocks_of(function):
        loops = (op for op in operations_of(block) if op.name in _LOOPS)
        nests += [op for op in loops if not find(op, "linalg.*")]
    return [op for op in nests if not _needs_its_frame(op)]


def _outside_uses(nest: Any) -> list[tuple[Any, int, Any]]:
    """Each operand in a nest that is defined outside it, with its user and its position."""
    ops = [nest, *find(nest, "*")]
    inside = {address(result) for op in ops for result in op.results}
    inside |= {address(each) for op in ops for block in blocks_of(op) for each in block.arguments}
    uses = ((op, position, value) for op in ops for position, value in enumerate(op.operands))
    return [use for use in uses if address(use[2]) not in inside]


def _outline(nest: Any, before: Any) -> tuple[Any, Any]:
    """Moves a nest into a new function that has no name yet. Returns that, and the call of it."""
    ir, uses = host_of(nest).ir, _outside_uses(nest)
    nest.context.dialects["llvm"]  # Loads it.
    captured = {address(value): value for _, _, value in uses}
    passed = {key: v for key, v in captured.items() if not producer(v, "arith.constant")}
    types, results = [each.type for each in passed.values()], [r.type for r in nest.results]
    attributes = {
        "sym_name": ir.StringAttr.get("nest"),
        "function_type": ir.TypeAttr.get(ir.FunctionType.get(types, results)),
        "llvm.linkage": ir.Attribute.parse("#llvm.linkage<internal>"),
    }
    here = ir.InsertionPoint(before)
    function = ir.Operation.create("func.func", attributes=attributes, regions=1, ip=here).operation
    set_visibility(function, "private")
    call = ir.Operation.create("func.call", results, [*passed.values()], ip=ir.InsertionPoint(nest))
    for old, new in zip(nest.results, call.results, strict=True):
        old.replace_all_uses_with(new)
    body = function.regions[0].blocks.append(*types)
    inner = dict(zip(passed, body.arguments, strict=True))
    with ir.InsertionPoint(body):
        for key in (each for each in captured if each not in passed):
            inner[key] = captured[key].owner.operation.clone().operation.result
        nest.move_before(ir.Operation.create("func.return", [], list(nest.results)).operation)
    for user, position, value in uses:
        user.operands[position] = inner[address(value)]
    return function, call


def _free_names(module: Any, stem: str) -> Iterator[str]:
    taken = set(map(symbol_of, top_level(module)))
    return (name for n in itertools.count() if (name := f"{stem}.nest{n}") not in taken)


def has_many_nests(op: Any) -> bool:
    """Whether a function under `op` may have too many loop nests."""
    return len(find(op, "linalg.yield", *_LOOPS)) > _MOST_NESTS


def outline_loop_nests(op: Any) -> None:
    """Moves each loop nest of a function that has many into a function of its own.

    LLVM takes quadratic time for such a function. Nests that are alike share one, so a model's
    repeated layers are compiled once.
    """
    ir = host_of(op).ir
    names: dict[str, str] = {}
    for function in top_level(op, "func.func") if has_many_nests(op) else ():
        nests = _nests(function)
        if len(nests) <= _MOST_NESTS:
            continue
        free_names = _free_names(op, name_of(function))
        for nest in nests:
            with nest.location:
                new, call = _outline(nest, function)
            for spelling in _PASSTHROUGH:
                new.attributes[spelling] = ir.ArrayAttr.get([ir.StringAttr.get("noinline")])
            # A failed assertion names its source line.
            flags = {"enable_debug_info": bool(find(new, "cf.assert")), "use_local_scope": True}
            text = new.get_asm(print_generic_op_form=True, assume_verified=True, **flags)
            if text in names:
                new.erase()
            else:
                rename(new, names.setdefault(text, next(free_names)))
            call.attributes["callee"] = ir.FlatSymbolRefAttr.get(names[text])


def outline_parallel_bodies(op: Any) -> None:
    """Moves the loops and branches inside each `scf.parallel` into functions, which LLVM inlines.

    `convert-scf-to-openmp` may come next. It wraps each body in a `memref.alloca_scope`, inside
    which `convert-scf-to-cf` cannot make branches.
    """
    ir = host_of(op).ir
    for function in top_level(op, "func.func"):
        loops = find(function, "scf.parallel")
        children = [child for loop in loops for child in operations_of(blocks_of(loop)[0])]
        free_names = _free_names(op, name_of(function))
        for child in children:
            if child.name in _SERIAL and not _needs_its_frame(child):
                with child.location:
                    new, call = _outline(child, function)
                rename(new, name := next(free_names))
                call.attributes["callee"] = ir.FlatSymbolRefAttr.get(name)
