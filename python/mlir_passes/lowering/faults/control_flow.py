"""Control flow that `convert-scf-to-cf` gets wrong."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.queries import constant, producer
from ...rewriting.pattern import pattern
from ..building.text import emit

_LARGEST_KEY = 2**31 - 1


@pattern("scf.index_switch")
def wide_switch(op: Any) -> Any:
    """Brings the key into the range of an `i32`, since MLIR compares only its low 32 bits."""
    key, cases = op.operands[0], list(op.attributes["cases"])
    bound = producer(key, "arith.minui")
    are_small = all(0 <= case < _LARGEST_KEY for case in cases)
    if are_small and bound and constant(bound.operands[1]) == _LARGEST_KEY:
        return None
    text, chosen = f"%other = arith.constant {_LARGEST_KEY} : index", "%key"
    if not are_small:
        chosen = "%other"
        for number, case in enumerate(cases):
            text += f"""
                %case{number} = arith.constant {case} : index
                %number{number} = arith.constant {number} : index
                %is{number} = arith.cmpi eq, %key, %case{number} : index
                %key{number} = arith.select %is{number}, %number{number}, {chosen} : index"""
            chosen = f"%key{number}"
        op.attributes["cases"] = host_of(op).ir.DenseI64ArrayAttr.get(list(range(len(cases))))
    text += f" %result = arith.minui {chosen}, %other : index"
    op.operands[0] = emit(text, "index", key=key)
    return op


PATTERNS = (wide_switch,)
