"""Turning what would end the process into an exception: `cf.assert`, `abort` and `exit`."""

from __future__ import annotations

import ctypes
import sys
from typing import Any, NoReturn

from ..engine.running.diagnostics import render
from ..engine.walk import find
from ..host import host_of
from ..model.diagnostic import Diagnostic
from ..model.ir import Operation
from .callbacks import Callback
from .errors import ExecutionError
from .signatures import Signature, attribute, name_of
from .value_types import POINTER, ValueType

_FAIL = "mlir_passes.fail"
_INT, _ADDRESS = ValueType("i32", "scalar", "i32"), ValueType(POINTER, "scalar", POINTER)


def _abort() -> NoReturn:
    raise ExecutionError("the program called abort()")


ENDINGS = {"abort": (Signature((), ()), _abort), "exit": (Signature((_INT,), ()), sys.exit)}
"""The C library's functions that end the process, and what stands in for each."""


def _calls(op: Operation, name: str) -> bool:
    return op.name == "llvm.call" and str(attribute(op, "callee")) == f"@{name}"


def redirect_assertions(module: Any) -> Callback:
    """Has each lowered `cf.assert`, which is `puts` and then `abort`, call the result instead."""
    ir = host_of(module).ir
    places: list[tuple[str, str]] = []

    def fail(number: int, message: int) -> NoReturn:
        function, location = places[number]
        text = ctypes.string_at(message).decode(errors="backslashreplace").rstrip("\n")
        error = render([Diagnostic("error", location, text)])
        raise ExecutionError(f"an assertion failed in @{function}\n{error}")

    for function in find(module, "llvm.func"):
        last = None
        for op in find(function, "llvm.call", "llvm.unreachable", "llvm.br", "llvm.cond_br"):
            if last is not None and _calls(op, "abort") and _calls(last, "puts"):
                with op.location, ir.InsertionPoint(op):
                    i32 = ir.IntegerType.get_signless(32)
                    value = {"value": ir.IntegerAttr.get(i32, len(places))}
                    number = ir.Operation.create("llvm.mlir.constant", [i32], attributes=value)
                    _call(ir, _FAIL, number.result, last.operands[0])
                places.append((name_of(function), str(op.location)))
                last.erase()
            last = op

    callback = Callback(_FAIL, Signature((_INT, _ADDRESS), ()), fail)
    declaration = ir.Operation.parse(f"llvm.func @{_FAIL}()", context=module.context).operation
    module.body.append(declaration)
    callback.define(declaration)
    return callback


def _call(ir: Any, callee: str, *operands: Any) -> None:
    """The attributes of `llvm.call` differ between releases, so the parser supplies them."""
    types = ", ".join(str(operand.type) for operand in operands)
    template = ir.Module.parse(f"""
        llvm.func @{callee}({types})
        llvm.func @template(%a: i32, %b: !llvm.ptr) {{
          llvm.call @{callee}(%a, %b) : ({types}) -> ()
          llvm.return
        }}""")
    call = find(template, "llvm.call")[0].clone()
    for position, operand in enumerate(operands):
        call.operands[position] = operand
