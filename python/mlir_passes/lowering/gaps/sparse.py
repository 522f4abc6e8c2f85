"""Sparse tensors, which MLIR turns into loops and buffers in one go."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...host import host_of
from ...ir.attributes import attribute, attributes_of
from ...ir.queries import producer
from ...ir.structure import has_body
from ...ir.symbols import functions_of, public_functions
from ...ir.types import is_memref
from ...ir.walk import find, matches
from ..building.buffers import copy_of, is_sparse, users_of
from ..building.text import emit, run
from ..deallocation.manual import ALREADY_MARKED, has_buffers_to_free, mark_shared_buffers
from .aliasing import read_only_arguments

# A sparse tensor starts as one of these, as a function's argument, or in its own dialect.
_TENSOR_SOURCES = "tensor.empty", "bufferization.alloc_tensor", "arith.constant"
_READING = (
    *("memref.load", "memref.dim", "memref.cast", "memref.subview", "vector.print"),
    *("scf.for", "scf.while", "func.return"),
)


def has_sparse_tensors(op: Any) -> bool:
    """Whether any value under `op` is a sparse tensor."""
    types = {source.result.type for source in find(op, *_TENSOR_SOURCES)}
    types.update(function.attributes["function_type"] for function in find(op, "func.func"))
    return bool(find(op, "sparse_tensor.*")) or any(map(is_sparse, types))


def _keep_samples_unfused(op: Any) -> None:
    """MLIR fuses `sparse * (a @ b)` if its output is fresh, and crashes if that is dense too."""
    for generic in find(op, "linalg.generic"):
        if len(generic.operands) != 3:
            continue
        *inputs, output = generic.operands
        is_fresh = producer(output, "tensor.empty", "bufferization.alloc_tensor")
        if is_fresh and not is_sparse(output.type) and any(is_sparse(x.type) for x in inputs):
            with host_of(op).ir.InsertionPoint(generic), generic.location:
                generic.operands[2] = copy_of(output)


def _protections(function: Any) -> list[bool | None]:
    """For each argument, whether it must not be written, or `None` if it is not sparse."""
    types = function.attributes["function_type"].value.inputs
    given = attribute(function, "arg_attrs") or [()] * len(types)
    writable = (attributes_of(each).get("bufferization.writable") for each in given)
    return [
        str(mark) != "true" if is_sparse(kind) else None
        for kind, mark in zip(types, writable, strict=True)
    ]


def _protected_buffers(function: Any, protections: list[bool | None]) -> Iterator[Any]:
    """A sparse argument has become several buffers, and then a structure with their sizes."""
    arguments = iter(function.regions[0].blocks[0].arguments)
    for is_protected in protections:
        argument = next(arguments)
        while is_protected is not None and is_memref(argument.type):
            if is_protected:
                yield argument
            argument = next(arguments)


def _may_be_written(buffer: Any, functions: Mapping[str, Any], seen: frozenset[str]) -> bool:
    """Whether anything may write to a buffer, here or in a callee that is not among `seen`."""
    for user in users_of(buffer):
        if user.name == "func.call":
            name = user.attributes["callee"].value
            if name in seen or not has_body(functions[name]):
                return True
            inner = functions[name].regions[0].blocks[0].arguments
            given = (a for a in inner if a.type == buffer.type)
            if any(_may_be_written(each, functions, seen | {name}) for each in given):
                return True
        elif not matches(user.name, _READING):
            return True
    return False


def _work_on_a_copy(buffer: Any, function: Any) -> None:
    uses = [(use.owner, use.operand_number) for use in buffer.uses]
    start = host_of(function).ir.InsertionPoint.at_block_begin(function.regions[0].blocks[0])
    with function.location, start:
        text = f"%result = bufferization.clone %buffer : {buffer.type} to {buffer.type}"
        copy = emit(text, buffer.type, buffer=buffer)
    for user, position in uses:
        user.operands[position] = copy


def sparse_tensors_to_loops(op: Any) -> None:
    """Generates loops over sparse tensors, which need no runtime library.

    That bufferizes the whole program. A public function copies the buffers of a sparse argument
    that it would write to, since MLIR crashes on the copy of some such tensors.
    """
    if not has_sparse_tensors(op):
        return
    mark_shared_buffers(op)
    read_only_arguments(op)
    protections = {name: _protections(each) for name, each in public_functions(op).items()}
    run(op, "func.func(linalg-generalize-named-ops,linalg-fuse-elementwise-ops)")
    _keep_samples_unfused(op)
    run(op, "sparsification-and-bufferization,sparse-storage-specifier-to-llvm")
    functions = functions_of(op)
    for name, protection in protections.items():
        for buffer in list(_protected_buffers(functions[name], protection)):
            if _may_be_written(buffer, functions, frozenset({name})):
                _work_on_a_copy(buffer, functions[name])
    if has_buffers_to_free(op):
        op.attributes[ALREADY_MARKED] = host_of(op).ir.UnitAttr.get()
