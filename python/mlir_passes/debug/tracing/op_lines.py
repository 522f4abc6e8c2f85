"""The line of a listing that each operation is on.

The text alone cannot tell: it leaves out a default dialect (`call`), implicit terminators
(`scf.yield`) and whole regions (that of `linalg.matmul`). So the operations, in the order in which
they are printed, are paired with the lines that begin with an operation's name.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ...display.diff.ir_text import indent_of, operation_of
from ...ir.walk import find

_DEFAULT_CASE_LAST = ("scf.index_switch", "emitc.switch")
"""These print their first region after the others."""


class Placed(NamedTuple):
    """An operation and its line."""

    op: Any
    name: str
    line: int
    """If it is not printed, the brace that closes its block, or else its parent's line."""
    spelled: str | None
    """Its name on that line, or `None` if it is not printed."""


def place(root: Any, lines: Sequence[str]) -> Iterator[Placed]:
    """`root` and the operations under it, in order. `lines` is its text, without aliases."""
    ops = _in_printed_order(root, is_generic=lines[0].startswith('"'))
    names, parents = [op.name for op in ops], [*(op.parent for op in ops), None]
    spellings = {word for name in set(names) for word in (name, name.partition(".")[2])}
    starts = deque(
        (number, indent_of(line), word)
        for number, line in enumerate(lines)
        if number and (word := operation_of(line)) in spellings
    )
    starts.append((len(lines), -1, None))
    latest = 0
    enclosing = [(Placed(root, root.name, 0, operation_of(lines[0])), 0)]
    yield enclosing[0][0]
    for op, name, (parent, next_parent) in zip(ops, names, pairwise(parents), strict=True):
        while enclosing[-1][0].op != parent:
            # What looked like an operation in there was part of one, and must not hold up the rest.
            _, indent = enclosing.pop()
            while starts[0][1] > indent:
                starts.popleft()
        outer, outer_indent = enclosing[-1]
        number, indent, word = starts[0]
        if indent > outer_indent and word in (name, name.partition(".")[2]):
            starts.popleft()
            placed, latest = Placed(op, name, number, word), number
        else:
            brace = " " * outer_indent + "}"
            ends = [n for n in range(latest + 1, number) if lines[n].startswith(brace)]
            is_last = next_parent is None or next_parent != parent
            placed = Placed(op, name, ends[-1 if is_last else 0] if ends else outer.line, None)
            latest, indent = max(latest, placed.line), sys.maxsize  # No line is inside it.
        enclosing.append((placed, indent))
        yield placed


def _in_printed_order(root: Any, *, is_generic: bool) -> list[Any]:
    ops = find(root, "*")
    switches = [at for at, op in enumerate(ops) if op.name in _DEFAULT_CASE_LAST and not is_generic]
    for at in reversed(switches):
        default = (op for block in ops[at].regions[0].blocks for op in block.operations)
        middle = at + 1 + sum(1 + len(find(op, "*")) for op in default)
        stop = at + 1 + len(find(ops[at], "*"))
        ops[at + 1 : stop] = ops[middle:stop] + ops[at + 1 : middle]
    return ops
