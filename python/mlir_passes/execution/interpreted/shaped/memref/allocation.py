"""The operations that make and free memory."""

from __future__ import annotations

from collections.abc import Sequence

from .....host import host_of
from .....ir.attributes import attribute
from .....ir.symbols import name_of
from ...core.exchange import in_place
from ...core.memory import MemRef
from ...core.operation import Op, Run, operation, read_constant, returning, yields
from ...core.values import Value
from ...errors import Unsupported

yields("memref.alloca_scope.return")

_UNWRITTEN = "gave memory that was never written"


@operation("memref.alloc", "memref.alloca")
def alloc(op: Op) -> Run:
    source, origin = "heap" if op.name == "memref.alloc" else "stack", op.origin(_UNWRITTEN)
    return lambda *sizes: op.runtime.allocate(op.type, op.type.with_sizes(sizes), source, origin)


@operation("memref.dealloc")
def dealloc(op: Op) -> Run:
    return lambda memref: memref.buffer.allocation.free(op)


@operation("memref.realloc")
def realloc(op: Op) -> Run:
    origin = op.origin(_UNWRITTEN)

    def run(old: MemRef, *size: Value) -> MemRef:
        new = op.runtime.allocate(op.type, op.type.with_sizes(size), "heap", origin)
        kept = min(old.shape, new.shape)
        new.write(MemRef(old.buffer, old.offset, kept, old.strides).read(), slice(*kept))
        old.buffer.allocation.free(op)
        return new

    return run


@operation("memref.alloca_scope")
def alloca_scope(op: Op) -> Run:
    def run() -> Sequence[Value]:
        height = len(op.runtime.stack)
        results = op.regions[0].run(())
        op.runtime.unwind(height, f"the end of {op}")
        return results

    return returning(op, run)


@operation("memref.get_global")
def get_global(op: Op) -> Run:
    symbol, runtime = op.symbol("name"), op.runtime
    initial, is_constant = attribute(symbol, "initial_value"), "constant" in symbol.attributes
    if initial is None:
        raise Unsupported(f"@{name_of(symbol)} is not defined in this module")
    source, origin = "a constant" if is_constant else "a global", op.origin(_UNWRITTEN)
    contents = (
        None
        if isinstance(initial, host_of(symbol).ir.UnitAttr)
        else read_constant(initial, op.type)
    )

    def create() -> MemRef:
        if contents is None:
            return runtime.allocate(op.type, op.type.sizes, source, origin)
        memref = in_place(contents, op.type, source) if is_constant else None
        if memref is None:
            memref = runtime.allocate(op.type, op.type.sizes, source)
            memref.write(contents)
        memref.buffer.allocation.is_read_only = is_constant
        return memref

    return lambda: runtime.globals.get(symbol) or runtime.globals.setdefault(symbol, create())
