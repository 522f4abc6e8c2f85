"""Telling bufferization which tensors are not to be written."""

from __future__ import annotations

from typing import Any

from ...engine.walk import find
from ...host import host_of
from ..building.text import attributes_of


def read_only_arguments(op: Any) -> None:
    """Keeps bufferization from writing into the tensors that a public function is given.

    It also says that an external function only reads an unranked tensor, which bufferization
    could not copy for it. An argument that has either attribute already is left as it is.
    """
    ir = host_of(op).ir
    for function in find(op, "func.func"):
        attributes = function.attributes
        if not len(function.regions[0].blocks):
            tensors = ir.UnrankedTensorType
            name, value = "bufferization.access", ir.StringAttr.get("read")
        elif "sym_visibility" not in attributes or "llvm.emit_c_interface" in attributes:
            tensors = ir.RankedTensorType | ir.UnrankedTensorType
            name, value = "bufferization.writable", ir.BoolAttr.get(False)
        else:
            continue
        types = attributes["function_type"].value.inputs
        old = attributes["arg_attrs"] if "arg_attrs" in attributes else [()] * len(types)
        new = [attributes_of(given) for given in old]
        for kind, entries in zip(types, new, strict=True):
            if isinstance(kind.maybe_downcast(), tensors):
                entries.setdefault(name, value)
        if any(new):
            attributes["arg_attrs"] = ir.ArrayAttr.get([ir.DictAttr.get(each) for each in new])
