"""Long chains of tensors that would share one buffer, for which bufferization takes cubic time."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ...host import host_of
from ...host.changing.links import address
from ...ir.queries import producer
from ...ir.structure import ancestors, is_used
from ...ir.walk import find
from ..building.buffers import copy_of, is_dense
from ..building.loops import empty
from ..building.text import emit

_LONGEST = 12
_UPDATES = {"tensor.insert": 1, "tensor.insert_slice": 1, "vector.transfer_write": 1}
"""The position of the destination, for the operations outside linalg that have one."""
_FILLING = "linalg.fill", "linalg.copy", "linalg.transpose", "linalg.broadcast"
_LOOPS = "scf.for", "scf.while", "scf.forall", "scf.parallel"


def _is_overwritten(op: Any, position: int) -> bool:
    """Whether a linalg operation writes all of an output, and reads none of it."""
    if not len(op.regions) or not op.name.startswith("linalg."):
        return False
    arguments = op.regions[0].blocks[0].arguments
    if len(arguments) != len(op.operands) or is_used(arguments[position]):
        return False
    if op.name == "linalg.generic":
        return bool(op.attributes["indexing_maps"][position].value.is_permutation)
    return op.name in _FILLING or len({each.type for each in op.operands}) == 1


def _blank_like(tensor: Any) -> Any:
    kind = tensor.type
    like = {dimension: ("x", kind, dimension) for dimension in range(kind.rank)}
    return emit(empty("result", kind, like), kind, x=tensor)


def split_tensor_chains(op: Any) -> None:
    """Starts a new buffer after every few operations that would write to the same one.

    Inside a loop that is done only where it needs no copy.
    """
    ir = host_of(op).ir
    first_of: dict[int, int] = {}
    lengths = Counter[int]()
    for each in find(op, "linalg.*", *_UPDATES):
        start = _UPDATES.get(each.name, len(each.operands) - len(each.results))
        for position, result in enumerate(each.results if start >= 0 else (), start):
            target = each.operands[position]
            if not is_dense(target.type):
                continue
            first = first_of.get(address(target), address(target))
            lengths[first] += 1
            if lengths[first] > _LONGEST:
                with each.location, ir.InsertionPoint(each):
                    if producer(target, "tensor.empty") or _is_overwritten(each, position):
                        each.operands[position] = _blank_like(target)
                    elif not any(outer.name in _LOOPS for outer in ancestors(each)):
                        each.operands[position] = copy_of(target)
                if address(each.operands[position]) != address(target):
                    first = address(each.operands[position])
            first_of[address(result)] = first
