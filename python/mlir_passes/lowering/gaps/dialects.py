"""Dialects that take several native passes, which harm a program without them or are not on
every host."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.editing import inline_block
from ...ir.structure import top_level
from ...ir.walk import find
from ...rewriting.pattern import pattern
from ..building.text import FOLD, rewrite, run


@pattern("shape.assuming")
def inline_assuming(op: Any) -> Any:
    """Puts the body in its place, now that an assertion stands for its constraint."""
    return inline_block(op.regions[0].blocks[0], [])


def shape_ops_to_arith(op: Any) -> None:
    """Lowers the shape dialect. Its constraints become assertions."""
    if not find(op, "shape.*"):
        return
    run(op, "shape-to-shape-lowering,convert-shape-to-std,convert-shape-constraints")
    rewrite(op, inline_assuming)
    if find(op, "shape.*"):
        run(op, FOLD, "convert-shape-to-std")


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


def drop_schedules(op: Any) -> None:
    """Removes schedules in the transform dialect, which are no part of the program."""
    for child in top_level(op):
        if child.name.startswith("transform."):
            child.erase()
        elif child.name == "builtin.module" and find(child, "transform.*"):
            drop_schedules(child)
            if not find(child, "*"):
                child.erase()
    if "transform.with_named_sequence" in op.attributes:
        del op.attributes["transform.with_named_sequence"]
