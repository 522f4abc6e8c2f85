"""Dialects that take several native passes, which harm a program without them or are not on
every host."""

from __future__ import annotations

import re
from typing import Any

from ...host import host_of
from ...ir.queries import producer
from ...ir.walk import find
from ..building.text import run
from .aliasing import copy_of, is_sparse, read_only_arguments

# A sparse tensor starts as one of these, as a function's argument, or in its own dialect.
_TENSOR_SOURCES = "tensor.empty", "bufferization.alloc_tensor", "arith.constant"

_SPIRV_TARGET = """#spirv.target_env<#spirv.vce<v1.5, [Shader, Int8, Int16, Int64, Float16, Float64,
    StorageBuffer8BitAccess, StorageBuffer16BitAccess], []>, #spirv.resource_limits<>>"""


def has_sparse_tensors(op: Any) -> bool:
    """Whether any value under `op` is a sparse tensor."""
    types = {source.result.type for source in find(op, *_TENSOR_SOURCES)}
    types.update(function.attributes["function_type"] for function in find(op, "func.func"))
    return bool(find(op, "sparse_tensor.*")) or any(map(is_sparse, types))


def sparse_tensors_to_loops(op: Any) -> None:
    """Generates loops over sparse tensors, which need no runtime library.

    That bufferizes the whole program.
    """
    if has_sparse_tensors(op):
        read_only_arguments(op)
        run(op, "func.func(linalg-generalize-named-ops,linalg-fuse-elementwise-ops)")
        _keep_samples_unfused(op)
        run(op, "sparsification-and-bufferization,sparse-storage-specifier-to-llvm")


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


def shape_ops_to_arith(op: Any) -> None:
    """Lowers the shape dialect. Its constraints become assertions."""
    if find(op, "shape.*"):
        run(op, "shape-to-shape-lowering,convert-shape-to-std,convert-shape-constraints")


def tm_tensor_to_buffers(op: Any) -> None:
    """Lowers torch-mlir's scans, scatters, sorts and attention to loops over new buffers."""
    if not find(op, "tm_tensor.*"):
        return
    unit = host_of(op).ir.UnitAttr.get()
    bridges = "bufferization.to_buffer", "bufferization.to_tensor"
    # The program's own keep their meaning.
    for bridge in find(op, *bridges):
        bridge.attributes["mlir_passes.own"] = unit
    run(op, "func.func(tm-tensor-bufferize,tm-tensor-to-loops)")
    for bridge in find(op, *bridges):
        if "mlir_passes.own" in bridge.attributes:
            del bridge.attributes["mlir_passes.own"]
        elif bridge.name == "bufferization.to_buffer":
            bridge.attributes["read_only"] = unit
        else:
            bridge.attributes["restrict"] = bridge.attributes["writable"] = unit


def async_to_coroutines(op: Any) -> None:
    """Lowers the async dialect to coroutines, and to calls of MLIR's async runtime."""
    if not find(op, "async.*"):
        return
    # A second count of references would free each token twice.
    is_counted = find(op, "async.runtime.add_ref", "async.runtime.drop_ref")
    run(
        op,
        "async-func-to-async-runtime,async-to-async-runtime",
        *([] if is_counted else ["async-runtime-ref-counting,async-runtime-ref-counting-opt"]),
        "convert-async-to-llvm",
    )


def needs_spirv_target(op: Any) -> bool:
    """Whether the device that MLIR assumes would lack buffers, or narrow some numbers."""
    text = op.operation.get_asm(large_elements_limit=1, assume_verified=True)
    return re.search(r"memref<|[\sx<(][if](8|16|64)\b", text) is not None


def assume_spirv_target(op: Any) -> None:
    """Gives a module that names no device one with storage buffers, and numbers of every width."""
    if "spirv.target_env" not in op.attributes:
        op.attributes["spirv.target_env"] = host_of(op).ir.Attribute.parse(_SPIRV_TARGET)


def drop_schedules(op: Any) -> None:
    """Removes schedules in the transform dialect, which are no part of the program."""
    for child in [view.operation for view in op.regions[0].blocks[0].operations]:
        if child.name.startswith("transform."):
            child.erase()
        elif child.name == "builtin.module" and find(child, "transform.*"):
            drop_schedules(child)
            if not find(child, "*"):
                child.erase()
    if "transform.with_named_sequence" in op.attributes:
        del op.attributes["transform.with_named_sequence"]
