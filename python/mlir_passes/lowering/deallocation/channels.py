"""How values pass into and out of the regions of structured control flow."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...ir.structure import blocks_of, terminator

BRANCHING = "scf.if", "affine.if", "scf.index_switch", "scf.execute_region", "memref.alloca_scope"
STRUCTURED = *BRANCHING, "scf.for", "affine.for", "scf.while"


class Channel(NamedTuple):
    """Lists of values of one length. Each of `receivers` gets what one of `senders` sends."""

    senders: list[tuple[Any, list[Any]]]
    """The terminators that send, with their values."""
    receivers: list[tuple[Any, list[Any]]]
    """The arguments of a block with that block, or the operation's results with `None`."""
    initial: list[Any]
    """What the operation itself sends at its start, if anything."""


def exits_of(op: Any) -> list[Any]:
    """The terminators that leave a region of `op`."""
    return [end for end in map(terminator, blocks_of(op)) if not len(end.successors)]


def channels_of(op: Any) -> list[Channel]:
    """Those of one of the `STRUCTURED` operations."""
    results, operands = (None, list(op.results)), list(op.operands)
    senders = [(end, list(end.operands)) for end in exits_of(op)]
    if op.name in BRANCHING:
        return [Channel(senders, [results], [])]
    if op.name == "scf.while":
        (before, after), (condition, values) = blocks_of(op), senders[0]
        return [
            Channel([senders[1]], [(before, list(before.arguments))], operands),
            Channel([(condition, values[1:])], [(after, list(after.arguments)), results], []),
        ]
    [body] = blocks_of(op)
    initial = operands[len(operands) - len(op.results) :]
    return [Channel(senders, [(body, list(body.arguments)[1:]), results], initial)]
