"""Turning what would end the process into an exception: `cf.assert`, `abort`, `exit` and faults."""

from __future__ import annotations

import ctypes
import signal
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from ....engine.running.diagnostics import render
from ....host import host_of
from ....ir.attributes import attribute
from ....ir.queries import producer
from ....ir.structure import block_of, is_used, operations_of, top_level
from ....ir.walk import find
from ....lowering.checks.emitting import BAD_SIZE, MISMATCH, OUT_OF_BOUNDS
from ....lowering.faults.names import original_name
from ....model.diagnostic import Diagnostic
from ....model.ir import Operation
from ...errors import (
    AssertionFailed,
    CheckFailed,
    Crash,
    ExecutionError,
    OutOfMemory,
    SizeMismatch,
    StackOverflow,
    Trap,
    abort_program,
)
from ...signatures import Signature
from ...value_types import ValueType

_FAIL = "mlir_passes.fail"
_TEMPLATE = f"""
    llvm.func @{_FAIL}(i64, !llvm.ptr, i64, i64) attributes {{passthrough = ["noreturn", "cold"]}}
    llvm.func @template(%message: !llvm.ptr) {{
      %number = llvm.mlir.constant(0 : i64) : i64
      llvm.call @{_FAIL}(%number, %message, %number, %number) : (i64, !llvm.ptr, i64, i64) -> ()
      llvm.return
    }}"""
_INT = ValueType("i32", "scalar", "i32")
_CHECKS = {OUT_OF_BOUNDS: CheckFailed, BAD_SIZE: CheckFailed, MISMATCH: SizeMismatch}

_BAD_ADDRESS = Crash, "it read or wrote out of bounds"
_TRAP = Trap, "it reached a trap, or an instruction that this processor does not have"
_REASONS: dict[int | str, tuple[type[ExecutionError], str]] = {
    signal.SIGSEGV: _BAD_ADDRESS,
    signal.SIGBUS: _BAD_ADDRESS,
    signal.SIGFPE: (Crash, "it divided an integer by zero, or the smallest one by -1"),
    signal.SIGILL: _TRAP,
    signal.SIGTRAP: _TRAP,
    "stack overflow": (StackOverflow, "it overflowed the stack, by recursion or a large alloca"),
    "out of memory": (OutOfMemory, "it asked for more memory than there is"),
    "long sort": (CheckFailed, "it sorts more elements than the memref has"),
    "bad free": (CheckFailed, "it freed a buffer twice, or one that it had not allocated"),
}


def error_for(function: str, reason: int | str) -> ExecutionError:
    """That of a call which a signal ended, or the extension for one of its reasons."""
    kind, why = _REASONS[reason]
    if isinstance(reason, int):
        return kind(f"@{function} crashed with {signal.Signals(reason).name}: {why}")
    return kind(f"@{function} was stopped: {why}")


ENDINGS = {"abort": (Signature((), ()), abort_program), "exit": (Signature((_INT,), ()), sys.exit)}
"""The C library's functions that end the process, and what stands in for each."""


@dataclass(frozen=True)
class Assertion:
    """The extension calls it when it fails, with its message's address and the numbers compared."""

    function: str
    location: str
    has_numbers: bool
    """Whether the comparison is still there, and was not folded."""

    def __call__(self, arguments: tuple[int, int, int]) -> NoReturn:
        message, *compared = arguments
        text = ctypes.string_at(message).decode(errors="backslashreplace").rstrip("\n")
        kind = next((kind for start, kind in _CHECKS.items() if text.startswith(start)), None)
        for value in compared if kind and self.has_numbers else ():
            text = text.replace("?", str(value), 1)
        error = render([Diagnostic("error", self.location, text)])
        what = "a check" if kind else "an assertion"
        raise (kind or AssertionFailed)(f"{what} failed in @{self.function}\n{error}")


def redirect_assertions(module: Any) -> list[Assertion]:
    """Has each lowered `cf.assert`, which is `puts` and then `abort`, call one of the results."""
    ir, assertions = host_of(module).ir, []
    # The attributes of `llvm.call` differ between releases, so the parser supplies them.
    template = ir.Module.parse(_TEMPLATE, module.context)
    constant, call = find(template, "llvm.mlir.constant", "llvm.call")
    for function in find(module, "llvm.func"):
        for puts, abort, condition in list(_assertions(function)):
            sides = _compared(condition)
            assertions.append(Assertion(original_name(function), str(abort.location), bool(sides)))
            before = ir.InsertionPoint(puts)
            address, failing = constant.clone(ip=before), call.clone(ip=before)
            address.attributes["value"] = ir.IntegerAttr.get(
                address.result.type, id(assertions[-1])
            )
            sides = sides or [address.result] * 2
            for position, operand in enumerate([address.result, puts.operands[0], *sides]):
                failing.operands[position] = operand
            abort.erase()
            if not any(map(is_used, puts.results)):
                puts.erase()
    top_level(template)[0].clone(ip=ir.InsertionPoint(module.body))
    return assertions


def _assertions(function: Operation) -> Iterator[tuple[Any, Any, Any]]:
    """The `puts`, the `abort`, and the condition if only its being false leads there."""
    aborts = [call for call in find(function, "llvm.call") if _calls(call, "abort")]
    conditions: dict[Any, list[Any]] = {}
    for jump in find(function, "llvm.br", "llvm.cond_br", "llvm.switch") if aborts else ():
        for position, target in enumerate(jump.successors):
            is_false = jump.name == "llvm.cond_br" and position == 1
            conditions.setdefault(target, []).append(jump.operands[0] if is_false else None)
    for abort in aborts:
        calls = [op for op in operations_of(block_of(abort)) if op.name == "llvm.call"]
        if (at := calls.index(abort)) and _calls(calls[at - 1], "puts"):
            first, *others = conditions.get(block_of(abort), [None])
            yield calls[at - 1], abort, None if others else first


def _calls(call: Operation, name: str) -> bool:
    return str(attribute(call, "callee")) == f"@{name}"


def _compared(condition: Any) -> list[Any]:
    """The two numbers of a check's comparison, which its guards are joined to on the right."""
    while condition is not None and (either := producer(condition, "llvm.or")):
        condition = either.operands[0]
    comparison = condition is not None and producer(condition, "llvm.icmp")
    if comparison and str(comparison.operands[0].type) == "i64":
        return list(comparison.operands)
    return []
