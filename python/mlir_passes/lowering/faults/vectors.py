"""Vector operations that MLIR lowers wrongly."""

from __future__ import annotations

from typing import Any

from ...ir.editing import inline_block
from ...ir.structure import operations_of
from ...rewriting.pattern import pattern
from ..building.identities import combiner_of, identity
from ..building.text import constant, emit


@pattern("vector.mask")
def masked_reduction(op: Any) -> Any:
    """Puts the identity in the lanes that are masked off. MLIR's is wrong for some kinds."""
    body = op.regions[0].blocks[0]
    reduction = operations_of(body)[0]
    if reduction.name not in ("vector.reduction", "vector.multi_reduction"):
        return None
    x, mask = reduction.operands[0], op.operands[0]
    combiner = combiner_of(reduction)
    text = f"""{constant("identity", identity(combiner, x.type.element_type), x.type)}
        %result = arith.select %mask, %x, %identity : {mask.type}, {x.type}"""
    reduction.operands[0] = emit(text, x.type, x=x, mask=mask)
    return inline_block(body, [])


PATTERNS = (masked_reduction,)
