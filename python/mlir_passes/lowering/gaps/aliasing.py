"""Keeping bufferization from writing to a buffer that another tensor, or the caller, has."""

from __future__ import annotations

from typing import Any

from ...host import host_of
from ...ir.attributes import attributes_of
from ...ir.structure import has_body
from ...ir.symbols import is_public
from ...ir.walk import find
from ...rewriting.pattern import pattern
from ..building.buffers import is_sparse
from ..building.loops import empty
from ..building.text import emit


def read_only_arguments(op: Any) -> None:
    """Keeps bufferization from writing into the tensors that a public function is given.

    It also says that an external function only reads an unranked tensor, which bufferization
    could not copy for it. An argument that has either attribute already is left as it is. So is
    a sparse one, which `mp-sparse-tensors-to-loops` protects.
    """
    ir = host_of(op).ir
    for function in find(op, "func.func"):
        attributes = function.attributes
        if not has_body(function):
            tensors = ir.UnrankedTensorType
            name, value = "bufferization.access", ir.StringAttr.get("read")
        elif is_public(function) or "llvm.emit_c_interface" in attributes:
            tensors = ir.RankedTensorType | ir.UnrankedTensorType
            name, value = "bufferization.writable", ir.BoolAttr.get(False)
        else:
            continue
        types = attributes["function_type"].value.inputs
        old = attributes["arg_attrs"] if "arg_attrs" in attributes else [()] * len(types)
        new = [attributes_of(given) for given in old]
        for kind, entries in zip(types, new, strict=True):
            if isinstance(kind.maybe_downcast(), tensors) and not is_sparse(kind):
                entries.setdefault(name, value)
        if any(new):
            attributes["arg_attrs"] = ir.ArrayAttr.get([ir.DictAttr.get(each) for each in new])


@pattern("bufferization.dealloc_tensor")
def dealloc_tensor(op: Any) -> Any:
    """Removes it, since after folding the tensor may be a constant or share its buffer."""
    return ()


@pattern("bufferization.to_tensor")
def snapshot(op: Any) -> Any:
    """Bufferization wants a promise that no other tensor has this buffer, so it gets a new one."""
    ir = host_of(op).ir
    source = op.operands[0].type
    if {"restrict", "writable"} & set(attributes_of(op)) or not isinstance(source, ir.MemRefType):
        return None
    kind = ir.MemRefType.get(source.shape, source.element_type, None, source.memory_space)
    text = f"""{empty("result", kind, {each: ("x", source, each) for each in range(kind.rank)})}
        memref.copy %x, %result : {source} to {kind}"""
    op.operands[0] = emit(text, kind, x=op.operands[0])
    op.attributes["restrict"] = op.attributes["writable"] = ir.UnitAttr.get()
    return op
