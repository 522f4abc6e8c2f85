"""The pass that frees buffers, function by function."""

from __future__ import annotations

from collections import defaultdict
from itertools import combinations, product
from typing import Any

from ...host import host_of
from ...ir.branches import BRANCHES
from ...ir.structure import blocks_of, has_body, top_level
from ...ir.symbols import is_public, name_of
from ...ir.types import is_memref
from ...ir.walk import find
from ...rewriting.pattern import pattern
from ..building.loops import allocated
from ..building.text import emit, rewrite, run
from ..checks.accesses import UNCHECKED
from .aliases import Aliases, Contract
from .manual import BUFFER_RESULTS, has_buffers_to_free, may_be_copied
from .owners import Owners


@pattern("ub.poison")
def empty_for_poison(op: Any) -> Any:
    """Gives a buffer that is poison an address, so that it can be compared with others."""
    ir, kind = host_of(op).ir, op.results[0].type
    if not is_memref(kind):
        return None
    sizes = [ir.ShapedType.get_dynamic_size()] * (kind.rank if kind.has_rank else 0)
    empty = ir.MemRefType.get(sizes, kind.element_type, None, kind.memory_space)
    unranked = ir.UnrankedMemRefType.get(kind.element_type, kind.memory_space)
    text = "%zero = arith.constant 0 : index" + allocated("empty", empty, lambda _: "%zero")
    text = text.replace("memref.alloc", "memref.alloca")
    text += f" %result = memref.cast %empty : {empty} to {unranked}"
    value = emit(text, unranked, poison=op.result)
    if not kind.has_rank:
        return value
    return ir.Operation.create("memref.cast", [kind], [value], {UNCHECKED: ir.UnitAttr.get()})


def _lift_branches(function: Any) -> None:
    """Makes the control flow of a function with buffers structured, if it is all that of `cf`."""
    branches = find(function, *BRANCHES)
    if not branches or any(len(each.successors) for each in find(function, "llvm.*")):
        return
    if any(is_memref(result.type) for op in find(function, "*") for result in op.results):
        run(function, "lift-cf-to-scf")


def _declared(function: Any) -> Contract:
    """An external function is taken to return new buffers, or else its arguments."""
    kind = function.attributes["function_type"].value
    arguments, results = (
        [position for position, each in enumerate(types) if is_memref(each)]
        for types in (kind.inputs, kind.results)
    )
    is_copyable = may_be_copied(function)
    return Contract(
        passed_on=set(product(results, arguments)),
        repeated={(later, earlier) for earlier, later in combinations(results, 2)},
        allocated=set(results),
        shared={position for position in results if not is_copyable[position]},
    )


def _analyse(module: Any, bodies: list[Any], contracts: dict[str, Contract]) -> list[Aliases]:
    """Analyses a function again whenever its own contract, or that of a callee, has grown."""
    pointed_to = {each.attributes["value"].value for each in find(module, "func.constant")}
    callers = defaultdict(list)
    for number, body in enumerate(bodies):
        for call in find(body, "func.call"):
            callers[call.attributes["callee"].value].append(number)
    found, pending = {}, dict.fromkeys(range(len(bodies)))
    while pending:
        number, _ = pending.popitem()
        function = bodies[number]
        aliases = found[number] = Aliases(function, contracts)
        if function.name == "func.func":
            name = name_of(function)
            contract, has_wrapper = contracts[name], "llvm.emit_c_interface" in function.attributes
            before = contract.size()
            aliases.add_to(contract, is_public(function) or has_wrapper or name in pointed_to)
            if contract.size() > before:
                again = [number] * bool(contract.shared) + callers[name]
                pending = dict.fromkeys(again) | pending
    return [found[number] for number in range(len(bodies))]


def free_buffers(op: Any) -> None:
    """Frees each buffer after its last use, unless it is returned or the program manages it.

    The caller of a public function owns what that returns.
    """
    for nested in top_level(op, "builtin.module"):
        free_buffers(nested)
    if has_buffers_to_free(op):
        if find(op, "memref.realloc"):
            run(op, "expand-realloc{emit-deallocs=false}")
        for function in top_level(op, "func.func"):
            _lift_branches(function)
        rewrite(op, empty_for_poison)
        functions = top_level(op, "func.func")
        contracts = {name_of(f): Contract() if has_body(f) else _declared(f) for f in functions}
        bodies = [f for f in top_level(op, "func.func", "llvm.func", "async.func") if blocks_of(f)]
        for aliases in _analyse(op, bodies, contracts):
            copied = contracts.get(name_of(aliases.function), Contract()).copied
            if aliases.owned or copied:
                Owners(aliases, contracts).free_all(copied)
    for function in top_level(op, "func.func"):
        if BUFFER_RESULTS in function.attributes:
            del function.attributes[BUFFER_RESULTS]
