"""The built-in pipeline `lower-to-llvm`. It names only passes that MLIR 19 and later all have."""

from __future__ import annotations

import functools
import importlib
from typing import Any

from ..host import host_of
from ..model import registry
from ..model.definition import Definition, signature_of
from ..model.pipeline import Pipeline
from .walk import find

LOWER_TO_LLVM = "lower-to-llvm"

_STAGES = {
    "tosa": """
        func.func(tosa-optional-decompositions, tosa-infer-shapes, tosa-make-broadcastable),
        tosa-to-scf,
        func.func(tosa-to-linalg-named, tosa-to-linalg),
        tosa-to-arith{include-apply-rescale=true},
        tosa-to-tensor
    """,
    "tensors": """
        decompose-linalg, convert-elementwise-to-linalg, convert-tensor-to-linalg, canonicalize, cse
    """,
    "bufferize": """
        one-shot-bufferize{bufferize-function-boundaries=true allow-return-allocs-from-loops=true
                           function-boundary-type-conversion=identity-layout-map}
    """,
    "deallocate": """
        drop-deallocs, lift-cf-to-scf, func.func(lower-vector-mask),
        buffer-deallocation-pipeline, convert-bufferization-to-memref
    """,
    "loops": """
        strided-copies-to-linalg,
        convert-linalg-to-loops,
        func.func(lower-vector-multi-reduction),
        convert-vector-to-scf,
        expand-strided-metadata,
        lower-affine,
        convert-scf-to-cf
    """,
    "llvm": """
        convert-math-to-funcs, arith-expand, memref-expand,
        convert-vector-to-llvm, convert-math-to-llvm, convert-math-to-libm,
        finalize-memref-to-llvm, convert-func-to-llvm, convert-to-llvm,
        reconcile-unrealized-casts
    """,
}


# For each operation, the transform that takes it apart, and the handles which that returns.
_DECOMPOSITIONS = {
    "softmax": ("decompose_interface", ["!transform.any_op"]),
    "pack": ("lower_pack", ["tensor.pad", "tensor.expand_shape", "linalg.transpose"]),
    "unpack": (
        "lower_unpack",
        ["tensor.empty", "linalg.transpose", "tensor.collapse_shape", "tensor.extract_slice"],
    ),
}


def decompose_linalg(op: Any) -> None:
    """Takes apart `softmax`, `pack` and `unpack` on tensors, which no native pass does."""
    host = host_of(op)
    # Before MLIR 21, packing is in the tensor dialect.
    names = "linalg.softmax", "linalg.pack", "linalg.unpack", "tensor.pack", "tensor.unpack"
    for found in find(op, *names):
        if not found.results:
            continue
        transform, results = _DECOMPOSITIONS[found.name.partition(".")[2]]
        handle = f'!transform.op<"{found.name}">'
        types = ", ".join(r if r[0] == "!" else f'!transform.op<"{r}">' for r in results)
        script = host.ir.Module.parse(f"""
            module attributes {{transform.with_named_sequence}} {{
              transform.named_sequence @main(%op: {handle} {{transform.consumed}}) {{
                transform.structured.{transform} %op : ({handle}) -> ({types})
                transform.yield
              }}
            }}""")
        interpreter = importlib.import_module(f"{host.package}.dialects.transform.interpreter")
        interpreter.apply_named_sequence(found, script.body.operations[0], script)


def drop_deallocs(op: Any) -> None:
    """Removes each `memref.dealloc`, for buffer deallocation to place them afresh.

    It refuses a program that has any, except those marked `bufferization.manual_deallocation`.
    """
    for dealloc in find(op, "memref.dealloc"):
        if "bufferization.manual_deallocation" not in dealloc.attributes:
            dealloc.erase()


def strided_copies_to_linalg(op: Any) -> None:
    """Rewrites each `memref.copy` of a strided buffer as `linalg.copy`.

    Otherwise it becomes a call of `memrefCopy`, from a runtime library that the Python
    distributions of MLIR do not ship. Padding and concatenation both make such copies.
    """
    ir = host_of(op).ir
    for copy in find(op, "memref.copy"):
        types = [operand.type for operand in copy.operands]
        if not all(isinstance(each, ir.MemRefType) for each in types):
            continue
        identity = ir.AffineMapAttr.get(ir.AffineMap.get_identity(types[0].rank))
        if all(each.layout == identity for each in types):
            continue
        element = types[0].element_type
        parallel = ir.Attribute.parse("#linalg.iterator_type<parallel>")
        attributes = {
            "indexing_maps": ir.ArrayAttr.get([identity, identity]),
            "iterator_types": ir.ArrayAttr.get([parallel] * types[0].rank),
            "operandSegmentSizes": ir.DenseI32ArrayAttr.get([1, 1]),
        }
        with copy.location, ir.InsertionPoint(copy):
            loop = ir.Operation.create(
                "linalg.generic", operands=list(copy.operands), attributes=attributes, regions=1
            )
            body = loop.regions[0].blocks.append(element, element)
            ir.Operation.create(
                "linalg.yield", operands=[body.arguments[0]], ip=ir.InsertionPoint(body)
            )
        copy.erase()


@functools.cache
def _lower_to_llvm() -> Pipeline:
    stages = [Pipeline(text, name=name) for name, text in _STAGES.items()]
    return Pipeline(stages, name=LOWER_TO_LLVM, anchor="builtin.module")


def _register() -> None:
    for body in (decompose_linalg, drop_deallocs, strided_copies_to_linalg):
        name = body.__name__.replace("_", "-")
        registry.add_builtin(name, Definition(name, body, signature_of(name, body)))
    registry.add_builtin(LOWER_TO_LLVM, _lower_to_llvm)


_register()
