"""The Python passes of `lower-to-llvm`. Each fills a gap between MLIR's own."""

from __future__ import annotations

import contextlib
import importlib
from typing import Any

from ..engine.walk import find
from ..host import host_of

_UNPACKED = "tensor.empty", "linalg.transpose", "tensor.collapse_shape", "tensor.extract_slice"

# For each operation, the transform that takes it apart, and the results that it may have.
_DECOMPOSITIONS: dict[str, tuple[str, list[tuple[str, ...]]]] = {
    "softmax": ("decompose_interface", [("linalg.generic",)]),
    "pack": ("lower_pack", [("tensor.pad", "tensor.expand_shape", "linalg.transpose")]),
    "unpack": ("lower_unpack", [_UNPACKED, (*_UNPACKED, "linalg.copy")]),
}


def _decomposition(ir: Any, name: str) -> Any:
    """A module with the transform sequence that takes this kind of operation apart."""
    transform, variants = _DECOMPOSITIONS[name.partition(".")[2]]
    handle = f'!transform.op<"{name}">'

    def parse(results: tuple[str, ...]) -> Any:
        types = ", ".join(f'!transform.op<"{result}">' for result in results)
        return ir.Module.parse(f"""
            module attributes {{transform.with_named_sequence}} {{
              transform.named_sequence @main(%op: {handle} {{transform.consumed}}) {{
                transform.structured.{transform} %op : ({handle}) -> ({types})
                transform.yield
              }}
            }}""")

    for results in variants[:-1]:
        with contextlib.suppress(ir.MLIRError):
            return parse(results)
    return parse(variants[-1])


def decompose_linalg(op: Any) -> None:
    """Takes apart `softmax`, `pack` and `unpack` on tensors, which no native pass does."""
    host = host_of(op)
    # Before MLIR 21, packing is in the tensor dialect.
    names = "linalg.softmax", "linalg.pack", "linalg.unpack", "tensor.pack", "tensor.unpack"
    targets = [found for found in find(op, *names) if found.results]
    if not targets:
        return
    interpreter = importlib.import_module(f"{host.package}.dialects.transform.interpreter")
    scripts = {name: _decomposition(host.ir, name) for name in {each.name for each in targets}}
    for target in targets:
        script = scripts[target.name]
        interpreter.apply_named_sequence(target, script.body.operations[0], script)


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


def read_only_arguments(op: Any) -> None:
    """Keeps bufferization from writing into the tensors that a public function is given.

    An argument that has its own `bufferization.writable` is left as it is.
    """
    ir = host_of(op).ir
    for function in find(op, "func.func"):
        attributes = function.attributes
        is_entry = "sym_visibility" not in attributes or "llvm.emit_c_interface" in attributes
        if not is_entry or not len(function.regions[0].blocks):
            continue
        types = [argument.type for argument in function.regions[0].blocks[0].arguments]
        old = list(attributes["arg_attrs"]) if "arg_attrs" in attributes else [()] * len(types)
        new = []
        for kind, given in zip(types, old, strict=True):
            entries = {given[i].name: given[i].attr for i in range(len(given))}
            if isinstance(kind, ir.RankedTensorType | ir.UnrankedTensorType):
                entries.setdefault("bufferization.writable", ir.BoolAttr.get(False))
            new.append(ir.DictAttr.get(entries))
        if any(map(len, new)):
            attributes["arg_attrs"] = ir.ArrayAttr.get(new)


def _create(ir: Any, name: str, kind: Any, *operands: Any, **attributes: Any) -> Any:
    return ir.Operation.create(name, [kind], list(operands), attributes).result


def expm1_to_tanh(op: Any) -> None:
    """Rewrites `expm1(x)` as `tanh(x / 2) * (exp(x) + 1)`.

    MLIR would make it `exp(x) - 1`, which has no correct digit for a small `x`.
    """
    ir = host_of(op).ir

    def constant(kind: Any, number: float) -> Any:
        is_vector = isinstance(kind, ir.VectorType)
        value = ir.FloatAttr.get(kind.element_type if is_vector else kind, number)
        value = ir.DenseElementsAttr.get_splat(kind, value) if is_vector else value
        return _create(ir, "arith.constant", kind, value=value)

    for expm1 in find(op, "math.expm1"):
        x, kind = expm1.operands[0], expm1.result.type
        if isinstance(kind, ir.ShapedType) and not isinstance(kind, ir.VectorType):
            continue
        with expm1.location, ir.InsertionPoint(expm1):
            half = _create(ir, "arith.mulf", kind, x, constant(kind, 0.5))
            tanh, exp = _create(ir, "math.tanh", kind, half), _create(ir, "math.exp", kind, x)
            factor = _create(ir, "arith.addf", kind, exp, constant(kind, 1.0))
            expm1.result.replace_all_uses_with(_create(ir, "arith.mulf", kind, tanh, factor))
        expm1.erase()


def booleans_as_vectors(op: Any) -> None:
    """Loads and stores each `i1` as a vector of one element, which is the same in memory.

    Inria's build of MLIR packs narrow integers, and aborts on a `memref.load` or `store` of `i1`.
    Comparisons make those, and so does buffer deallocation.
    """
    host = host_of(op)
    if host.is_before_22:
        return
    ir = host.ir
    boolean = ir.IntegerType.get_signless(1)
    vector = ir.VectorType.get([], boolean)
    nowhere = ir.DenseI64ArrayAttr.get([])
    for access in find(op, "memref.load", "memref.store"):
        is_load, operands = bool(access.results), list(access.operands)
        if (access.result if is_load else operands[0]).type != boolean:
            continue
        with access.location, ir.InsertionPoint(access):
            if is_load:
                loaded = _create(ir, "vector.load", vector, *operands)
                value = _create(ir, "vector.extract", boolean, loaded, static_position=nowhere)
                access.result.replace_all_uses_with(value)
            else:
                value = _create(ir, "vector.broadcast", vector, operands[0])
                ir.Operation.create("vector.store", operands=[value, *operands[1:]])
        access.erase()


ALL = (
    decompose_linalg,
    read_only_arguments,
    drop_deallocs,
    strided_copies_to_linalg,
    expm1_to_tanh,
    booleans_as_vectors,
)
