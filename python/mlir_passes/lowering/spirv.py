"""The device that SPIR-V is made for, whose numbers MLIR would narrow without a word."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any

from ..host import host_of
from ..ir.attributes import attribute
from ..ir.queries import constant
from ..ir.structure import ancestors, blocks_of
from ..ir.types import element_of, is_memref
from ..ir.walk import find
from .refusal import refusal

_TARGET_ENV = "spirv.target_env"
_TARGET = """#spirv.target_env<#spirv.vce<v1.5, [Shader, Int8, Int16, Int64, Float16, Float64,
    StorageBuffer8BitAccess, StorageBuffer16BitAccess], []>, #spirv.resource_limits<>>"""
_CAPABILITIES = {"i8": "Int8", "i16": "Int16", "i64": "Int64", "f16": "Float16", "f64": "Float64"}
_INDEX_RANGE = range(-(2**31), 2**31)
_NARROW_INDEX = "an index of SPIR-V has 32 bits"
_SHIFTS = "index.shl", "index.shrs", "index.shru", "arith.shli", "arith.shrsi", "arith.shrui"


def needs_spirv_target(op: Any) -> bool:
    """Whether the device that MLIR assumes would lack buffers, or narrow some numbers."""
    text = op.operation.get_asm(large_elements_limit=1, assume_verified=True)
    return re.search(r"memref<|[\sx<(][su]?[if](8|16|64)\b", text) is not None


def assume_spirv_target(op: Any) -> None:
    """Gives a module that names no device one with storage buffers, and numbers of every width."""
    if _TARGET_ENV not in op.attributes:
        op.attributes[_TARGET_ENV] = host_of(op).ir.Attribute.parse(_TARGET)


def _numbers(value: Any) -> list[int]:
    found = constant(value)
    return [] if found is None else [found] if isinstance(found, int) else found.ravel().tolist()


def _index_problems(op: Any) -> Iterator[str]:
    if op.name == "index.sizeof":
        yield f"{_NARROW_INDEX}, and not the 64 that this gives elsewhere"
    if len(op.results) != 1 or str(element_of(op.result.type)) != "index":
        return
    for number in _numbers(op.result):
        if number not in _INDEX_RANGE:
            yield f"{_NARROW_INDEX}, and cannot hold {number}; compute in i64"
    if "cast" in op.name and getattr(element_of(op.operands[0].type), "width", 0) > 32:
        yield f"{_NARROW_INDEX}, and cannot hold every {op.operands[0].type}; truncate it first"
    if op.name in _SHIFTS and max(_numbers(op.operands[1]), default=0) >= 32:
        yield f"{_NARROW_INDEX}, and cannot be shifted that far; compute in i64"


def _type_problems(op: Any) -> Iterator[str]:
    ir = host_of(op).ir
    for value in (*op.results, *(each for block in blocks_of(op) for each in block.arguments)):
        kind, element = value.type, element_of(value.type)
        is_static = is_memref(kind) and kind.has_static_shape
        if is_static and math.prod(kind.shape) not in _INDEX_RANGE:
            yield f"{_NARROW_INDEX}, and cannot reach every element of {kind}"
        while element_of(element) is not element:
            element = element_of(element)
        name = str(element).lstrip("su")
        if not isinstance(element, ir.IntegerType | ir.FloatType) or name in ("i1", "i32", "f32"):
            continue
        devices = (attribute(outer, _TARGET_ENV) for outer in (op, *ancestors(op)))
        device = str(next((each for each in devices if each is not None), ""))
        if name not in _CAPABILITIES:
            yield f"SPIR-V has no {element}, and MLIR would compute in another type"
        elif not re.search(rf"\b{_CAPABILITIES[name]}\b", device):
            yield f"{element} needs the capability {_CAPABILITIES[name]} in {_TARGET_ENV}"


def check_spirv_widths(op: Any) -> None:
    """Refuses a program with a number that the conversion to SPIR-V would change."""
    for each in find(op, "*"):
        if not each.name.startswith("spirv."):
            for problem in (*_index_problems(each), *_type_problems(each)):
                raise refusal(each, problem)
