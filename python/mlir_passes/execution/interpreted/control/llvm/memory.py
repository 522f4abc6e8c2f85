"""The operations on pointers."""

from __future__ import annotations

from .....ir.attributes import attribute
from .....ir.structure import has_body
from .....ir.symbols import name_of
from ...core.operation import Constant, Op, Run, operation
from ...core.values import Poison, Value, defined
from ...errors import Unsupported
from . import pointers
from .aggregates import constant_value
from .layouts import Layout, layout_of
from .pointers import Pointer

_DYNAMIC_INDEX = -(1 << 31)

UNWRITTEN = "gave memory that was never written"


@operation("llvm.alloca")
def alloca(op: Op) -> Run:
    size, origin = layout_of(op.get("elem_type").text).size, op.origin(UNWRITTEN)
    return lambda count: pointers.allocate(count * size, "stack", origin, op.runtime)


@operation("llvm.intr.stacksave")
def stacksave(op: Op) -> Run:
    return lambda: Pointer(None, len(op.runtime.stack))


@operation("llvm.intr.stackrestore")
def stackrestore(op: Op) -> Run:
    return lambda saved: op.runtime.unwind(defined(saved).offset, op)


@operation("llvm.load")
def load(op: Op) -> Run:
    layout = pointers.check_storable(layout_of(op.type.text))
    return lambda pointer: pointers.load(defined(pointer), layout, op.runtime)


@operation("llvm.store")
def store(op: Op) -> Run:
    layout = pointers.check_storable(layout_of(op.operand_types[0].text))
    return lambda value, pointer: pointers.store(value, defined(pointer), layout, op.runtime)


@operation("llvm.getelementptr")
def getelementptr(op: Op) -> Run:
    if not op.type.is_opaque:
        raise Unsupported("it makes a vector of pointers")
    indices = op.get("rawConstantIndices")
    row = Layout(0, 1, repeats=0, parts=((0, layout_of(op.get("elem_type").text)),))

    def run(*operands: Value) -> Value:
        for operand in operands:
            if type(operand) is Poison:
                return operand
        dynamic, layout, distance = iter(operands[1:]), row, 0
        for index in indices:
            offset, layout = layout.part(next(dynamic) if index == _DYNAMIC_INDEX else index)
            distance += offset
        return operands[0].moved(distance)

    return run


@operation("llvm.ptrtoint")
def ptrtoint(op: Op) -> Run:
    wrap = op.type.element.wrap
    return lambda p: p if type(p) is Poison else wrap(p.address(op.runtime))


@operation("llvm.inttoptr")
def inttoptr(op: Op) -> Run:
    return lambda n: n if type(n) is Poison else pointers.pointer_to(n, op.runtime)


@operation("llvm.intr.memcpy", "llvm.intr.memmove")
def memcpy(op: Op) -> Run:
    def run(target: Value, source: Value, size: Value) -> None:
        if size:
            old, read = defined(source).bytes(size)
            new, written = defined(target).bytes(size, is_write=True)
            new.data[written], new.tracked()[written] = old.data[read], old.tracked()[read]

    return run


@operation("llvm.intr.memset")
def memset(op: Op) -> Run:
    def run(target: Value, byte: Value, size: Value) -> None:
        if size:
            buffer, written = defined(target).bytes(size, is_write=True)
            buffer.data[written], buffer.tracked()[written] = defined(byte), 0

    return run


@operation("llvm.mlir.addressof")
def addressof(op: Op) -> Run | Constant:
    symbol, runtime = op.symbol("global_name"), op.runtime
    if symbol.name == "llvm.func":
        return Constant(op.callee("global_name"))
    if has_body(symbol) or attribute(symbol, "value") is None:
        raise Unsupported(f"@{name_of(symbol)} has no constant as its value")
    layout = pointers.check_storable(layout_of(str(symbol.attributes["global_type"].value)))
    value, is_constant = (
        constant_value(symbol.attributes["value"], layout),
        "constant" in symbol.attributes,
    )

    def create() -> Pointer:
        pointer = pointers.allocate(
            layout.size, "a constant" if is_constant else "a global", 0, runtime
        )
        pointers.store(value, pointer, layout, runtime)
        pointer.bytes(0)[0].allocation.is_read_only = is_constant
        return pointer

    return lambda: runtime.globals.get(symbol) or runtime.globals.setdefault(symbol, create())
