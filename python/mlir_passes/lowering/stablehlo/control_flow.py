"""Loops and branches, as those of scf."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...rewriting.pattern import pattern
from ..building.text import emit_all, inlined, joined, typed


def _named(name: str, values: Iterable[Any]) -> dict[str, Any]:
    return {f"{name}{position}": value.type for position, value in enumerate(values)}


@pattern("stablehlo.while")
def loop(op: Any) -> Any:
    """Makes it an `scf.while`."""
    if not op.results:
        return None
    names = "start", "tested", "old", "new", "end"
    start, tested, old, new, end = (_named(name, op.results) for name in names)
    kinds = joined("#", end.values())
    arguments = joined("%tested# = %start#", range(len(start)))
    text = f"""
        {joined("%#", end)} = scf.while ({arguments}) : ({kinds}) -> ({kinds}) {{
          {inlined(0, tested, {"more": "tensor<i1>"})}
          %goes_on = tensor.extract %more[] : tensor<i1>
          scf.condition(%goes_on) {typed(tested)}
        }} do {{
        ^body({", ".join(f"%{name}: {kind}" for name, kind in old.items())}):
          {inlined(1, old, new)}
          scf.yield {typed(new)}
        }}"""
    return emit_all(text, end, dict(zip(start, op.operands, strict=True)), op.regions)


@pattern("stablehlo.if", "stablehlo.case")
def branch(op: Any) -> Any:
    """Makes it a chain of `scf.if`s. An index that is out of range takes the last branch."""
    if not op.results:
        return None
    which, last = op.operands[0], len(op.regions) - 1
    element = which.type.element_type
    results = _named(f"from{last}_", op.results)
    text = inlined(last, {}, results)
    for number in reversed(range(last)):
        taken, others = _named(f"in{number}_", op.results), results
        results = _named(f"from{number}_", op.results)
        text = f"""
            %label{number} = arith.constant {1 if element.width == 1 else number} : {element}
            %is{number} = arith.cmpi eq, %chosen, %label{number} : {element}
            {joined("%#", results)} = scf.if %is{number} -> ({joined("#", results.values())}) {{
              {inlined(number, {}, taken)}
              scf.yield {typed(taken)}
            }} else {{
              {text}
              scf.yield {typed(others)}
            }}"""
    text = f"%chosen = tensor.extract %which[] : {which.type}{text}"
    return emit_all(text, results, {"which": which}, op.regions)


PATTERNS = loop, branch
