"""Branches, calls, and the few functions of C's library that take pointers."""

from __future__ import annotations

from .....ir.structure import has_body
from ...core.operation import Op, Run, operation, returning, yields
from ...core.values import Value, defined
from ...errors import Undefined, Unsupported
from ...numeric import ub
from .. import cf, func
from . import pointers
from .memory import UNWRITTEN

yields("llvm.return")
operation("llvm.br")(cf.br)
operation("llvm.cond_br")(cf.cond_br)
operation("llvm.switch")(cf.switch)
operation("llvm.unreachable")(ub.unreachable)


@operation("llvm.call")
def call(op: Op) -> Run:
    if "callee" not in op.ir.attributes:
        return func.call_indirect(op)
    name, function = op.get("callee"), op.symbol("callee")
    if has_body(function) or not any(type.is_opaque for type in op.operand_types + op.result_types):
        return func.call(op)
    if name in op.runtime.symbols or (run := _c_function(op, name)) is None:
        raise Unsupported(f"@{name} has no body, and it takes or returns a pointer")
    return returning(op, lambda *operands: [run(*operands)])


def _c_function(op: Op, name: str) -> Run | None:
    runtime, origin = op.runtime, op.origin(UNWRITTEN)

    def free(pointer: Value) -> None:
        buffer, offset = defined(pointer)
        if offset:
            raise Undefined("frees what is not the start of an allocation")
        if buffer is not None:
            buffer.allocation.free(op)
            buffer.data, buffer.origins = buffer.data[:0].copy(), None  # Its address may be kept.

    def show(pointer: Value, end: str) -> int:
        buffer, place = defined(pointer).bytes(0)
        text = buffer.data[place.start :].tobytes().partition(b"\0")[0]
        runtime.print(text.decode(errors="replace") + end)
        return 0

    functions: dict[str, Run] = {
        "malloc": lambda size: pointers.allocate(size, "heap", origin, runtime),
        "aligned_alloc": lambda _, size: pointers.allocate(size, "heap", origin, runtime),
        "calloc": lambda count, size: pointers.allocate(count * size, "heap", 0, runtime),
        "free": free,
        "puts": lambda pointer: show(pointer, "\n"),
        "printString": lambda pointer: show(pointer, ""),
    }
    return functions.get(name)


@operation("llvm.intr.assume")
def assume(op: Op) -> Run:
    def run(condition: Value, *bundles: Value) -> None:
        if not condition:
            raise Undefined("assumes what is false")

    return run


@operation("llvm.intr.lifetime.start", "llvm.intr.lifetime.end", "llvm.intr.prefetch")
def hint(op: Op) -> Run:
    return lambda *operands: None
