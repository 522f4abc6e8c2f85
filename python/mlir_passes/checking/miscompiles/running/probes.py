"""Making undefined behaviour show in a program that the interpreter cannot run."""

from __future__ import annotations

import contextlib
from typing import Any

from ....host import host_of
from ....ir.structure import operations_of
from ....ir.walk import find
from ....model.ir import IR

MARKS = (77, -6)
"""What fresh memory holds, in two runs. A result that differs between them is undefined."""

_FRESH = ("tensor.empty", "memref.alloc", "memref.alloca")
_DIVISIONS = [
    f"arith.{name}{sign}i" for name in ("div", "rem", "ceildiv", "floordiv") for sign in "su"
]
_SHIFTS = ("arith.shli", "arith.shrsi", "arith.shrui")


def mark_fresh_memory(root: IR, mark: int) -> None:
    """Fills each new buffer or empty tensor with `mark`."""
    ir = host_of(root).ir
    for op in find(root, *_FRESH):
        kind, is_tensor = op.results[0].type, op.name == "tensor.empty"
        element = kind.element_type
        number = {"i1": mark % 2}.get(str(element), mark)
        body = f"""
            %mark = arith.constant {float(number) if isinstance(element, ir.FloatType) else number}
              : {element}
            linalg.fill ins(%mark : {element}) outs(%x : {kind}) {f"-> {kind}" * is_tensor}"""
        _insert(ir, body, op.results[0], op, is_after=True)


def check_arithmetic(root: IR) -> None:
    """Asserts that no integer is divided by zero, or shifted by its width or more."""
    ir = host_of(root).ir
    for op in find(root, *_DIVISIONS, *_SHIFTS):
        kind = op.operands[1].type
        is_shift = op.name in _SHIFTS
        test, bound = ("ult", getattr(kind, "width", 64)) if is_shift else ("ne", 0)
        body = f"""
            %bound = arith.constant {bound} : {kind}
            %fine = arith.cmpi {test}, %x, %bound : {kind}
            cf.assert %fine, "{"a shift is out of range" if is_shift else "division by zero"}" """
        _insert(ir, body, op.operands[1], op, is_after=False)


def _insert(ir: Any, body: str, value: Any, op: Any, *, is_after: bool) -> None:
    """Puts `body` beside `op`, with `value` for its `%x`, if it parses for that type.

    A result of its last operation takes the place of `value`.
    """
    with contextlib.suppress(ir.MLIRError):
        module = ir.Module.parse(f"func.func @f(%x: {value.type}) {{{body}\nreturn }}", op.context)
        block = module.body.operations[0].regions[0].blocks[0]
        operations = operations_of(block)[:-1]
        for result in operations[-1].results:
            value.replace_all_uses_with(result)
        block.arguments[0].replace_all_uses_with(value)
        for new in reversed(operations) if is_after else operations:
            (new.move_after if is_after else new.move_before)(op)
