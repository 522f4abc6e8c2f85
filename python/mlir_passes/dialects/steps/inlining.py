"""Inlining the calls that MLIR leaves, because an unregistered operation is in or around them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...host import host_of
from ...ir.defined.records import OperationDefinition
from ...ir.editing import inline_block, move_blocks
from ...ir.structure import block_of, has_body, listed, operations_of, parent_of, terminator
from ...ir.symbols import functions_of, symbols_used, visibility_of
from ...model.ir import Operation

_CALL, _FUNCTION, _RETURN = "func.call", "func.func", "func.return"


def inline_calls(
    module: Operation, known: Mapping[str, OperationDefinition], threshold: int | None
) -> None:
    """Inlines from the callees up, and erases the private functions that are no longer used.

    `threshold` is the greatest size of a callee, in percent of its caller's.
    """
    backend = host_of(module).backend
    functions = {
        name: each
        for name, each in functions_of(module).items()
        if each.name == _FUNCTION and has_body(each)
    }
    recursive: set[str] = set()
    inlined = set()
    sizes: dict[str, Mapping[str, int]] = {}
    for name in _callees_first(functions, recursive):
        caller = functions[name]
        for call in backend.find(caller, [_CALL]):
            target = call.attributes["callee"].value
            if target not in sizes or target in recursive:
                continue
            is_ours = parent_of(call).name in known or not known.keys().isdisjoint(sizes[target])
            size = 100 * sum(sizes[target].values())
            is_small = threshold is None or size <= threshold * len(backend.find(caller, ["*"]))
            if is_ours and is_small and _can_inline(call, functions[target], sizes[target], known):
                _inline(call, functions[target])
                inlined.add(target)
        sizes[name] = backend.op_counts(caller)
    unused = {name for name in inlined if visibility_of(functions[name]) == "private"}
    for op in backend.find(module, ["*"]) if unused else ():
        if len(op.attributes):
            unused.difference_update(symbols_used(op))
    for name in unused:
        functions[name].erase()


def _callees_first(functions: Mapping[str, Operation], recursive: set[str]) -> Iterator[str]:
    """The functions in post-order. One of each cycle is added to `recursive` on the way."""

    def callees(name: str) -> Iterator[str]:
        calls = host_of(functions[name]).backend.find(functions[name], [_CALL])
        return iter([call.attributes["callee"].value for call in calls])

    seen: set[str] = set()
    for start in functions:
        path = {} if start in seen else {start: callees(start)}
        seen.add(start)
        while path:
            name = next(reversed(path))
            if (callee := next(path[name], None)) is None:
                del path[name]
                yield name
            elif callee in path:
                recursive.add(callee)
            elif callee in functions and callee not in seen:
                seen.add(callee)
                path[callee] = callees(callee)


def _can_inline(
    call: Operation, callee: Operation, names: Mapping[str, int], known: Mapping[str, Any]
) -> bool:
    if "no_inline" in call.attributes or "no_inline" in callee.attributes:
        return False
    if not all(name in known or call.context.is_registered_operation(name) for name in names):
        return False
    blocks = list(callee.regions[0].blocks)
    for end in map(terminator, blocks):
        if not len(end.successors) and [v.type for v in end.operands] != call.results.types:
            return False
        if not len(end.successors) and end.name != _RETURN and not _only_returns(end, known):
            return False
    # Other regions may not take several blocks, and `affine` needs its symbols at the top level.
    needs_function = len(blocks) > 1 or any(name.startswith("affine.") for name in names)
    return not needs_function or parent_of(call).name == _FUNCTION


def _only_returns(end: Operation, known: Mapping[str, OperationDefinition]) -> bool:
    """Whether a terminator of a Python dialect does nothing but hand on its operands."""
    definition = known.get(end.name)
    return definition is not None and not (
        definition.regions or hasattr(definition.view, "evaluate")
    )


def _inline(call: Operation, callee: Operation) -> None:
    ir = host_of(call).ir
    copy = callee.clone(ip=False).operation
    blocks = list(copy.regions[0].blocks)
    if len(blocks) == 1:
        with ir.InsertionPoint(call):
            results = inline_block(blocks[0], listed(call.operands))
    else:
        results = _branch_through(call, blocks)
    for old, new in zip(listed(call.results), results, strict=True):
        old.replace_all_uses_with(new)
    call.erase()
    copy.erase()


def _branch_through(call: Operation, blocks: list[Any]) -> list[Any]:
    """Splits the block of a call, and goes through `blocks` in between. Returns the results."""
    ir, block = host_of(call).ir, block_of(call)
    call.context.get_dialect_descriptor("cf")  # That loads it.

    def branch(op: Operation, target: Any) -> None:
        here = ir.InsertionPoint(op)
        ir.Operation.create(
            "cf.br", [], listed(op.operands), {}, [target], loc=op.location, ip=here
        )

    with call.location:
        rest = block.create_after(*call.results.types)
    for each in blocks:
        if not len((end := terminator(each)).successors):
            branch(end, rest)
            end.erase()
    move_blocks([*blocks, rest], block.region)
    children = operations_of(block)
    for each in children[children.index(call) + 1 :]:
        rest.append(each)
    branch(call, blocks[0])
    return list(rest.arguments)
