"""Turning what would end the process into an exception: `cf.assert`, `abort` and `exit`."""

from __future__ import annotations

import ctypes
import itertools
import sys
from typing import Any, NoReturn

from ....engine.running.diagnostics import render
from ....host import host_of
from ....ir.attributes import attribute
from ....ir.symbols import name_of
from ....ir.walk import find
from ....model.diagnostic import Diagnostic
from ....model.ir import Operation
from ...calling.callbacks import Callback
from ...errors import ExecutionError
from ...signatures import Signature
from ...value_types import POINTER, ValueType

_FAIL = "mlir_passes.fail"
_TEMPLATE = f"""
    llvm.func @{_FAIL}(i32, !llvm.ptr)
    llvm.func @template(%message: !llvm.ptr) {{
      %number = llvm.mlir.constant(0 : i32) : i32
      llvm.call @{_FAIL}(%number, %message) : (i32, !llvm.ptr) -> ()
      llvm.return
    }}"""
_TERMINATORS = "llvm.unreachable", "llvm.br", "llvm.cond_br", "llvm.switch", "llvm.return"
_INT, _ADDRESS = ValueType("i32", "scalar", "i32"), ValueType(POINTER, "scalar", POINTER)


def _abort() -> NoReturn:
    raise ExecutionError("the program called abort()")


ENDINGS = {"abort": (Signature((), ()), _abort), "exit": (Signature((_INT,), ()), sys.exit)}
"""The C library's functions that end the process, and what stands in for each."""


def _calls(op: Operation, name: str) -> bool:
    return op.name == "llvm.call" and str(attribute(op, "callee")) == f"@{name}"


def redirect_assertions(module: Any) -> Callback:
    """Has each lowered `cf.assert`, which is `puts` and then `abort`, call the result first."""
    ir = host_of(module).ir
    places: list[tuple[str, str]] = []

    def fail(number: int, message: int) -> NoReturn:
        function, location = places[number]
        text = ctypes.string_at(message).decode(errors="backslashreplace").rstrip("\n")
        error = render([Diagnostic("error", location, text)])
        raise ExecutionError(f"an assertion failed in @{function}\n{error}")

    # The attributes of `llvm.call` differ between releases, so the parser supplies them.
    template = ir.Module.parse(_TEMPLATE, module.context)
    constant, call = find(template, "llvm.mlir.constant", "llvm.call")
    for function in find(module, "llvm.func"):
        for puts, abort in itertools.pairwise(find(function, "llvm.call", *_TERMINATORS)):
            if _calls(abort, "abort") and _calls(puts, "puts"):
                before = ir.InsertionPoint(puts)
                number, failing = constant.clone(ip=before), call.clone(ip=before)
                number.attributes["value"] = ir.IntegerAttr.get(number.result.type, len(places))
                failing.operands[0], failing.operands[1] = number.result, puts.operands[0]
                places.append((name_of(function), str(abort.location)))

    callback = Callback(_FAIL, Signature((_INT, _ADDRESS), ()), fail)
    declaration = ir.Operation.parse(f"llvm.func @{_FAIL}()", context=module.context).operation
    module.body.append(declaration)
    callback.define(declaration)
    return callback
