"""Layouts, atomics and declarations on which MLIR's lowering of buffers fails."""

from __future__ import annotations

import re
from typing import Any

from ...host import host_of
from ...ir.editing import inline_block
from ...ir.queries import producer
from ...ir.symbols import name_of
from ...ir.types import is_memref
from ...ir.walk import find
from ...rewriting.pattern import pattern
from ..building.text import cast, emit, joined, rewrite, run

_RUNTIME = re.compile(
    r"print([FIU]\d+|BF16|Open|Close|Comma|Newline|String)|malloc|free|memrefCopy"
)
"""The functions that MLIR's conversions declare for themselves."""

_WITHOUT_INSTRUCTION = re.compile(r"memref\.atomic_rmw (mul[fi]|(?:max|min)(?:imum|num)f) ")


def normalize_layouts(op: Any) -> None:
    """Rewrites buffers whose layout is not a matter of strides, such as a tiled one."""
    types = {each.result.type for each in find(op, "memref.alloc", "memref.alloca")}
    types.update(each.attributes["function_type"] for each in find(op, "func.func"))
    if any(re.search(r" (floordiv|ceildiv|mod) ", str(kind)) for kind in types):
        run(op, "normalize-memrefs")


@pattern("memref.atomic_rmw")
def atomic_loop(op: Any) -> Any:
    """Compares and swaps in a loop, for what is not one instruction in every LLVM."""
    found = _WITHOUT_INSTRUCTION.search(op.operation.get_asm(use_local_scope=True))
    if found is None:
        return None
    x, buffer, *indices = op.operands
    text = f"""
        %result = memref.generic_atomic_rmw %buffer[{joined("%i#", range(len(indices)))}]
            : {buffer.type} {{
        ^body(%old: {x.type}):
          %new = arith.{found[1]} %old, %x : {x.type}
          memref.atomic_yield %new : {x.type}
        }}"""
    return emit(text, x.type, x=x, buffer=buffer, **{f"i{i}": at for i, at in enumerate(indices)})


@pattern("memref.generic_atomic_rmw")
def atomic_float(op: Any) -> Any:
    """LLVM compares and swaps only integers, so this works on the bits."""
    ir = host_of(op).ir
    kind = op.results[0].type
    if not isinstance(kind, ir.FloatType):
        return None
    bits, (buffer, *indices) = ir.IntegerType.get_signless(kind.width), op.operands
    buffer = cast("builtin.unrealized_conversion_cast", buffer, bits)
    new = ir.Operation.create(op.operation.name, [bits], [buffer, *indices], regions=1)
    body = new.regions[0].blocks.append(bits)
    with ir.InsertionPoint(body):
        old = cast("arith.bitcast", body.arguments[0], kind)
        [updated] = inline_block(op.regions[0].blocks[0], [old])
        ir.Operation.create("memref.atomic_yield", [], [cast("arith.bitcast", updated, bits)])
    return cast("arith.bitcast", new.result, kind)


@pattern("memref.dealloc")
def free_in_a_space(op: Any) -> Any:
    """`free` takes only a pointer of the default memory space."""
    ir = host_of(op).ir
    kind = op.operands[0].type
    if not isinstance(kind, ir.MemRefType) or kind.memory_space is None:
        return None
    plain = ir.MemRefType.get(kind.shape, kind.element_type, kind.layout)
    moved = ir.Operation.create("memref.memory_space_cast", [plain], list(op.operands))
    op.operands[0] = moved.result
    return op


@pattern("arith.select")
def choice_of_buffers(op: Any) -> Any:
    """Freezes the condition. Poison in a tensor is harmless, but not in its buffer's address."""
    if not is_memref(op.results[0].type) or producer(op.operands[0], "llvm.freeze"):
        return None
    op.operands[0] = emit("%result = llvm.freeze %x : i1", "i1", x=op.operands[0])
    return op


PATTERNS = atomic_loop, atomic_float, free_in_a_space, choice_of_buffers


def expand_memref_ops(op: Any) -> None:
    """Rewrites atomic updates that LLVM lacks, frees in memory spaces, and choices of buffers."""
    rewrite(op, *PATTERNS)


def share_runtime_declarations(op: Any) -> None:
    """Lowers functions early if the program declares one that a later step would declare again."""
    if any(_RUNTIME.fullmatch(name_of(f)) for f in find(op, "func.func")):
        run(op, "convert-func-to-llvm")
