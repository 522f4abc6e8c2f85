"""Building IR from text, and applying patterns and native passes from within a pass."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...engine.run import run_pipeline
from ...host import host_of
from ...host.changing.links import address
from ...ir.editing import create_like, inline_block
from ...ir.types import element_of, with_element
from ...model.items import Item
from ...rewriting.greedy.driver import apply_patterns
from ...rewriting.pattern import Pattern

FOLD = "canonicalize{enable-patterns=none region-simplify=disabled}"
"""Folds, as every conversion does, and removes what is unused. No pattern has that label."""

_REGION = "mlir_passes.region"


def emit(text: str, kind: object = None, /, **values: Any) -> Any:
    """Builds the operations of `text` at the insertion point, with the current location.

    `values` are the ones that it uses, by name. Returns its `%result`, which is of type `kind`.
    """
    results = emit_all(text, {} if kind is None else {"result": kind}, values)
    return None if kind is None else results[0]


def emit_all(
    text: str, results: Mapping[str, object], values: Mapping[str, Any], regions: Sequence[Any] = ()
) -> list[Any]:
    """`emit` with any number of results, by name. `regions` are those that `inlined` refers to."""
    ir = host_of(next(iter(values.values()))).ir
    arguments = ", ".join(f"%{name}: {value.type}" for name, value in values.items())
    head = f"func.func @text({arguments}) -> ({joined('#', results.values())})"
    parsed = ir.Module.parse(f"{head} {{{text}\nreturn {typed(results)}}}")
    block = parsed.body.operations[0].regions[0].blocks[0]
    copies = dict(zip(map(address, block.arguments), values.values(), strict=True))
    *operations, end = block.operations
    _copy(ir, operations, copies, regions)
    return [copies[address(each)] for each in end.operands]


def typed(values: Mapping[str, object]) -> str:
    """`%a, %b : A, B`."""
    return f"{joined('%#', values)} : {joined('#', values.values())}" if values else ""


def inlined(region: int, arguments: Mapping[str, object], results: Mapping[str, object]) -> str:
    """The line that stands for the operations of a region of one block, which are moved there."""
    return f"""
        {joined("%#", results)} = builtin.unrealized_conversion_cast {typed(arguments)}
          to {joined("#", results.values())} {{{_REGION} = {region}}}"""


def _copy(ir: Any, ops: Iterable[Any], copies: dict[int, Any], regions: Sequence[Any]) -> None:
    for old in ops:
        operands = [copies[address(each)] for each in old.operands]
        if _REGION in old.attributes:
            block = regions[old.attributes[_REGION].value].blocks[0]
            copies.update(
                zip(map(address, old.results), inline_block(block, operands), strict=True)
            )
            continue
        new = create_like(old, operands, [result.type for result in old.results])
        copies.update(zip(map(address, old.results), new.results, strict=True))
        for source, region in zip(old.regions, new.regions, strict=True):
            for block in source.blocks:
                copy = region.blocks.append(*(argument.type for argument in block.arguments))
                copies.update(zip(map(address, block.arguments), copy.arguments, strict=True))
                with ir.InsertionPoint(copy):
                    _copy(ir, block.operations, copies, regions)


def cast(name: str, value: Any, element: object) -> Any:
    """Applies a cast such as `arith.extf` to a scalar or to each element of a vector."""
    kind = with_element(value.type, element)
    return host_of(value).ir.Operation.create(name, [kind], [value]).result


def constant(name: str, number: object, kind: Any) -> str:
    """The line that defines a scalar constant, or a vector full of it."""
    value = number if element_of(kind) is kind else f"dense<{number}>"
    return f"%{name} = arith.constant {value} : {kind}"


def joined(form: str, items: Iterable[object], separator: str = ", ") -> str:
    """`form` for each of `items`, which stands in it as `#`."""
    return separator.join(form.replace("#", str(item)) for item in items)


def run(op: Any, *items: Item) -> None:
    """Runs passes on `op`, out of the sight of instruments."""
    run_pipeline(op, items, private=True)


def rewrite(op: Any, *patterns: Pattern) -> bool:
    """A `pattern_pass` that folds nothing, and whose roots need not exist in every MLIR.

    Returns whether any pattern applied.
    """
    return apply_patterns(op, patterns)
