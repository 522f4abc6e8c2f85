"""Operations on tensors for which bufferization loses a value, or crashes."""

from __future__ import annotations

from itertools import compress
from typing import Any

from ...host import host_of
from ...host.conversions import conversions_of
from ...ir.editing import create_like
from ...ir.queries import producer
from ...ir.structure import ancestors, is_used
from ...ir.types import is_tensor
from ...ir.walk import find
from ...rewriting.pattern import pattern
from ..building.buffers import copy_at_once, copy_of, is_copied, is_dense
from ..building.loops import generic
from ..building.text import emit, emit_all, inlined

_VIEWS = "tensor.extract_slice", "bufferization.to_tensor"
"""The operations that give a tensor a buffer with a layout."""


@pattern("ml_program.global_store")
def store_of_a_global(op: Any) -> Any:
    """Stores a copy. Bufferization takes the operand to be written, and not read."""
    if producer(op.operands[0], "bufferization.alloc_tensor") or not is_tensor(op.operands[0].type):
        return None
    op.operands[0] = copy_of(op.operands[0])
    return op


@pattern("ml_program.global_load")
def load_of_a_global(op: Any) -> Any:
    """Loads a copy. Bufferization makes it a view of the global, which a later store changes."""
    result = op.results[0]
    if not is_tensor(result.type) or is_copied(result):
        return None
    *_, module = ancestors(op.operation)
    if not find(module, "ml_program.global_store"):
        return None
    return copy_of(create_like(op, [], [result.type]).result)


@pattern("linalg.map")
def map_that_reads_its_output(op: Any) -> Any:
    """Makes it a `linalg.generic`. Bufferization thinks that a map never reads its output."""
    arguments, (*inputs, out) = op.regions[0].blocks[0].arguments, op.operands
    if len(arguments) != len(op.operands) or not is_used(arguments[len(inputs)]) or not op.results:
        return None
    values = {f"x{number}": each for number, each in enumerate(inputs)}
    types = {name: each.type for name, each in values.items()}
    operands = types | {"out": out.type}
    elements = {f"{name}_here": kind.element_type for name, kind in operands.items()}
    body = inlined(0, elements, {"element": out.type.element_type})
    text = generic("result", types, ("out", out.type), body, rank=out.type.rank)
    return emit_all(text, {"result": out.type}, values | {"out": out}, op.regions)


@pattern("scf.index_switch")
def result_of_a_switch(op: Any) -> Any:
    """Copies each result. Bufferization misses that it shares the yielded buffer."""
    tensors = (
        each for each in op.results if isinstance(each.type, host_of(op).ir.RankedTensorType)
    )
    shared = [each for each in tensors if not is_copied(each)]
    for result in shared:
        copy_at_once(result)
    return op if shared else None


@pattern("linalg.transpose")
def identity_transpose(op: Any) -> Any:
    """Makes it a copy. On buffers, the folder gives a result to an operation that has none."""
    (x, out), order = op.operands, list(op.attributes["permutation"])
    if order != sorted(order):
        return None
    if op.results and is_tensor(x.type):
        return x if x.type == out.type else None
    emit(f"linalg.copy ins(%x : {x.type}) outs(%out : {out.type})", x=x, out=out)
    return ()


@pattern("func.call")
def copy_of_a_result(op: Any) -> Any:
    """Copies each result at once, since bufferization crashes if it has to make that copy."""
    ir = host_of(op).ir
    if conversions_of(host_of(op)).copies_results_of_calls:
        return None
    types = [result.type for result in op.results]
    are_dense = list(map(is_dense, types))
    if all(is_copied(result) for result in compress(op.results, are_dense)):
        return None
    results = list(create_like(op, list(op.operands), types).results)
    for position in compress(range(len(results)), are_dense):
        results[position] = copy_of(results[position])
        results[position].owner.attributes["memory_space"] = ir.Attribute.parse("0")
    return results


@pattern("func.call")
def slice_as_an_argument(op: Any) -> Any:
    """Passes a copy of what may be a view. Bufferization casts its offset and strides away."""
    if conversions_of(host_of(op)).copies_arguments_of_calls:
        return None
    tensors = {
        position: x
        for position, x in enumerate(op.operands)
        if is_dense(x.type) and not producer(x, "bufferization.alloc_tensor", "arith.constant")
    }
    function = next((each for each in ancestors(op.operation) if each.name == "func.func"), None)
    if not (tensors and function and find(function, *_VIEWS)):
        return None
    for position, tensor in tensors.items():
        op.operands[position] = copy_of(tensor)
    return op


PATTERNS = (
    store_of_a_global,
    load_of_a_global,
    map_that_reads_its_output,
    copy_of_a_result,
    slice_as_an_argument,
    result_of_a_switch,
)
